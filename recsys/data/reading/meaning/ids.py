"""A column as text ids."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recsys.compute.arrays import Array
from recsys.data.reading.formats import cells
from recsys.data.reading.formats.table import distinct

_EXPONENT = r"\d(\.\d+)?[eE]\+\d\d"
# All that a spreadsheet keeps of a long number, such as 9.78014E+12 for an ISBN.
_ROUNDED = r"\d(\.\d{1,5})?E\+(1[1-9]|2\d)"
_MANY_IDS = 20


@dataclass(frozen=True)
class Ids:
    """A code for each row, in order of first appearance, and the id of each code. "" is no id."""

    codes: Array
    labels: pd.Index

    def take(self, rows: Array) -> "Ids":
        return Ids(self.codes[rows], self.labels)

    def where(self, pattern: str) -> Array:
        """Which rows have an id that matches."""
        matching = np.asarray(self.labels.str.fullmatch(pattern))
        return matching[self.codes] if matching.any() else np.zeros(len(self.codes), dtype=bool)

    @property
    def absent(self) -> Array:
        return self.where("")

    @property
    def rounded(self) -> Array:
        return self.where(_ROUNDED)

    def compact(self) -> "Ids":
        """Only the ids that occur, coded afresh."""
        codes, used = pd.factorize(self.codes)
        return Ids(codes.astype(np.int32), self.labels[used])


def read_ids(column: pa.ChunkedArray) -> Ids:
    codes, texts = distinct(column)
    labels = pd.Series(pc.utf8_normalize(texts, "NFC"), dtype="str")
    if not labels.str.fullmatch("[0-9]+").all():
        labels = _without_spreadsheet_marks(labels)
    merged, unique = pd.factorize(labels)
    return Ids(codes if len(unique) == len(labels) else merged.astype(np.int32)[codes], pd.Index(unique))


def _without_spreadsheet_marks(labels: pd.Series) -> pd.Series:
    labels = labels.mask(labels.str.fullmatch(f"{cells.SPREADSHEET_ERROR}|[-–—]+"), "")
    if (wide := labels.str.fullmatch("[０-９]+")).any():
        labels[wide] = labels[wide].str.normalize("NFKC")
    blank = labels.str.lower().isin(cells.NO_VALUE)
    floats = labels.str.fullmatch(_EXPONENT) & ~labels.str.fullmatch(_ROUNDED)
    if floats.any() and (floats | blank).all():
        numbers = labels[floats].astype(float)
        if ((numbers % 1 == 0) & (numbers < 2**53)).all():
            labels = labels.mask(floats, numbers.astype("int64").astype("str"))
    # 17850.0 is 17850, unless other ids such as 1.5 show that the point belongs to the id.
    if not labels.str.fullmatch(r"\d+[.,]\d*[1-9]\d*").any():
        labels = labels.str.replace(r"^(-?\d+)[.,]0{1,2}$|^(-?\d+)\.0{4,}$", r"\1\2", regex=True)
    # NA is a name among names, but among many plain numbers it is how a program wrote a gap.
    if len(labels) > _MANY_IDS and (blank | labels.str.fullmatch(r"0|[1-9]\d*")).all():
        labels = labels.mask(blank, "")
    return labels
