"""Maximise an objective with SciPy's L-BFGS."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fasttag._learning.objective import Objective
from fasttag._learning.optimum import Optimum


def lbfgs(
    objective: Objective,
    start: NDArray[np.float64],
    *,
    max_iter: int,
    tol: float,
    scales: NDArray[np.float64] | float = 1.0,
) -> Optimum:
    """Stop when an iteration improves the objective by less than the share `tol` of it.

    The search runs over weights / scales. Scales near 1 / √curvature save most iterations when
    some features are far commoner than others, and leave the optimum where it is.
    """
    from scipy.optimize import minimize

    def loss(point: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        value, gradient = objective(point * scales)
        return -value, -gradient * scales

    history: list[float] = []

    def record(intermediate_result: Any) -> None:
        history.append(-float(intermediate_result.fun))

    if not len(start):
        return Optimum(start, history, converged=True)
    result = minimize(
        loss,
        start / scales,
        jac=True,
        method="L-BFGS-B",
        callback=record,
        options={"maxiter": max_iter, "maxfun": 50 * max_iter, "ftol": tol, "gtol": 1e-10},
    )
    # At the very top, rounding can defeat the line search, which SciPy reports as a failure.
    is_flat = np.square(result.jac).sum() <= tol * max(abs(result.fun), 1)
    return Optimum(result.x * scales, history, bool(result.success or is_flat))
