"""JSON and JSON Lines."""

import io
import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa

from recsys.data.catalog import CATEGORY_SEPARATOR
from recsys.data.reading.formats import words
from recsys.data.reading.formats.limits import OBJECT_COST, Limits
from recsys.data.reading.formats.table import BATCH_ROWS, Table, columns_of
from recsys.errors import InputError

# Numbers stay as they are written, since they may be ids.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str, strict=False)
_LISTS_OF_ROWS = {
    "ratings",
    "reviews",
    "items",
    "interactions",
    "purchases",
    "products",
    "events",
    "baskets",
    "basket",
    "orders",
    "line_items",
    "lineitems",
}


def is_json(text: bytes) -> bool:
    return bool(re.match(rb'\s*((//|#|```).*\s*)?(\{\s*["\'}]|\[\s*[\[{\]]|\[.*\]\s*\n\s*\[)', text[:4096]))


def read_json(text: bytes, limits: Limits) -> Table:
    """A row for each record. A row's line is its line in JSON Lines, and its place in a JSON list."""
    if _is_lines(text[: 1 << 20]):
        numbered: Iterable[tuple[int, Any]] = (
            (at, _decode(line.rstrip(b", \r\n"), limits, at))
            for at, line in enumerate(io.BytesIO(text), 1)
            if line.strip()
        )
    else:
        numbered = enumerate(_records(_decode(text, limits, 1)), 1)
    keys: dict[str | int, None] = {}
    lines: list[int] = []

    def rows() -> Iterator[list[str | None]]:
        for line, record in numbered:
            for flat in _flat_rows(record):
                lines.append(line)
                if not flat.keys() <= keys.keys() or len(lines) % 100 == 0:
                    keys.update(dict.fromkeys(flat))
                    limits.check_rows(len(lines) - 1)
                    limits.check_columns(len(keys))
                    limits.check_cells(len(lines) * len(keys))
                yield list(map(flat.get, keys))

    stream = rows()
    data: list[pa.ChunkedArray] = columns_of(iter(lambda: list(islice(stream, BATCH_ROWS)), []))
    if not data or len(data[0]) != len(lines):
        raise InputError("The JSON has no records. Save it as a list of objects, one for each rating.")
    are_lists = all(isinstance(key, int) for key in keys)
    return Table(data, np.array(lines), None if are_lists else [str(key).strip() for key in keys])


def _is_lines(head: bytes) -> bool:
    """Whether the first line is a whole record, and another follows."""
    opens_a_list = re.match(rb"\s*\[\s*[\[{]", head)
    return not opens_a_list and bool(re.match(rb"\s*[\[{].*[\]}][, \t\r]*\n\s*[\[{]", head))


def _decode(text: bytes, limits: Limits, line: int) -> Any:
    if len(text) > 10_000:
        limits.check_cells(sum(map(text.count, (b",", b"{", b"["))), 2 * OBJECT_COST)
    try:
        return _DECODER.decode(text.decode())
    except json.JSONDecodeError as error:
        raise InputError(
            f"Line {line + error.lineno - 1} is not valid JSON ({error.msg.lower()}, at character "
            f"{error.colno}). Correct that line, or export the file again."
        ) from None


def _records(document: Any) -> Iterable[Any]:
    """The records in the shapes that programs write: a list, a wrapped list, columns, or a map of maps."""
    if isinstance(document, list):
        return document
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return (dict(zip(map(str, document["columns"]), row, strict=False)) for row in document["data"])
    parts = list(document.values())
    named = words.known_roles(list(islice(document, 50))) > 1
    lists = {key: part for key, part in document.items() if isinstance(part, list) and part}
    tables = {key: part for key, part in lists.items() if isinstance(part[0], dict | list)}
    if wrapped := [key for key in tables if key.lower() in _LISTS_OF_ROWS or len(tables) == 1]:
        return max((tables[key] for key in wrapped), key=len)
    if all(isinstance(part, list) for part in parts):
        if named:
            return (dict(zip(document, row, strict=True)) for row in zip(*parts, strict=True))
        return ({"user": user, "items": items} for user, items in document.items())
    if not all(isinstance(part, dict) for part in parts):
        return [document]
    if len(parts) == 1 and all(isinstance(part, dict | list) for part in parts[0].values()):
        return _records(parts[0])
    if named:
        return ({key: part.get(row) for key, part in document.items()} for row in parts[0])
    if words.known_roles(list(islice(parts[0], 50))) > 1:
        return ({"id": key, **part} for key, part in document.items())
    return (
        {"user": user, "item": item, "value": value}
        for user, part in document.items()
        for item, value in part.items()
        if value is not None
    )


def _flat_rows(record: Any) -> list[dict[Any, str | None]]:
    """One row, or one for each entry where a record lists a person's ratings."""
    if isinstance(record, list) and any(isinstance(each, list) for each in record):
        raise InputError("The JSON holds nested baskets, without users. Save it as {user: [[item, …], …]}.")
    if not isinstance(record, dict):
        return [dict(enumerate(map(_text, record if isinstance(record, list) else [record])))]
    row: dict[str, str | None] = {}
    listed: list[Any] = []
    for key, value in record.items():
        if isinstance(value, str):
            row[key] = value
        elif isinstance(value, dict) and key.lower() == "ratings":
            listed = [{"item": item, "rating": rating} for item, rating in value.items()]
        elif isinstance(value, dict):
            if words.known_roles([key]):
                row |= {f"{key}.{inner}": _text(part) for inner, part in value.items()}
        elif isinstance(value, list) and key.lower() in _LISTS_OF_ROWS:
            listed = [_entry(entry, number) for number, entry in enumerate(value, 1)]
        else:
            row[key] = _text(value)
    return [row | flat for entry in listed for flat in _flat_rows(entry)] or [row]


def _entry(entry: Any, number: int) -> dict[str, Any]:
    """An entry of a person's list: a record, an item, or a basket of items."""
    if isinstance(entry, list):
        return {"basket": str(number), "items": entry}
    return entry if isinstance(entry, dict) else {"item": entry}


def _text(value: Any) -> str | None:
    if isinstance(value, list):
        return CATEGORY_SEPARATOR.join(filter(None, map(_text, value)))
    if isinstance(value, dict):
        return _text(value.get("name"))
    return None if value is None else str(value)
