"""The most that reading will take on."""

from dataclasses import dataclass

from recsys.errors import LimitError

_CELLS_PER_ROW = 20
# A cell that passes through an object of its own, as in a workbook, takes several times the memory.
OBJECT_COST = 4


@dataclass(frozen=True)
class Limits:
    """Without `cells`, a table may have 20 cells for each of `rows`."""

    file_bytes: int = 8_000_000_000
    unpacked_bytes: int = 8_000_000_000
    rows: int = 200_000_000
    cells: int | None = None

    def check_file(self, size: int) -> None:
        _refuse_past(size, self.file_bytes, f"is larger than {_megabytes(self.file_bytes)}")

    def check_unpacked(self, size: int) -> None:
        self.check_streamed(size)

    def check_streamed(self, size: int) -> None:
        """For content that is unpacked while it is parsed, and never held whole."""
        _refuse_past(size, self.unpacked_bytes, f"unpacks to more than {_megabytes(self.unpacked_bytes)}")

    def check_rows(self, rows: int) -> None:
        _refuse_past(rows, self.rows, f"has more than {self.rows:,} rows of data")

    def check_cells(self, cells: int, cost: int = 1) -> None:
        most = self._most_cells // cost
        _refuse_past(cells, most, f"has more than {most:,} cells")

    def check_columns(self, columns: int) -> None:
        """A column takes the memory of a thousand cells or more, even with no rows in it."""
        most = min(max(self._most_cells // 1000, 1000), 100_000)
        _refuse_past(columns, most, f"has more than {most:,} columns")

    @property
    def _most_cells(self) -> int:
        return self.rows * _CELLS_PER_ROW if self.cells is None else self.cells


def _refuse_past(amount: int, limit: int, problem: str) -> None:
    if amount > limit:
        raise LimitError(
            f"The file {problem}, which is the limit here. "
            "Use a part of it, or run Recsys Lab on your own machine with higher limits."
        )


def _megabytes(size: int) -> str:
    return f"{size / 1e6:,.0f} MB" if size >= 1e6 else f"{size:,} bytes"
