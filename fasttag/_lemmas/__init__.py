"""The lemmatiser: a dictionary for known words, and ranked edit scripts for the rest.

In: a batch of words with their tags. Out: a column of lemmas.
"""
