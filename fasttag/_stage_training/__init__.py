"""Training one stage of a pipeline, from nothing or further.

In: a pipeline, and sentences with the layer to learn. Out: a new pipeline that has the stage.
"""
