"""The two models that take any inputs, any outputs and a feature function f(x, y)."""
