"""A column as times, in UTC to the millisecond."""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from recsys.compute.arrays import Array
from recsys.data.events import DAY, NO_TIME
from recsys.data.reading.formats import words
from recsys.data.reading.formats.table import Column, distinct
from recsys.data.reading.meaning.numbers import read_numbers

_DAY_AND_MONTH = r"^(\d\d?)[-/. ](\d\d?)(?:[-/.]|, )(\d{4}|\d\d)\b,?"
_SPREADSHEET_DAYS_TO_1970 = 25_569
_YEAR_9999 = 2.5e14
_BLOCK_TEXTS = 100_000


@dataclass(frozen=True)
class Times:
    """`swapped` is the other reading, where nothing shows whether the day or the month comes first."""

    values: Array
    swapped: Array | None = None
    day_first: bool = False


def read_times(column: Column, day_first: bool | None) -> Times:
    """NaT stands for a cell that is not a time."""
    if pa.types.is_timestamp(column.cells.type):
        return Times(column.cells.to_numpy().astype("datetime64[ms]"))
    if column.is_numeric:
        return Times(_from_numbers(column))
    codes, distinct_texts = distinct(column.cells)
    texts = pd.Series(distinct_texts, dtype="str")
    dates = texts[texts.str.match(_DAY_AND_MONTH)]
    if day_first is None and len(dates):
        first, second = (dates.str.replace(_DAY_AND_MONTH + ".*", at, regex=True) for at in (r"\1", r"\2"))
        first, second = first.astype(int), second.astype(int)
        days_first, days_second = (first > 12).sum(), (second > 12).sum()
        # Dates with dots are written day first everywhere.
        day_first = bool(days_first > days_second or (not days_second and dates.str.match(r"\d+\.").all()))
        if not (day_first or days_second) and (first != second).any():
            readings = [_from_texts(texts, order) for order in (False, True)]
            # With the day and the month exchanged, a few days in a row spread over a year.
            day_first = bool(_span(readings[True]) < _span(readings[False]))
            return Times(readings[day_first][codes], readings[not day_first][codes], day_first)
    return Times(_from_texts(texts, bool(day_first))[codes])


def _span(times: Array) -> float:
    known = times[~np.isnat(times)].astype(np.int64)
    return float(np.ptp(known)) if len(known) else 0.0


def _from_numbers(column: Column) -> Array:
    try:
        numbers = column.cells.cast(pa.float64(), safe=False)
    except pa.ArrowInvalid:
        numbers = pa.chunked_array([read_numbers(column.cells, ".")])
    low, usual, high = np.quantile(column.numbers, [0.05, 0.5, 0.95], method="nearest")
    for digits, form in ((1e0, "%Y"), (1e4, "%Y%m%d"), (1e8, "%Y%m%d%H%M"), (1e10, "%Y%m%d%H%M%S")):
        if low >= 1950 * digits and high < 2100 * digits:
            codes, texts = distinct(numbers)
            parsed = pd.to_datetime(pd.Series(texts, dtype="str"), format=form, errors="coerce")
            return parsed.to_numpy("datetime64[ms]")[codes]
    origin = _SPREADSHEET_DAYS_TO_1970 if low >= 20_000 and high < 80_000 else 0
    step = next((1e3 / unit for unit in (1, 1e3, 1e6) if usual < 1e11 * unit), 1e-6)
    step = DAY if origin or (words.key(column.heading) == "day" and high < 20_000) else step

    def converted(chunk: pa.Array) -> Array:
        milliseconds = ((chunk.to_numpy(zero_copy_only=False) - origin) * step).round()
        return np.where(abs(milliseconds) < _YEAR_9999, milliseconds, NO_TIME).astype(np.int64)

    # A chunk at a time, since fresh memory for whole columns costs more than the arithmetic.
    return np.concatenate(list(map(converted, numbers.chunks))).view("datetime64[ms]")


def _from_texts(texts: pd.Series, day_first: bool) -> Array:
    """A block at a time, since the parser makes an object of each text."""
    starts = range(0, len(texts), _BLOCK_TEXTS)
    return np.concatenate([_parsed(texts[start : start + _BLOCK_TEXTS], day_first) for start in starts])


def _parsed(texts: pd.Series, day_first: bool) -> Array:
    texts = texts.str.replace(_DAY_AND_MONTH, r"\3-\2-\1" if day_first else r"\3-\1-\2", regex=True)
    for pattern, replacement in (
        (r"^([0-6]\d-\d\d?-\d\d?\b)", r"20\1"),
        (r"^([7-9]\d-\d\d?-\d\d?\b)", r"19\1"),
        (r"^(\d{4})[/.年](\d\d?)[/.月](\d\d?)日?", r"\1-\2-\3"),
        # The parser would take GMT+2 to be two hours behind, and knows few names of zones.
        (r" (?:GMT|UTC)([-+]\d)", r" \1"),
        (r" (?:[A-Z]{1,3}[SDE]T|UTC|GMT)\b", ""),
    ):
        texts = texts.str.replace(pattern, replacement, regex=True)
    times = np.full(len(texts), np.datetime64("NaT", "ms"))
    # Without a year the parser would take a clock time, or "now", to be today. No date has a 13th month.
    dated = texts.str.contains(r"\d{4}|[a-zA-Z]-\d\d") & ~texts.str.match(r"\d{4}-(1[3-9]|[2-9]\d)")
    # None takes the form of the first text for them all. "mixed" goes text by text, and is slow.
    for form in ("ISO8601", "%Y-%m-%d %I:%M:%S %p", "%Y-%m-%d %I:%M %p", None, "mixed"):
        if (left := np.isnat(times) & dated.to_numpy()).any():
            with warnings.catch_warnings(action="ignore"):
                parsed = pd.to_datetime(texts[left], format=form, errors="coerce", utc=True)
            times[left] = parsed.dt.tz_localize(None).to_numpy("datetime64[ms]")
    return times
