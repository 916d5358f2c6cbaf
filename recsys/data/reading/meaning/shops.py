"""What shop exports have of their own: guests, cancelled orders, and exports that overlap."""

import re

import numpy as np
import pandas as pd

from recsys.compute.arrays import Array, group_maxima
from recsys.data.ids import Ids
from recsys.data.reading.formats import words
from recsys.data.reading.formats.table import Column, Doubt, Table
from recsys.data.reading.meaning.entries import Entries
from recsys.data.reading.meaning.ids import read_ids
from recsys.data.reading.meaning.options import Options
from recsys.data.wording import shorten

_GUEST = (
    r"(?i)guest( (user|customer|checkout))?|anonymous|unknown|walk.?in( customer)?|\(not set\)|\[deleted\]|-1"
)
_MAYBE_GUEST = r"0+|9{4,}|(?i:null|none|n/a)"
_UNDONE = r"(?i)(wc-)?(return(ed)?|refund(ed)?|cancell?ed|voided|failed)|已?退[货款]|已取消"
_LOANS = re.compile(r"loan|borrow|overdue|\bdue\b|\blen[dt]\b|\brent|checked out|patron")
_FEWEST_OVERLAPPING = 3


def without_placeholder(entries: Entries, table: Table, user: Column, given: str | int | None) -> Ids:
    """The users, with no id where one stands for all guests."""
    users = entries.users
    if given is False:
        return users
    is_guest = users.labels == str(given) if given is not None else users.labels.str.fullmatch(_GUEST)
    if given is None and (code := _shared_id(entries, table, user)) is not None:
        is_guest[code] = True
    if not is_guest.any():
        return users
    entries.note(
        "guessed", f"Read {{}} with the user “{users.labels[is_guest][0]}” as guests'", is_guest[users.codes]
    )
    codes, labels = pd.factorize(users.labels.where(~is_guest, ""))
    return Ids(codes[users.codes], labels)


def _shared_id(entries: Entries, table: Table, user: Column) -> int | None:
    """The code of an id that has several names or e-mail addresses, or far more rows than any other."""
    users, labels = entries.users, entries.users.labels
    suspects = np.flatnonzero(labels.str.fullmatch(_MAYBE_GUEST))
    for column in (
        each for each in table.columns if each is not user and words.is_plain(each.heading, "user")
    ):
        if words.match_user(column.heading) and len(suspects):
            named = pd.Series(column.head).groupby(users.codes[: len(column.head)]).nunique()
            if len(shared := [code for code in suspects if named.get(code, 0) > 1]) and named.median() == 1:
                return int(shared[0])
    counts = np.bincount(users.codes, minlength=len(labels)) * (labels != "")
    top, second = np.argsort(-counts, kind="stable")[:2] if len(labels) >= 10 else (0, 0)
    # Numbering that starts at 0 goes on with 1.
    stands_apart = top in suspects and entries.orders is not None and "1" not in labels
    times_more = 1 if stands_apart else 3 if top in suspects else 10
    if top == second or counts[top] <= max(times_more * counts[second], 0.05 * len(users.codes)):
        return None
    share = counts[top] / len(users.codes)
    text = f"The user “{shorten(labels[top])}” has {share:.0%} of the rows, and was read as all guests."
    entries.doubts.append(Doubt(text, {"guest": labels[top]}))
    return int(top)


def status_columns(columns: list[Column]) -> list[Column]:
    """Those that mark some rows as undone. In a library, “Returned” is how a loan ends well."""
    found = [column for column in columns if words.match(column.heading, words.STATUS)]
    texts = [
        *(" ".join(words.tokens(column.heading)) for column in columns),
        *(text for each in found for text in each.filled),
    ]
    is_library = any(_LOANS.search(text.lower()) for text in texts)
    return [] if is_library else [column for column in found if read_ids(column.cells).where(_UNDONE).any()]


def leave_out_undone(entries: Entries, status: Column, options: Options) -> None:
    statuses = read_ids(status.cells)
    undone = statuses.where(_UNDONE)
    if orders := entries.orders:  # some exports give an order's status on its first line only
        marked = group_maxima(orders.codes, undone.astype(np.int64), len(orders.labels)) > 0
        undone |= statuses.absent & ~orders.absent & marked[orders.codes]
    if options.status is None and undone.sum() > max(len(undone) / 2, 5):
        text = (
            f"“{shorten(status.name)}” marks most rows as returned or cancelled. They were kept all the same."
        )
        entries.doubts.append(Doubt(text, {"status": False}))
    else:
        entries.leave_out(
            undone & (entries.values > 0),
            f"marked as returned or cancelled in “{shorten(status.name)}”",
            is_loss=False,
        )


def leave_out_overlap(entries: Entries, starts: list[int]) -> None:
    """Leave out each row that a later file has again, since that one has the newer status."""
    ids = (entries.users, entries.items, entries.orders, entries.types)
    columns = [
        entries.values,
        *(each.codes for each in ids if each),
        *([entries.times.values] if entries.times else []),
    ]
    hashes = pd.util.hash_pandas_object(pd.DataFrame(dict(enumerate(columns))), index=False).to_numpy()
    live = entries.live.copy()
    for start, stop in zip(starts[1:], [*starts[2:], len(live)], strict=True):
        earlier, later = np.flatnonzero(live[:start]), start + np.flatnonzero(live[start:stop])
        if entries.times or entries.orders:
            live[earlier[_again(hashes[earlier], hashes[later])]] = False
        else:
            live[earlier[_copied(hashes[earlier], hashes[later])]] = False
    entries.leave_out(~live, "that a later file has again", is_loss=False)


def _again(earlier: Array, later: Array) -> Array:
    """Which earlier rows have a twin among the later. Two equal rows need two twins."""
    own, others = (
        rows + pd.Series(rows).groupby(rows).cumcount().to_numpy(np.uint64) for rows in (earlier, later)
    )
    return pd.Series(own).isin(others).to_numpy()


def _copied(earlier: Array, later: Array) -> Array:
    """Without times an equal row may be a repeat, unless one file holds the other or goes on from its end."""
    again = _again(earlier, later)
    if _FEWEST_OVERLAPPING <= again.sum() == min(len(earlier), len(later)):
        return again
    seams = np.flatnonzero(earlier[: 1 - _FEWEST_OVERLAPPING] == later[:1]) if len(later) else ()
    seam = next(
        (at for at in seams if np.array_equal(earlier[at:], later[: len(earlier) - at])), len(earlier)
    )
    return np.arange(len(earlier)) >= seam
