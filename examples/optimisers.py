"""A log-linear model of handwritten digits: how the optimisers converge, and which λ is best.

The data is scikit-learn's copy of the UCI digits (Alpaydin and Kaynak).
Usage: python examples/optimisers.py [PICTURE]
"""

import sys

import numpy as np
from sklearn.datasets import load_digits

from fasttag import LogLinearModel


def features(pixels, digit):
    return {digit: pixels}


def draw(by_solver, chosen, path):
    from matplotlib.figure import Figure

    figure = Figure((9, 3.4), layout="constrained")
    left, right = figure.subplots(1, 2)
    maximum = max(model.history_[-1] for model in by_solver.values())
    for solver, model in by_solver.items():
        gaps = maximum - np.array(model.history_)
        left.loglog(range(1, model.n_iter_ + 1), np.where(gaps > 1e-7, gaps, np.nan), label=solver)
    left.set(title="Convergence, λ = 1", xlabel="iteration", ylabel="objective below its maximum")
    left.legend()
    right.semilogx(*zip(*chosen.l2_scores_.items(), strict=True), marker="o")
    right.axvline(chosen.l2_, color="grey", linestyle=":", label="chosen")
    right.set(title="Choosing λ", xlabel="λ", ylabel="mean held-out log-likelihood")
    right.legend()
    figure.savefig(path, dpi=90)


def main(picture=None, n_examples=500):
    pixels, digits = load_digits(return_X_y=True)
    train, dev = slice(n_examples), slice(-n_examples, None)
    X, y, X_dev, y_dev = pixels[train] / 16, digits[train], pixels[dev] / 16, digits[dev]

    by_solver = {}
    for solver in "lbfgs", "gradient_ascent":
        model = by_solver[solver] = LogLinearModel(features, solver=solver, max_iter=5000)
        model.fit(X, y)
        print(f"{solver:16} {model.n_iter_:4} iterations, objective {model.history_[-1]:.6f}")

    chosen = LogLinearModel(features, l2=np.logspace(-3, 2, 11)).fit(X, y, X_dev, y_dev)
    print(f"λ = {chosen.l2_:.3g}: held-out log-likelihood {chosen.l2_scores_[chosen.l2_]:.3f}")
    if picture:
        draw(by_solver, chosen, picture)
    return by_solver, chosen


if __name__ == "__main__":
    main(*sys.argv[1:])
