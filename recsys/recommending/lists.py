"""Finished lists, before they become a table or a reply."""

from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.internals import create_dataframe_from_blocks

from recsys.compute.arrays import Array
from recsys.compute.top_n import NOTHING
from recsys.recommending.scorer import BASES

_heading = cache(pd.Index)


@dataclass(frozen=True, eq=False)
class Lists:
    """An entry for each place on each list. `rows` are positions in `owners`, and `items` in `catalogue`.

    `because` has a row of item codes for each entry, ending in NOTHING, and `bases` positions in `BASES`.
    """

    owners: Any
    catalogue: pd.Index
    rows: Array
    ranks: Array
    items: Array
    scores: Array
    because: Array | None = None
    bases: Array | None = None
    attrs: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        owners: Any,
        catalogue: pd.Index,
        items: Array,
        scores: Array,
        reasons: tuple[Array, Array] | None = None,
    ) -> "Lists":
        """From owners × places, in which a short list ends in NOTHING."""
        filled = items != NOTHING
        rows, places = filled.nonzero()
        because, bases = (each[filled.ravel()] for each in reasons) if reasons else (None, None)
        return cls(owners, catalogue, rows, places + 1, items[filled], scores[filled], because, bases)

    def lengths(self) -> Array:
        return np.bincount(self.rows, minlength=len(self.owners))

    def with_others(self, owners: Any, is_own: Array, others: "Lists") -> "Lists":
        """Lists for `owners`: these where `is_own`, and the `others` in the remaining places."""
        rows = np.r_[np.flatnonzero(is_own)[self.rows], np.flatnonzero(~is_own)[others.rows]]
        order, parts = np.argsort(rows, kind="stable"), ("ranks", "items", "scores", "because", "bases")
        merged: dict[str, Any] = {
            name: np.concatenate([own, getattr(others, name)])[order]
            for name in parts
            if (own := getattr(self, name)) is not None
        }
        return replace(self, owners=owners, rows=rows[order], **merged)

    def to_frame(self, owner: str) -> pd.DataFrame:
        columns = {
            owner: texts_at(self.owners, self.rows),
            "rank": self.ranks,
            "item": texts_at(self.catalogue, self.items),
            "score": self.scores,
        }
        if self.because is not None and self.bases is not None:
            cited = self.because != NOTHING
            ids = pa.array(texts_at(self.catalogue, self.because[cited]), pa.large_string())
            because = pa.ListArray.from_arrays(np.concatenate([[0], cited.sum(axis=1).cumsum()]), ids)
            columns |= {
                "because": pd.arrays.ArrowExtensionArray(because),
                "basis": texts_at(BASES, self.bases),
            }
        return quick_frame(columns, self.attrs)


def texts_at(texts: Any, positions: Array) -> Any:
    """Some of an index or a list of texts, as a column."""
    whole = pa.array(texts, pa.large_string()) if isinstance(texts, list) else texts.array.__arrow_array__()
    return pd.arrays.ArrowStringArray(whole.take(pa.array(positions)), dtype=BASES.dtype)


def quick_frame(columns: dict[str, Any], attrs: dict[str, Any]) -> pd.DataFrame:
    """`pd.DataFrame(columns)`, whose checks would take as long as one list."""
    heading = _heading(tuple(columns))
    blocks = [
        (cells[None] if isinstance(cells, np.ndarray) else cells, np.array([place]))
        for place, cells in enumerate(columns.values())
    ]
    frame = create_dataframe_from_blocks(blocks, pd.RangeIndex(blocks[0][0].shape[-1]), heading.view())
    frame.attrs = attrs
    return frame
