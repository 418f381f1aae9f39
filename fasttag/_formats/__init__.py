"""Files.

In: paths. Out: tagged sentences, text in pieces, or a model's sections; and the other way round
for models.
"""
