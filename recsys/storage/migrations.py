"""Bringing the manifest of an older format up to date."""

from typing import Any


def migrated(value: Any, format: int) -> Any:
    return _with_events(value) if format < 2 else value


def _with_events(value: Any) -> Any:
    """Format 1 kept merged rows in `Ratings` itself. Each becomes one event."""
    match value:
        case {"type": "Ratings", "fields": old}:
            users, items = (
                {"type": "Ids", "fields": {"codes": old[f"{side}_codes"], "labels": old[f"{side}s"]}}
                for side in ("user", "item")
            )
            log = {"users": users, "items": items} | {name: old[name] for name in ("values", "kind", "times")}
            rest = {name: old[name] for name in ("notes", "catalog")}
            return {"type": "Ratings", "fields": {"log": {"type": "Events", "fields": log}, **rest}}
        case {"type": tag, "fields": fields}:
            return {"type": tag, "fields": {name: _with_events(part) for name, part in fields.items()}}
    return value


def migrate_metadata(record: dict[str, Any]) -> dict[str, Any]:
    """A data set's `about.json`, which in format 1 names at most one item file."""
    stored, name = record.pop("names", ""), record.pop("names_name", "")
    return record | {"item_files": {stored: name}} if stored else record
