"""Corpus readers and writers, and the model file."""
