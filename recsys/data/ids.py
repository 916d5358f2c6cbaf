"""Text ids, and the codes that stand for them."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from recsys.compute.arrays import Array, read_only
from recsys.data.storable import require_codes, require_shapes, storable
from recsys.errors import UnknownIdError

_FEW = 100


@storable("Ids")
@dataclass(frozen=True, eq=False)
class Ids:
    """A column of ids: a code for each row, and the id of each code. "" is no id."""

    codes: Array
    labels: pd.Index

    def __post_init__(self) -> None:
        object.__setattr__(self, "codes", read_only(self.codes, "int32"))

    def check_stored(self) -> None:
        require_shapes((self.codes, (len(self.codes),)), (self.labels.unique(), self.labels.shape))
        require_codes(self.codes, len(self.labels))

    @classmethod
    def of(cls, column: Any) -> "Ids":
        codes, labels = pd.factorize(pd.Series(column))
        return cls(codes, labels.astype("str"))

    @property
    def texts(self) -> pd.Index:
        return self.labels.take(self.codes)

    @property
    def absent(self) -> Array:
        return self._rows(self.labels == "")

    def where(self, pattern: str) -> Array:
        """Which rows have an id that matches."""
        return self._rows(self.labels.str.fullmatch(pattern))

    def _rows(self, labels: Any) -> Array:
        matching = np.asarray(labels)
        return matching[self.codes] if matching.any() else np.zeros(len(self.codes), dtype=bool)

    def codes_in(self, known: pd.Index) -> Array:
        """Each row's position in `known`, or -1."""
        return known.get_indexer(self.labels).astype(np.int32)[self.codes]

    def take(self, rows: Array | slice) -> "Ids":
        return Ids(self.codes[rows], self.labels)

    def pruned(self) -> "Ids":
        """Only the ids that occur, in their present order."""
        used = np.zeros(len(self.labels), dtype=bool)
        used[self.codes] = True
        return (
            self if used.all() else Ids((np.cumsum(used, dtype=np.int32) - 1)[self.codes], self.labels[used])
        )

    def recoded(self) -> "Ids":
        """Only the ids that occur, in order of first appearance."""
        first = np.full(len(self.labels), rows := len(self.codes), dtype=np.int32)
        np.minimum.at(first, self.codes, np.arange(rows, dtype=np.int32))
        order = np.argsort(first)
        codes = np.argsort(order).astype(np.int32)[self.codes]
        return Ids(codes, self.labels[order[: np.count_nonzero(first < rows)]])


def as_ids(given: Any) -> pd.Index:
    """One id or many, as text: 42, 42.0 and "42" are the same id."""
    if isinstance(given, str) or not isinstance(given, Iterable):
        given = [given]
    ids = pd.Index(given if isinstance(given, pd.Index | pd.Series | np.ndarray) else list(given))
    if ids.dtype.kind in "iu" or ids.inferred_type == "string":
        return ids.astype("str")
    whole = (int(each) if isinstance(each, float) and each.is_integer() else each for each in ids.tolist())
    return pd.Index([str(each) for each in whole], dtype="str")


def among(ids: Any, others: pd.Index) -> Array:
    """Which of `ids` are in `others`. With many texts, `isin` takes a hundred times as long."""
    return (others if others.is_unique else others.unique()).get_indexer(pd.Index(ids, dtype="str")) >= 0


def codes_of(given: Any, known: pd.Index, noun: str, allow_unknown: bool = False) -> Array:
    """Positions in `known`. An unknown id is named in an error or, if allowed, becomes -1."""
    if type(given) is list and len(given) <= _FEW and all(type(each) in (str, int) for each in given):
        with suppress(KeyError):  # building an index of them would take longer than the list itself
            return np.array([known.get_loc(str(each)) for each in given], dtype=np.int32)
    ids = as_ids(given)
    codes = known.get_indexer(ids).astype(np.int32)
    if not allow_unknown and len(unknown := ids[codes < 0].unique()):
        named = ", ".join(f"“{each}”" for each in unknown[:5])
        more = f" and {len(unknown) - 5:,} more" if len(unknown) > 5 else ""
        raise UnknownIdError(
            f"The data has no {noun} {named}{more}. Ids are text and must match exactly, like “{known[0]}”."
        )
    return codes
