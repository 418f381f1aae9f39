"""One sequence tagger. Each folder imports only from those listed before it:

labels     tags as numbers, and constraints on them
features   a batch of tokens as the sets Z of its features
model      what training learns and a file stores
search     the best paths and the marginals, given scores
predict    a model compiled into tables: a batch in, its labels out
train      sentences and their tags in, a model out
"""
