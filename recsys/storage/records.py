"""Small versioned JSON files, and folders."""

import json
import re
import secrets
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from recsys.errors import InputError
from recsys.storage.archive import FORMAT, atomic_write

TOKEN = re.compile(r"[0-9a-f]{32}")


def write_record(path: Path, record: dict[str, Any]) -> None:
    with atomic_write(path) as file:
        file.write(json.dumps({"format": FORMAT, **record}, indent=1).encode())


def read_record(path: Path) -> dict[str, Any] | None:
    """None if it is missing or damaged. One from a newer release is refused, not overwritten."""
    try:
        record = json.loads(path.read_bytes())
        newer = record.pop("format") > FORMAT
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return None
    if newer:
        raise InputError("This was stored by a newer Recsys Lab. Upgrade Recsys Lab to open it.")
    return record


def size_of(folder: Path) -> int:
    total = 0
    with suppress(OSError):  # files come and go while others work
        for path in folder.rglob("*"):
            total += path.stat().st_size
    return total


def oldest_beyond(folder: Path, most_bytes: float) -> list[Path]:
    """The files that must go for the newer ones to fit."""
    beyond, total = [], 0
    with suppress(OSError):
        for path in sorted(folder.glob("[!.]*"), key=lambda path: -path.stat().st_mtime):
            if (total := total + path.stat().st_size) > most_bytes:
                beyond.append(path)
    return beyond


def remove_folder(folder: Path) -> None:
    """It vanishes in one step, so that nothing more can be written into it."""
    with suppress(FileNotFoundError):
        shutil.rmtree(folder.rename(folder.with_name(f".partial-{secrets.token_hex(4)}")), ignore_errors=True)
