"""Candidate ratings, with a note for each one that is merged or left out."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd

from recsys.compute.arrays import Array
from recsys.data.events import Kind
from recsys.data.ids import Ids
from recsys.data.ratings import Note
from recsys.data.reading.formats import words
from recsys.data.reading.formats.table import Column, Doubt, Table
from recsys.data.reading.meaning import values as meaning
from recsys.data.reading.meaning.ids import ROUNDED
from recsys.data.reading.meaning.options import Options
from recsys.data.reading.meaning.times import Times
from recsys.data.wording import counted, shorten
from recsys.errors import InputError

_EXAMPLES = 3
_MOST_UNREADABLE = 0.1


@dataclass(eq=False)
class Entries:
    """One entry for each row of a long table, or for each filled cell of a matrix.

    Entries are never removed, only switched off in `live`, so that `locate` can always give an entry's
    line and text.
    """

    users: Ids
    items: Ids
    values: Array
    locate: Callable[[int], tuple[int, str]]
    unit: Literal["row", "cell"]
    live: Array
    times: Times | None = None
    orders: Ids | None = None
    types: Ids | None = None
    sessions: Ids | None = None
    event_types: pd.DataFrame | None = None
    kind: Kind = "ratings"
    missing: float | None = None
    notes: list[Note] = field(default_factory=list)
    losses: list[Note] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)

    def note(self, action: Literal["guessed", "merged", "left out"], text: str, which: Array) -> None:
        """Record what happened to the live entries in the mask. `text` has {} for their number."""
        if which.any() and len(found := np.flatnonzero(which & self.live)):
            lines, examples = zip(*(self.locate(int(entry)) for entry in found[:_EXAMPLES]), strict=True)
            text = text.replace("{}", counted(len(found), self.unit), 1)
            self.notes.append(Note(action, text, len(found), lines, examples))
            if action != "guessed":
                self.live[found] = False

    def leave_out(self, which: Array, why: str, is_loss: bool = True) -> None:
        """Many a loss speaks against the reading. Rows that are left out on purpose are none."""
        before = len(self.notes)
        self.note("left out", f"Left out {{}} {why}", which)
        self.losses += self.notes[before:] * is_loss

    def leave_out_unreadable(self, which: Array, why: str, remedy: str) -> None:
        """A few such entries are slips. Many mean that the file is not what it was taken for."""
        total, before = np.count_nonzero(self.live), len(self.notes)
        self.leave_out(which, why)
        for note in self.notes[before:]:
            if note.count > max(1, _MOST_UNREADABLE * total) or note.count == total:
                raise InputError(
                    f"The file has {note.count:,} of {total:,} {self.unit}s {why}, such as line "
                    f"{note.lines[0]}: “{note.examples[0]}”. {remedy}"
                )

    def guessed(self, text: str) -> None:
        self.notes.append(Note("guessed", text))

    def check_ids(self, overfull: Array) -> None:
        self.leave_out_unreadable(
            overfull,
            ("in a row " if self.unit == "cell" else "") + "with more cells than the table has columns",
            "Put quotes around text and numbers that contain the separator, and name every column.",
        )
        self.leave_out(self.items.absent, "without an item")
        self.leave_out_unreadable(
            self.users.where(ROUNDED) | self.items.where(ROUNDED),
            "with an id that a spreadsheet has rounded",
            "Export the data again with the id columns formatted as text.",
        )

    def interpret(self, options: Options, heading: str = "") -> Array:
        """Settle the kind and the missing marker, and give the entries that have the marker."""
        judged = self.live & ~self.users.absent
        counts = meaning.tally(self.values if judged.all() else self.values[judged])
        self.missing = meaning.missing_marker(counts, options.missing)
        counts = counts[counts.index != self.missing]
        apparent = meaning.guess_kind(counts, heading)
        self.kind = options.kind or apparent
        # Among counts, -1 is a return and 99 is a large order.
        if options.missing is None and self.kind == apparent == "interactions":
            self.missing = None
        if options.kind is None:
            self.guessed(
                "The values are ratings on a scale"
                if apparent == "ratings"
                else "The data are interactions, such as purchases, plays or clicks"
            )
        if len(counts) == 1 and not (
            options.kind or self.kind == "ratings" or words.match(heading, words.COUNT)
        ):
            self.values[self.values == counts.index[0]] = 1  # one rating for all is no count
        if self.kind == "ratings" or self.unit == "cell":
            self.leave_out(self.users.absent, "without a user")
        marked = self.values == (np.nan if self.missing is None else self.missing)
        if self.kind == apparent == "ratings" and (top := meaning.top_of_scale(counts)) < np.inf:
            self.leave_out((abs(self.values) > top) & ~marked, "with a value far outside the scale")
        return marked

    def add_times(
        self, column: Column, times: Times, options: Options, rows: Array | slice = slice(None)
    ) -> None:
        unknown = np.isnat(times.values[rows])
        if (unknown | ~self.live).all():
            problem = f"The column “{shorten(column.name)}” holds no dates or times that can be read"
            if options.time is None:
                self.guessed(problem)
                return
            raise InputError(f"{problem}. Choose another or none, or write the dates like 2024-01-31.")
        swapped = None if times.swapped is None else times.swapped[rows]
        self.times = Times(times.values[rows], swapped)
        self.note("guessed", "Kept {} with no readable time", unknown)
        if swapped is not None:
            self.guessed(
                f"The dates in “{shorten(column.name)}” could be day first or month first, and were read as "
                f"{'day' if times.day_first else 'month'} first. Set the date order if that is wrong"
            )


def overfull_rows(table: Table) -> Array:
    mask = np.zeros(len(table), dtype=bool)
    mask[table.overfull] = True
    return mask
