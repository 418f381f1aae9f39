"""A dot product's time follows |Z|, the features that fire, and not the number of features.

Usage: python -m benchmarks.dot_product

Exits with an error unless ten thousand times the features cost less than a hundred times the |Z|.
Weights that outgrow the processor's caches make each lookup slower, by a bounded factor, so
that case is shown too: "scattered" draws Z evenly from all features, and "skewed" by Zipf's law,
as words are.
"""

import argparse
import sys
import time
import timeit
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from rich.console import Console
from rich.table import Table

from fasttag._sparse.feature_sets import FeatureSets

N_FEATURES = (10**3, 10**5, 10**7)
SIZES = (10, 100, 1000)
N_LOOKUPS = 1_000_000


def nanoseconds(call: Callable[[], object], n_calls: int = 1) -> float:
    times = timeit.repeat(call, number=n_calls, repeat=7, timer=time.process_time)
    return 1e9 * min(times) / n_calls


def sparse_time(indices: NDArray[np.int64], size: int, weights: NDArray[np.float64]) -> float:
    sets = FeatureSets(np.arange(0, len(indices) + 1, size), indices, None, len(weights))
    return nanoseconds(lambda: sets.dot(weights)) / len(sets)


def dense_time(weights: NDArray[np.float64]) -> float:
    vector = np.ones_like(weights)
    return nanoseconds(lambda: vector @ weights, 1 + N_LOOKUPS // len(weights))


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    rng = np.random.default_rng(0)
    headings = "Features", "Z", *(f"|Z| = {size}" for size in SIZES), "Dense vector"
    table = Table(*headings, title="Nanoseconds of CPU time for one dot product")
    times = {}
    for n_features in N_FEATURES:
        weights = rng.normal(size=n_features)
        ranks = (n_features ** rng.random(N_LOOKUPS)).astype(np.int64) - 1  # p(rank) ∝ 1 / rank
        draws = {"skewed": ranks, "scattered": rng.integers(n_features, size=N_LOOKUPS)}
        dense = dense_time(weights)
        for name, indices in draws.items():
            row = times[n_features, name] = [sparse_time(indices, size, weights) for size in SIZES]
            table.add_row(f"{n_features:,}", name, *(f"{cell:,.0f}" for cell in (*row, dense)))
    Console().print(table)

    few, many = times[N_FEATURES[0], "skewed"], times[N_FEATURES[-1], "skewed"]
    for_size, for_features = many[-1] / many[0], many[1] / few[1]
    print(f"Skewed: {SIZES[-1] // SIZES[0]} times the |Z| takes {for_size:.1f} times as long;")
    print(f"{N_FEATURES[-1] // N_FEATURES[0]:,} times the features, {for_features:.1f} times.")
    if for_features >= for_size:
        sys.exit("The time depends more on the number of features than on |Z|.")


if __name__ == "__main__":
    main()
