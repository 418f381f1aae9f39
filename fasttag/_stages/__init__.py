"""The kinds of stage that a pipeline can have: taggers, the phrase tagger and the lemmatiser.

In: a batch with the layers that a stage reads. Out: a column for each layer that it adds. The
English model's rules, which overrule its taggers, are here too.
"""
