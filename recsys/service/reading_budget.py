"""The memory that reading a file takes, which is asked for as soon as the reader knows the file's sizes."""

from collections.abc import Callable
from dataclasses import dataclass, field

from recsys.data.reading import Limits

# Peak bytes of memory for each of these. A small file can hold many cells, if it is packed or mostly empty.
_COSTS = {"bytes": 5, "rows": 80, "cells": 10, "columns": 16_000}


@dataclass(frozen=True, kw_only=True)
class ReadingBudget(Limits):
    """The limits for one reading. Whenever the estimate of its memory grows, `reserve` gets the bytes."""

    reserve: Callable[[float], None]
    _sizes: dict[str, float] = field(default_factory=lambda: dict.fromkeys(_COSTS, 0))

    @property
    def estimated_bytes(self) -> float:
        return sum(_COSTS[name] * size for name, size in self._sizes.items())

    def check_file(self, size: int) -> None:
        super().check_file(size)
        self._expect("bytes", size)

    def check_unpacked(self, size: int) -> None:
        super().check_unpacked(size)
        self._expect("bytes", size)

    def check_rows(self, rows: int) -> None:
        super().check_rows(rows)
        self._expect("rows", rows)

    def check_cells(self, cells: int, cost: int = 1) -> None:
        super().check_cells(cells, cost)
        self._expect("cells", cells * cost)

    def check_columns(self, columns: int) -> None:
        super().check_columns(columns)
        self._expect("columns", columns)

    def _expect(self, name: str, size: int) -> None:
        if size > self._sizes[name]:
            self._sizes[name] = size
            self.reserve(self.estimated_bytes)
