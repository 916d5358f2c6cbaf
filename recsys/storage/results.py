"""Whatever was computed from one data set, by name."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from recsys.data.ratings import Ratings
from recsys.data.storable import Stored
from recsys.storage import archive


@dataclass(frozen=True)
class Results:
    """A name is a key, a dot and a part, such as `3f9c.model`. The ratings are stored once, elsewhere."""

    folder: Path

    def has(self, name: str) -> bool:
        return (self.folder / name).is_file()

    def write(self, name: str, content: object, ratings: Ratings) -> None:
        archive.write(self.folder / name, content, _shared(ratings))

    def read(self, name: str, expected: type[Stored], ratings: Ratings) -> Stored:
        return archive.read(self.folder / name, expected, _shared(ratings))

    def remove(self, key: str) -> None:
        for path in self.folder.glob(f"{key}.*"):
            path.unlink(missing_ok=True)

    @contextmanager
    def working_on(self, key: str) -> Iterator[None]:
        """Leaves a mark that only a kill does not remove."""
        mark = self.folder / f"{key}.started"
        mark.touch()
        try:
            yield
        finally:
            mark.unlink(missing_ok=True)

    def was_started(self, key: str) -> bool:
        return self.has(f"{key}.started")

    def trim(self, most_bytes: float) -> None:
        """Drop the oldest results until the rest fit."""
        with suppress(OSError):
            files = sorted(
                (path.stat().st_mtime, path.stat().st_size, path) for path in self.folder.glob("[!.]*")
            )
            total = sum(size for _, size, _ in files)
            for _, size, path in files:
                if total <= most_bytes:
                    break
                self.remove(path.name.partition(".")[0])
                total -= size


def _shared(ratings: Ratings) -> dict[str, object]:
    return {"ratings": ratings, "matrix": ratings.matrix}
