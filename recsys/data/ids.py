"""Ids as callers pass them, turned into codes."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from recsys.compute.arrays import Array
from recsys.errors import UnknownIdError


def as_ids(given: Any) -> pd.Index:
    """One id or many, as text: 42, 42.0 and "42" are the same id."""
    if isinstance(given, str) or not isinstance(given, Iterable):
        given = [given]
    ids = pd.Index(given if isinstance(given, pd.Index | pd.Series | np.ndarray) else list(given))
    if ids.dtype.kind in "iu" or ids.inferred_type == "string":
        return ids.astype("str")
    whole = (int(each) if isinstance(each, float) and each.is_integer() else each for each in ids.tolist())
    return pd.Index([str(each) for each in whole], dtype="str")


def codes_of(given: Any, known: pd.Index, noun: str, allow_unknown: bool = False) -> Array:
    """Positions in `known`. An unknown id is named in an error or, if allowed, becomes -1."""
    ids = as_ids(given)
    codes = known.get_indexer(ids).astype(np.int32)
    if not allow_unknown and len(unknown := ids[codes < 0].unique()):
        named = ", ".join(f"“{each}”" for each in unknown[:5])
        more = f" and {len(unknown) - 5:,} more" if len(unknown) > 5 else ""
        raise UnknownIdError(
            f"The data has no {noun} {named}{more}. Ids are text and must match exactly, like “{known[0]}”."
        )
    return codes
