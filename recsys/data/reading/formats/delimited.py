"""Delimited text: the separator is found on the first lines, then Arrow parses the whole."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from recsys.compute.arrays import Array
from recsys.compute.parallel import parallel_map
from recsys.data.reading.formats.limits import OBJECT_COST, Limits
from recsys.data.reading.formats.quotes import with_sound_quotes
from recsys.data.reading.formats.table import TITLE_ROWS, Table, columns_of

_SEPARATORS = ("::", "\t", ";", "|", ",", "，")
# Between aligned columns whose cells have spaces of their own.
_GAP = "  "
# Stands in for a separator of several bytes, which Arrow does not take.
_UNIT_SEPARATOR = "\x1f"
_HEAD_LINES = 200
_MANY_COLUMNS = 1000
_BLOCK_BYTES, _PIECE_BYTES = 1 << 23, 1 << 25


def read_delimited(text: bytes, found: str, limits: Limits) -> Table:
    """UTF-8 text, with line feeds and the `found` separator, as a grid with a row for each line."""
    separator = found if len(found.encode()) == 1 else _UNIT_SEPARATOR
    text = _without_empty_end(_separated(text, found, separator), separator)
    lines = text.count(b"\n") + (not text.endswith(b"\n"))
    # Below the last quote, every line break ends a row.
    plain = 0 if (last := text.rfind(b'"')) < 0 else text.find(b"\n", last) + 1 or len(text)
    limits.check_rows(lines - text.count(b"\n", 0, plain) - TITLE_ROWS)
    widths = Counter(len(row) for row in _head_rows(text, separator) if row) or Counter([1])
    limits.check_columns(max(widths))
    limits.check_cells(max(widths) * lines)
    quoted, rest = with_sound_quotes(text[:plain], separator.encode()), pa.py_buffer(text)
    marks = (
        text.find(b"\n", at) + 1 or len(text) for at in range(plain + _PIECE_BYTES, len(text), _PIECE_BYTES)
    )
    pieces = [pa.py_buffer(quoted), *(rest[a:b] for a, b in pairwise([plain, *marks, len(text)]))]
    usual = widths.most_common(1)[0][0]

    def parse(piece: pa.Buffer) -> tuple[pa.Table, Array]:
        return _parse(piece, separator, usual, max(widths), limits, quoted=piece is pieces[0])

    grids, overfull = zip(*parallel_map(parse, [piece for piece in pieces if piece.size]), strict=True)
    starts, grid = np.cumsum([0, *map(len, grids)]), pa.concat_tables(grids, promote_options="default")
    limits.check_rows(len(grid) - TITLE_ROWS)
    overfull_rows = np.concatenate([rows + start for rows, start in zip(overfull, starts, strict=False)])
    table = Table(grid.columns, range(1, len(grid) + 1), overfull=overfull_rows)
    if quoted and len(table) < lines:
        breaks = sum(pc.count_substring(data, "\n").fill_null(0).to_numpy() for data in table.data)
        table.lines = np.arange(1, len(table) + 1) + np.cumsum(breaks) - breaks
    table.separator = found
    return table


def _head(text: bytes) -> bytes:
    return b"\n".join(text[:_BLOCK_BYTES].split(b"\n", _HEAD_LINES)[:_HEAD_LINES])


def _head_rows(text: bytes, separator: str) -> list[list[str]]:
    head = with_sound_quotes(_head(text), separator.encode())
    return list(_split(head.decode(errors="replace"), separator))


def _split(text: str, separator: str) -> Iterator[list[str]]:
    # Long cells are cut only here, to pass the csv module's limit on the size of a field.
    short = re.sub(rf'(?<![^"{separator}])([^"{separator}\n]{{10000}})[^"{separator}\n]+', r"\1", text)
    return csv.reader(io.StringIO(short), delimiter=separator)


def find_separator(text: bytes) -> str:
    """The separator that cuts the most lines into the same number of cells, or else spaces."""
    head = re.sub(rb'"[^"]*"', b"x", _head(text))

    def fit(separator: str) -> tuple[float, bool]:
        lines = _separated(head, separator, _UNIT_SEPARATOR).split(b"\n")
        cuts = [line.count(b"\x1f") for line in lines if line.strip(b"\x1f ")]
        if not (counts := Counter(filter(None, cuts))):
            return 0, False
        usual, count = counts.most_common(1)[0]
        return (counts.total() + count) / (2 * len(cuts)), usual > 1

    fits = {separator: fit(separator) for separator in _SEPARATORS}
    best = max(fits, key=lambda separator: (round(fits[separator][0], 1), fits[separator][1]))
    share, spaces = fits[best][0], max((" ", _GAP), key=fit)
    # With spaces between the cells, decimal commas cut the lines too.
    cuts_numbers = best == "," and not re.search(rb"\D,|,\D|,\S*,", head) and fit(spaces)[1]
    # Baskets have any number of commas, and of spaces.
    is_enough = share >= (0.4 if fit(spaces)[0] > 0.8 else 0.2)
    return best if is_enough and not cuts_numbers else spaces


def _separated(text: bytes, found: str, separator: str) -> bytes:
    """The text with `separator` wherever it has the one that was found."""
    if found in (" ", _GAP):
        text = text.replace(b"\t", found.encode())
        while (wider := found.encode() + b" ") in text:
            text = text.replace(wider, found.encode())
        for padding in (b"\n ", b" \n") * len(found):
            text = text.replace(padding, b"\n")
        text = text.strip(b" ")
    return text if found == separator else text.replace(found.encode(), separator.encode())


def _without_empty_end(text: bytes, separator: str) -> bytes:
    """A spreadsheet can write a million rows of bare separators below the data."""
    if not text[-_HEAD_LINES:].strip(padding := separator.encode() + b"\n"):
        return text[: text.find(b"\n", len(text.rstrip(padding))) + 1 or None]
    return text


def _parse(
    text: pa.Buffer, separator: str, usual: int, width: int, limits: Limits, quoted: bool
) -> tuple[pa.Table, Array]:
    """Arrow takes the rows with the `usual` number of cells, and the others are fitted in among them.

    The array has the rows with more than `width` cells.
    """
    odd: dict[int, list[str]] = {}
    overfull: list[int] = []

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        cells = next(_split(row.text, separator), [])
        odd[row.number - 1] = cells[:width]
        if "".join(cells[width:]).strip():
            overfull.append(row.number - 1)
        return "skip"

    names = [str(at) for at in range(width)]
    # Each block wastes a few pages of memory for each column, so a wide table gets fewer blocks.
    block_size = _BLOCK_BYTES if width < _MANY_COLUMNS else _PIECE_BYTES
    reader = pyarrow.csv.open_csv(
        pa.BufferReader(text),
        pyarrow.csv.ReadOptions(column_names=names[:usual], use_threads=False, block_size=block_size),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=quoted,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
    )
    batches, rows = [], 0
    for batch in reader:
        batches.append(batch)
        rows += len(batch)
        limits.check_rows(rows + len(odd) - TITLE_ROWS)
        limits.check_cells(len(odd) * width, OBJECT_COST)
    grid = pa.Table.from_batches(batches, reader.schema)
    if odd:
        fitted = [(row + [None] * width)[:width] for row in odd.values()]
        both = pa.concat_tables([grid, pa.table(columns_of([fitted]), names)], promote_options="default")
        # Slices copy nothing, so that a title above a large table is cheap.
        places = np.array(list(odd)) - np.arange(len(odd))
        if len(odd) > _HEAD_LINES:
            grid = both.take(np.insert(np.arange(rows), places, np.arange(rows, len(both))))
        else:
            runs = [both[start:end] for start, end in pairwise([0, *places, rows])]
            woven = (part for at, run in enumerate(runs) for part in (run, both.slice(rows + at, 1)))
            grid = pa.concat_tables(part for part in woven if len(part))
    return grid, np.array(overfull, dtype=int)
