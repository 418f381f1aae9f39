"""Readers of corpora, tables and text files, and the reader and writer of model files.

They take paths, and give tagged sentences, rows, text in pieces, or the sections of a model.
"""
