"""Feature indexes, the sets Z(x, y) and vector arithmetic."""
