"""Models by language.

In: a language's code. Out: a trained tagger, from the file that comes with the package.
"""
