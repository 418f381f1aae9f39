"""Training. `fit.py` has the steps in order.

In: sentences with their tags, and a learner. Out: a model.
"""
