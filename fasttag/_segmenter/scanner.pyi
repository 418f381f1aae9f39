"""Compiled functions only."""
