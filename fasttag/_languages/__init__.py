"""Models by language.

In: a language's code or name, or a treebank's. Out: a trained tagger: the bundled English one, or
one that `install` has fetched a treebank for, trained and kept.
"""
