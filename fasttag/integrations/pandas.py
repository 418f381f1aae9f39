"""Tag a pandas column, through Arrow."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from fasttag._tagging.labels import Layer
from fasttag.integrations._models import Model
from fasttag.integrations.arrow import tag_column

__all__ = ["tag_series"]


def tag_series(
    series: pd.Series, model: Model = None, *, layer: Layer = None, n_jobs: int | None = 1
) -> pd.Series:
    """What `arrow.tag_column` gives, with the index of `series`. Missing values stay missing."""
    if not isinstance(series, pd.Series):
        raise TypeError(f"expected one column, as a Series, not a {type(series).__name__}")
    tags = tag_column(_to_arrow(series), model, layer=layer, n_jobs=n_jobs)
    return pd.Series(pd.arrays.ArrowExtensionArray(tags), series.index, name=series.name)


def _to_arrow(series: pd.Series) -> pa.Array | pa.ChunkedArray:
    if series.dtype.kind == "f" and series.isna().all():  # as `read_csv` gives an empty column
        return pa.nulls(len(series))
    try:
        return pa.array(series, from_pandas=True)
    except (pa.ArrowInvalid, pa.ArrowTypeError, UnicodeEncodeError):
        _blame_a_row(series.dropna())
        raise


def _blame_a_row(series: pd.Series) -> None:
    """Arrow's own errors do not say where the fault is."""
    has_texts = isinstance(series.iloc[0], str)
    for label, row in series.items():
        if not _converts(row, has_texts):
            expected = "a text" if has_texts else "a list of tokens"
            raise TypeError(f"row {label!r}: expected {expected} in Unicode, not {row!r:.60}")


def _converts(row: Any, as_text: bool) -> bool:
    if not isinstance(row, str if as_text else list | tuple | np.ndarray):
        return False
    try:
        pa.array([row] if as_text else list(row), pa.string(), from_pandas=True)
    except (pa.ArrowException, UnicodeEncodeError):
        return False
    return True
