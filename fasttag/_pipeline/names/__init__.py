"""The stage that finds and types names as wholes: a semi-Markov model with no transitions.

candidates.pyx lists the spans that could be names, and their features. search.pyx chooses among
them, and learns to. model.py holds the weights, and stage.py puts them in a pipeline.
"""
