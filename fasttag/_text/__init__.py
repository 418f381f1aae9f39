"""Text in the form that every stage takes.

In: users' sentences, which are checked here. Out: a batch of UTF-8 and offsets, with a column for
each layer; the spans that a column marks; and the attributes of a word's spelling.
"""
