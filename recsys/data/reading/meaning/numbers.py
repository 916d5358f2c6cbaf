"""A column as numbers."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys.compute.arrays import Array
from recsys.data.reading.formats import cells
from recsys.data.reading.formats.table import distinct
from recsys.errors import InputError

_PLAIN = r"^-?(\d+|\d*\.(\d{1,2}|\d{4,})|0\.\d+)([eE][-+]?\d+)?$"
_LARGEST = np.finfo(np.float32).max


def read_numbers(column: pa.ChunkedArray, decimal: str | None, separator: str | None = None) -> Array:
    """The number in each cell: NaN for a blank, and infinity for anything that is not a number."""
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        numbers = column.cast(pa.float64(), safe=False).to_numpy()
        return np.where(abs(numbers) > _LARGEST, np.inf, numbers + 0.0)
    codes, texts = distinct(column)
    plain = pc.match_substring_regex(texts, _PLAIN)
    numbers = pc.if_else(plain, texts, None).cast(pa.float64()).to_numpy(zero_copy_only=False) + 0.0
    others = texts.filter(pc.invert(plain)).to_pylist()
    decimal = decimal or _decimal_mark(others, numbers[~np.isnan(numbers)], separator)
    numbers[np.isnan(numbers)] = [_number(text, decimal) for text in others]
    numbers[abs(numbers) > _LARGEST] = np.inf
    return numbers[codes]


def _number(text: str, decimal: str) -> float:
    number = cells.to_number(text, decimal)
    return number + 0.0 if number is not None else np.nan if cells.is_blank(text) else np.inf


def _decimal_mark(texts: list[str], plain: Array, separator: str | None) -> str:
    """Whether 1,234 and 1.234 are near one or over a thousand, from the rest of the column."""
    doubtful = next(filter(cells.is_ambiguous, texts), None)
    if doubtful is None or (plain % 1).any():
        return "."
    if shown := {cells.decimal_mark(text) for text in texts if cells.to_number(text) is not None} - {None}:
        return "," if "," in shown else "."
    mark = "," if "," in doubtful else "."
    if mark == "," and separator == ",":
        return "."
    # Nobody groups the thousands of only some numbers, and counts in thousands have hundreds among them.
    if not ((abs(plain) > 10).any() and (abs(plain) < 1000).all()) or (mark == "." and separator == ","):
        return mark
    raise InputError(
        f"The value “{doubtful}” could have a decimal mark or a thousands separator. "
        "Set the decimal mark, or save the numbers without thousands separators."
    )
