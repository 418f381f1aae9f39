"""Tag a pandas column, through Arrow."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from fasttag._text.column import Layer
from fasttag.integrations._models import Model
from fasttag.integrations.arrow import tag_column

__all__ = ["tag_series"]

_TYPES = (pa.string(), pa.list_(pa.string()))


def tag_series(
    series: pd.Series,
    model: Model = None,
    *,
    lang: str | None = None,
    layer: Layer = None,
    n_jobs: int | None = 1,
) -> pd.Series:
    """What `arrow.tag_column` gives, with the index of `series`. Missing values stay missing."""
    if not isinstance(series, pd.Series):
        raise TypeError(f"expected one column, as a Series, not a {type(series).__name__}")
    tags = tag_column(_to_arrow(series), model, lang=lang, layer=layer, n_jobs=n_jobs)
    return pd.Series(pd.arrays.ArrowExtensionArray(tags), series.index, name=series.name)


def _to_arrow(series: pd.Series) -> pa.Array | pa.ChunkedArray:
    if series.dtype.kind == "f" and series.isna().all():  # as `read_csv` gives an empty column
        return pa.nulls(len(series))
    try:
        column = pa.array(series, from_pandas=True)
    except (pa.ArrowInvalid, pa.ArrowTypeError, UnicodeEncodeError):
        _refuse_bad_rows(series)
        raise
    # Arrow would take a set as a list in no order, and one row of bytes makes all rows bytes.
    if series.dtype == object and (column.type not in _TYPES or set in map(type, series)):
        _refuse_bad_rows(series)
    return column


def _refuse_bad_rows(series: pd.Series) -> None:
    """Arrow's own errors do not say where the fault is."""
    present = series.dropna()
    has_texts = isinstance(next(iter(present), None), str)
    for label, row in present.items():
        is_list = isinstance(row, list | tuple | np.ndarray)
        if not (_are_strings([row]) if has_texts else is_list and _are_strings(list(row))):
            expected = "a text" if has_texts else "a list of tokens"
            raise TypeError(f"row {label!r}: expected {expected} in Unicode, not {row!r:.60}")


def _are_strings(values: list[Any]) -> bool:
    try:
        return pa.array(values, from_pandas=True).type in (pa.string(), pa.null())
    except (pa.ArrowException, UnicodeEncodeError):
        return False
