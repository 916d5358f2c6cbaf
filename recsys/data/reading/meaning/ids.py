"""A column as text ids."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recsys.data.ids import Ids
from recsys.data.reading.formats import cells
from recsys.data.reading.formats.table import distinct

_EXPONENT = r"\d(\.\d+)?[eE]\+\d\d"
# All that a spreadsheet keeps of a long number, such as 9.78014E+12 for an ISBN.
ROUNDED = r"\d(\.\d{1,5})?E\+(1[1-9]|2\d)"
_MANY_IDS = 20


def read_ids(column: pa.ChunkedArray) -> Ids:
    codes, texts = distinct(column)
    labels = pd.Series(pc.utf8_normalize(texts, "NFC"), dtype="str")
    if not labels.str.fullmatch("[0-9]+").all():
        labels = _without_spreadsheet_marks(labels)
    merged, unique = pd.factorize(labels)
    return Ids(codes if len(unique) == len(labels) else merged.astype(np.int32)[codes], pd.Index(unique))


def _without_spreadsheet_marks(labels: pd.Series) -> pd.Series:
    labels = labels.mask(labels.str.fullmatch(f"{cells.SPREADSHEET_ERROR}|[-–—]+"), "")
    labels = labels.str.replace("\u00a0", " ")
    if (wide := labels.str.fullmatch("[０-９]+")).any():
        labels[wide] = labels[wide].str.normalize("NFKC")
    blank = labels.str.lower().isin(cells.NO_VALUE)
    floats = labels.str.fullmatch(_EXPONENT) & ~labels.str.fullmatch(ROUNDED)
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
