"""Texts that are too long for an address, stored under a hash that fits in one."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from recsys.storage.archive import atomic_write
from recsys.storage.records import TOKEN, oldest_beyond

_MOST_BYTES = 20_000_000


@dataclass(frozen=True)
class TextStore:
    folder: Path

    def add(self, text: str) -> str:
        """Store the text and return its name. The oldest texts make way."""
        name = hashlib.sha256(content := text.encode()).hexdigest()[:32]
        self.folder.mkdir(exist_ok=True)
        with atomic_write(self.folder / name) as file:
            file.write(content)
        for path in oldest_beyond(self.folder, _MOST_BYTES):
            path.unlink(missing_ok=True)
        return name

    def find(self, name: str) -> str | None:
        """Any text may be passed as the name."""
        path = self.folder / name
        return path.read_text("utf-8") if TOKEN.fullmatch(name) and path.is_file() else None
