"""Training a whole pipeline from files.

In: tagged sentences, and a user's options or a treebank to suit. Out: a tagger with its segmenter
and later stages. `train` and `install` each make a `TrainingPlan`, and `train_pipeline` runs it.
"""
