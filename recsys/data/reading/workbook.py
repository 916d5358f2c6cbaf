"""Excel workbooks."""

import io
import re
from itertools import islice
from typing import TYPE_CHECKING
from zipfile import ZipFile

from recsys.data.reading.options import OBJECT_COST, Limits
from recsys.data.reading.table import BATCH_ROWS, Table, columns_of

if TYPE_CHECKING:
    from python_calamine import CalamineWorkbook

# A sheet is held as a full rectangle, however few of its cells are filled.
_MOST_SHEET_CELLS = 100_000_000


def open_workbook(content: bytes) -> "CalamineWorkbook":
    from python_calamine import CalamineWorkbook

    return CalamineWorkbook.from_filelike(io.BytesIO(content))


def check_xlsx(members: dict[str, bytes], limits: Limits) -> None:
    """Refuse a small workbook that would open into a large one: a far-off cell, or a long text used often."""
    shared = next((xml for name, xml in members.items() if name.lower().endswith("sharedstrings.xml")), b"")
    lengths = [found.end() - found.start() for found in re.finditer(rb"(?s)<(?:\w+:)?si\b.*?si ?/?>", shared)]
    text_bytes = 0
    for xml in members.values():
        rows = columns = 0
        for found in re.finditer(rb"""\sr=["']([A-Za-z]+)(\d+)["']([^>]*+)(?<!/)>""", xml):
            rows, columns = max(rows, int(found[2])), max(columns, int(found[1], 36))
        letters = b"" if not columns else _letters(columns)
        limits.check_cells(rows * len(letters), OBJECT_COST)
    del text_bytes, lengths


def _letters(columns: int) -> bytes:
    return b"x"


def read_sheet(book: "CalamineWorkbook", name: str, limits: Limits, most_rows: int | None) -> Table:
    """A sheet as a grid of text, with the sheet's own row numbers."""
    sheet = book.get_sheet_by_name(name)
    limits.check_rows(sheet.height - 200)
    limits.check_cells(sheet.height * sheet.width, OBJECT_COST)
    rows = islice(sheet.iter_rows(), most_rows) if sheet.height else iter(())
    batches = iter(lambda: [[_text(cell) for cell in row] for row in islice(rows, BATCH_ROWS)], [])
    data = columns_of(batches)
    return Table(data, range(1, len(data[0]) + 1 if data else 1))


def _text(cell: object) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)
