"""What is worked out once for each distinct word.

In: a batch. Out: each word's id in a thread's vocabulary, its folded form, the attributes of its
spelling, and a place where a stage can cache its own record of the word.
"""
