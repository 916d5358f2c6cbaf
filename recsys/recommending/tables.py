"""Writing a table block by block, in formats in which users' text stays text."""

import codecs
import gzip
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import IO, Any, Literal, TypeAlias, get_args

import pandas as pd
import pyarrow as pa

from recsys.data.wording import listed
from recsys.errors import InputError, LimitError
from recsys.storage.archive import PathLike, atomic_write

Format: TypeAlias = Literal["csv", "csv.gz", "xlsx", "jsonl", "parquet"]
Target: TypeAlias = PathLike | IO[bytes]

FORMATS: tuple[Format, ...] = get_args(Format)
STANDARD_OUTPUT = "-"
_SHEET_ROWS = 1_048_575
_SIGN = "[=+\\-@＝＋－＠]"
# It stops at a separator, which gets its own turn: or else a run of line breaks would take quadratic time.
_PADDING = r'(?:[^\S\t\r\n]|")*+'
# A spreadsheet that expects another separator starts a new cell there, whatever the quotes say.
_FORMULA = re.compile(
    rf"(^|[,;\t\r\n])(?!{_PADDING}[+-]?\d+(?:\.\d+)?%?\s*(?:$|[,;\t\r\n]))(?={_PADDING}{_SIGN}|^[\t\r])"
)
_MAYBE_FORMULA = rf"(?:^|[,;\t\r\n])[\s\pZ\"]*{_SIGN}|^[\t\r]"


def format_for(target: Target, format: Format | None, rows: int = 0) -> Format:
    """The format that is asked for or that the name shows, if it holds so many rows. A stream is CSV."""
    if format is None and isinstance(target, str | os.PathLike) and str(target) != STANDARD_OUTPUT:
        path = Path(target)
        name = re.sub(r"\.pq$", ".parquet", path.name.lower())
        format = next((each for each in FORMATS if name.endswith(f".{each}")), None)
        if format is None and (path.is_file() or not path.exists()):
            endings = listed([f".{each}" for each in FORMATS])
            raise InputError(f"Can't tell the format of “{path.name}”. End its name with one of {endings}.")
    if format not in (None, *FORMATS):
        raise InputError(f"format is {format!r}. Use one of {listed(FORMATS)}.")
    check_rows(format := format or "csv", rows)
    return format


def check_rows(format: Format, rows: int) -> None:
    if format == "xlsx" and rows > _SHEET_ROWS:
        raise LimitError(
            f"That is {rows:,} rows, and a sheet holds {_SHEET_ROWS:,}. Use shorter lists, or CSV."
        )


def write_table(blocks: Iterable[pd.DataFrame], target: Target, format: Format, is_ascii: bool) -> None:
    with ExitStack() as stack:
        if isinstance(target, str | os.PathLike):
            target = (
                sys.stdout.buffer
                if str(target) == STANDARD_OUTPUT
                else stack.enter_context(atomic_write(target))
            )
        file: Any = target
        if format == "csv.gz":
            file = stack.enter_context(gzip.GzipFile("", "wb", compresslevel=3, fileobj=target, mtime=0))
        # Excel needs the mark to show accents, and plain programs are better off without it.
        if format.startswith("csv") and not is_ascii:
            file.write(codecs.BOM_UTF8)
        _WRITERS[format.removesuffix(".gz")](iter(blocks), file)


def as_text(texts: pd.Series) -> pd.Series:
    """With an apostrophe before whatever a spreadsheet would take for a formula."""
    if not (suspect := texts.str.contains(_MAYBE_FORMULA)).any():
        return texts
    return texts.mask(suspect, texts[suspect].map(lambda text: _FORMULA.sub(r"\1'", text)))


def _csv(blocks: Iterator[pd.DataFrame], file: IO[bytes]) -> None:
    import pyarrow.csv

    guarded = (
        block.apply(lambda cells: as_text(cells) if cells.dtype == "str" else cells) if len(block) else block
        for block in blocks
    )
    _with_arrow(pyarrow.csv.CSVWriter, guarded, file)


def _parquet(blocks: Iterator[pd.DataFrame], file: IO[bytes]) -> None:
    import pyarrow.parquet

    _with_arrow(pyarrow.parquet.ParquetWriter, blocks, file)


def _with_arrow(kind: Any, blocks: Iterator[pd.DataFrame], file: IO[bytes]) -> None:
    tables = (pa.Table.from_pandas(block, preserve_index=False).replace_schema_metadata() for block in blocks)
    first = next(tables)
    with kind(file, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table.cast(first.schema))


def _jsonl(blocks: Iterator[pd.DataFrame], file: IO[bytes]) -> None:
    for block in filter(len, blocks):
        file.write(block.to_json(orient="records", lines=True, force_ascii=False).encode())


def _xlsx(blocks: Iterator[pd.DataFrame], file: IO[bytes]) -> None:
    import xlsxwriter

    with xlsxwriter.Workbook(file, {"constant_memory": True}) as book:
        sheet, first = book.add_worksheet(), next(blocks)
        sheet.write_row(0, 0, first.columns)
        sheet.freeze_panes(1, 0)
        # `write` would take some texts for formulas or links.
        writers = [sheet.write_string if kind == "str" else sheet.write_number for kind in first.dtypes]
        rows = chain.from_iterable(
            zip(*(cells.tolist() for _, cells in block.items()), strict=True)
            for block in chain([first], blocks)
        )
        for row, cells in enumerate(rows, 1):
            for column, (write, cell) in enumerate(zip(writers, cells, strict=True)):
                write(row, column, cell)


_WRITERS: dict[str, Callable[[Iterator[pd.DataFrame], IO[bytes]], None]] = {
    "csv": _csv,
    "parquet": _parquet,
    "jsonl": _jsonl,
    "xlsx": _xlsx,
}
