"""A tagger's weights: a sparse matrix with a row for each feature and a column for each part."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fasttag._formats.model_file import Sections, get_array, require


@dataclass(frozen=True, eq=False)
class WeightMatrix:
    """Compressed sparse rows: row r has the entries from starts[r] to starts[r + 1]."""

    starts: NDArray[np.int64]
    parts: NDArray[np.int32]
    values: NDArray[Any]

    @classmethod
    def from_entries(
        cls, rows: NDArray[Any], parts: NDArray[Any], values: NDArray[Any], n_rows: int
    ) -> WeightMatrix:
        """Build a matrix from entries that are sorted by row."""
        return cls(_starts(np.bincount(rows, minlength=n_rows)), parts.astype(np.int32), values)

    def __len__(self) -> int:
        return len(self.parts)

    @property
    def sizes(self) -> NDArray[np.int64]:
        return np.diff(self.starts)

    @property
    def rows(self) -> NDArray[np.int64]:
        return np.arange(len(self.starts) - 1).repeat(self.sizes)

    def with_values(self, values: NDArray[Any]) -> WeightMatrix:
        return WeightMatrix(self.starts, self.parts, values)

    def select(self, kept: NDArray[np.bool_]) -> WeightMatrix:
        return WeightMatrix(_starts(kept)[self.starts], self.parts[kept], self.values[kept])

    def rows_from(self, row: int) -> WeightMatrix:
        first = self.starts[row]
        return WeightMatrix(self.starts[row:] - first, self.parts[first:], self.values[first:])

    def largest_sum(self, row_bounds: NDArray[np.int64]) -> float:
        """Return a bound on the absolute sum of one weight from each of these runs of rows."""
        runs = np.split(self.values, self.starts[row_bounds])[1:-1]
        return sum(max(float(run.max(initial=0)), -float(run.min(initial=0))) for run in runs)

    def to_section(self) -> Sections:
        return {"row_sizes": self.sizes, "parts": self.parts, "values": self.values}

    @classmethod
    def from_section(cls, section: Sections, n_rows: int, n_parts: int) -> WeightMatrix:
        sizes = get_array(section, "row_sizes", np.int64, shape=(n_rows,), below=n_parts + 1)
        starts = _starts(sizes)
        parts = get_array(section, "parts", np.int32, shape=(starts[-1],), below=n_parts)
        rises = np.ones(len(parts) + 1, bool)
        rises[1:-1] = parts[1:] > parts[:-1]
        rises[starts] = True
        require(rises.all(), "a row of weights is out of order")
        return cls(starts, parts, get_array(section, "values", np.int32, shape=parts.shape))


def _starts(sizes: NDArray[Any]) -> NDArray[np.int64]:
    starts = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=starts[1:])
    return starts
