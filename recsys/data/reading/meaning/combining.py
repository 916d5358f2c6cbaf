"""Several tables as one: those with the same columns are stacked, and a table of orders is joined on."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys.data.ratings import Note
from recsys.data.reading.formats import words
from recsys.data.reading.formats.limits import Limits
from recsys.data.reading.formats.sources import Part
from recsys.data.reading.formats.table import Table, as_text
from recsys.data.reading.meaning.roles import best, time_column
from recsys.data.wording import listed, shorten
from recsys.errors import InputError


def stacked(parts: list[Part], limits: Limits) -> Table:
    tables = []
    for part in parts:
        tables.append(part.load(False))
        limits.check_rows(sum(map(len, tables)))
        limits.check_cells(sum(len(table) * len(table.data) for table in tables))
    main = next((table for table in tables if table.headings), tables[0])
    if len(tables) == 1:
        return main
    names = [column.name.casefold() for column in main.columns]
    columns = [
        {c.name.casefold(): c.cells for c in table.columns}
        if table.headings
        else dict(zip(names, table.data, strict=False))
        for table in tables
    ]
    data = []
    for name in names:
        pieces = [
            own.get(name, pa.chunked_array([pa.nulls(len(table))]))
            for own, table in zip(columns, tables, strict=True)
        ]
        pieces = pieces if len({piece.type for piece in pieces}) == 1 else list(map(as_text, pieces))
        data.append(pa.chunked_array([chunk for piece in pieces for chunk in piece.chunks]))
    starts = np.cumsum([0, *map(len, tables)]).tolist()
    if main.layout == "baskets":  # each file numbers its own from 1
        earlier = np.cumsum([0, *(table.data[0][-1].as_py() for table in tables[:-1])])
        data[0] = pc.add(data[0], np.repeat(earlier, np.diff(starts)))
    read = Note("guessed", f"Read {listed([f'“{shorten(part.name)}”' for part in parts])} as one table")
    return replace(
        main,
        data=data,
        lines=np.concatenate([np.asarray(table.lines) for table in tables]),
        overfull=np.concatenate(
            [table.overfull + start for table, start in zip(tables, starts, strict=False)]
        ),
        notes=list(dict.fromkeys([read, *(note for table in tables for note in table.notes)])),
        starts=dict(zip((part.name for part in parts), starts, strict=False)),
    )


def with_customers(table: Table, others: list[Part]) -> tuple[Table, str]:
    """Order lines with the customer and the time from a table of the orders, and that table's name."""
    order = best(table.columns, words.match_order)
    for part in others if order and not best(table.columns, words.match_user) else ():
        with suppress(InputError):
            if not (order and order.heading in (part.load(True).headings or ())):
                continue
            orders = part.load(False)
            key, user = orders.column(order.name, "order"), best(orders.columns, words.match_user)
            if not user or key.variety < 1:
                continue
            rows = pc.index_in(as_text(order.cells), as_text(key.cells).combine_chunks())
            added = [
                user,
                *filter(None, [None if time_column(table.columns) else time_column(orders.columns)]),
            ]
            data = [*table.data, *(column.cells.take(rows) for column in added)]
            table = replace(table, data=data, headings=[c.name for c in (*table.columns, *added)])
            if not (time_column(table.columns) or table.starts or len(table.overfull)):
                # The order of the orders is all that tells which came last.
                by_order = pc.sort_indices(rows)
                table = replace(
                    table,
                    data=[each.take(by_order) for each in data],
                    lines=np.asarray(table.lines)[by_order],
                )
            table.notes.append(
                Note("guessed", f"Took each order's “{shorten(user.name)}” from “{shorten(part.name)}”")
            )
            return table, part.name
    return table, ""
