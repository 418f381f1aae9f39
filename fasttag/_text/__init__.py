"""Tokens in compiled form, and the segmenter that finds them in raw text."""
