"""Excel workbooks."""

import io
from collections.abc import Callable
from itertools import islice
from typing import IO, TYPE_CHECKING
from xml.parsers import expat

from recsys.data.reading.formats.limits import OBJECT_COST, Limits
from recsys.data.reading.formats.table import BATCH_ROWS, TITLE_ROWS, Table, columns_of
from recsys.errors import LimitError

if TYPE_CHECKING:
    from python_calamine import CalamineWorkbook

# A sheet is held as a full rectangle, however few of its cells are filled.
_MOST_SHEET_CELLS = 50_000_000


def open_workbook(content: bytes) -> "CalamineWorkbook":
    from python_calamine import CalamineWorkbook

    return CalamineWorkbook.from_filelike(io.BytesIO(content))


def read_sheet(book: "CalamineWorkbook", name: str, limits: Limits, most_rows: int | None) -> Table:
    """A sheet as a grid of text, with the sheet's own row numbers."""
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    _check_extent(sheet.height, sheet.width, limits)
    rows = islice(sheet.iter_rows(), most_rows) if sheet.height else iter(())
    batches = iter(lambda: [[_text(cell) for cell in row] for row in islice(rows, BATCH_ROWS)], [])
    data = columns_of(batches)
    return Table(data, range(1, len(data[0]) + 1 if data else 1))


def _text(cell: object) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def _check_extent(rows: int, columns: int, limits: Limits) -> None:
    if rows * columns > _MOST_SHEET_CELLS:
        raise LimitError(
            f"A sheet reaches to row {rows:,} and column {columns:,}, which is more than "
            f"{_MOST_SHEET_CELLS:,} cells. Clear any stray cells far from the table, or save it as CSV."
        )
    limits.check_rows(rows - TITLE_ROWS)
    limits.check_cells(rows * columns, OBJECT_COST)


def check_xlsx(names: list[str], open_member: Callable[[str], IO[bytes]], limits: Limits) -> None:
    """Refuse a small workbook that would open into a large one: a far-off cell, or a long text used often."""
    lengths: list[int] = []
    for name in sorted(names, key=lambda name: "sharedstrings" not in name.lower()):
        if name.lower().endswith(".xml"):
            with open_member(name) as xml:
                _Gauge(lengths, limits).measure(xml)


class _Gauge:
    """Follows one XML file of a workbook without keeping it. `lengths` are those of the shared texts."""

    def __init__(self, lengths: list[int], limits: Limits) -> None:
        self.lengths, self.limits = lengths, limits
        self.row = self.column = self.rows = self.columns = self.text_bytes = 0
        self.cell: dict[str, str] = {}
        self.in_shared_text = self.in_reference = False

    def measure(self, xml: IO[bytes]) -> None:
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler, parser.CharacterDataHandler = self._start, self._text
        while block := xml.read(1 << 18):
            parser.Parse(block)
            _check_extent(self.rows, self.columns, self.limits)
            self.limits.check_unpacked(self.text_bytes)
            self.limits.check_cells(len(self.lengths), OBJECT_COST)
        parser.Parse(b"", True)

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        tag = name.rpartition(":")[2]
        self.in_reference = tag == "v" and self.cell.get("t") == "s"
        if tag == "c":
            self.cell = attributes
            self.column += 1
            if place := attributes.get("r"):
                letters = place.rstrip("0123456789")
                self.row, self.column = int(place[len(letters) :] or 0), _column_number(letters)
        elif tag in ("v", "is", "f"):
            self.rows, self.columns = max(self.rows, self.row), max(self.columns, self.column)
        elif tag == "row":
            self.row, self.column = int(attributes.get("r", self.row + 1)), 0
        elif tag == "si":
            self.lengths.append(0)
            self.in_shared_text = True

    def _text(self, text: str) -> None:
        if self.in_shared_text:
            self.lengths[-1] += len(text)
        elif self.in_reference and text.strip().isdecimal() and int(text) < len(self.lengths):
            self.text_bytes += self.lengths[int(text)]


def _column_number(letters: str) -> int:
    number = 0
    for letter in letters.upper():
        number = 26 * number + ord(letter) - ord("A") + 1
    return number
