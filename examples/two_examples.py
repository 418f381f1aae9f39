"""Watch each update of the perceptron, on two made-up examples in two dimensions.

An input is three points, an answer is one of them, and that point is its feature vector.
Usage: python examples/two_examples.py [PICTURE]
"""

import sys

import numpy as np

from fasttag import StructuredPerceptron

X = np.array([[(0, -1), (4, -2), (1, -4)], [(-2, 3), (-4, 2), (-3, 0)]], float)
Y = [0, 0]


def features(x, y):
    return x[y]


def points(x):
    return range(len(x))


def held_out(n=200):
    """The same two examples with their points moved at random and in a new order."""
    rng = np.random.default_rng(0)
    orders = np.array([rng.permutation(3) for _ in range(n)])
    inputs = [X[i % 2, order] + rng.normal(0, 0.3, (3, 2)) for i, order in enumerate(orders)]
    return inputs, orders.argmin(axis=1)


def watch_updates():
    """Take one example at a time, until a pass changes nothing."""
    model = StructuredPerceptron(features, candidates=points)
    updates, w = [], np.zeros(2)
    while True:
        n_before = len(updates)
        for number, (x, y) in enumerate(zip(X, Y, strict=True)):
            model.partial_fit([x], [y])
            old, w = w, np.array([model.weights_[0], model.weights_[1]])
            if model.mistakes_[-1]:
                updates.append((number, old, w))
        if len(updates) == n_before:
            return model, updates


def draw(updates, path):
    from matplotlib.figure import Figure

    figure = Figure((2.6 * len(updates), 3.3), layout="constrained")
    for axes, (number, old, w) in zip(figure.subplots(1, len(updates)), updates, strict=True):
        for i, (x, y) in enumerate(zip(X, Y, strict=True)):
            axes.scatter(*np.delete(x, y, axis=0).T, marker="x", color=f"C{i}")
            axes.scatter(*x[y], color=f"C{i}")
            axes.axline(x[y], x[y] + (-w[1], w[0]), color=f"C{i}", linestyle=":")
        right = X[number, Y[number]]
        arrow = {"width": 0.04, "head_width": 0.3, "length_includes_head": True}
        axes.arrow(*(right - (w - old)), *(w - old), color=f"C{number}", **arrow)
        axes.arrow(0, 0, *w, color="black", **arrow)
        title = f"example {number + 1}: w = ({w[0]:g}, {w[1]:g})"
        axes.set(title=title, xlim=(-5.5, 5.5), ylim=(-5.5, 5.5), aspect="equal")
    figure.supxlabel(
        "● right, × wrong. Black: w after the update.\n"
        "Coloured arrow: the update. Dotted: points with the right answer's score.",
        fontsize=10,
    )
    figure.savefig(path, dpi=90)


def main(picture=None):
    model, updates = watch_updates()
    for number, _, w in updates:
        print(f"mistake on example {number + 1}: w = {w}")
    X_test, y_test = held_out()
    scores = {
        "always the first point": np.mean(y_test == 0),
        "perceptron": model.score(X_test, y_test),
    }
    for name, score in scores.items():
        print(f"{name:24} accuracy {score:.3f}")
    if picture:
        draw(updates, picture)
    return scores


if __name__ == "__main__":
    main(*sys.argv[1:])
