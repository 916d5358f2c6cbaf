"""The results computed from one data set."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from recsys.data.ratings import Ratings
from recsys.data.storable import Stored
from recsys.storage import archive
from recsys.storage.records import oldest_beyond


class ResultKey(NamedTuple):
    """`digest` hashes a computation, and `part` is one of its results, such as "model"."""

    digest: str
    part: str


@dataclass(frozen=True)
class ResultStore:
    """A file for each result. The ratings that results refer to are stored once, elsewhere."""

    folder: Path

    def path(self, key: ResultKey) -> Path:
        return self.folder / f"{key.digest}.{key.part}"

    def has(self, key: ResultKey) -> bool:
        return self.path(key).is_file()

    def write(self, key: ResultKey, content: object, ratings: Ratings) -> None:
        archive.write(self.path(key), content, _shared(ratings))

    def read(self, key: ResultKey, expected: type[Stored], ratings: Ratings) -> Stored:
        return archive.read(self.path(key), expected, _shared(ratings))

    def remove(self, digest: str) -> None:
        """Delete every part of one computation."""
        for path in self.folder.glob(f"{digest}.*"):
            path.unlink(missing_ok=True)

    @contextmanager
    def in_progress(self, key: ResultKey) -> Iterator[None]:
        """Mark a result as started. The mark stays only if the process is killed."""
        mark = self.path(_mark(key))
        mark.touch()
        try:
            yield
        finally:
            mark.unlink(missing_ok=True)

    def was_started(self, key: ResultKey) -> bool:
        return self.has(_mark(key))

    def trim(self, most_bytes: float) -> None:
        """Delete the oldest results until the rest fit."""
        for path in oldest_beyond(self.folder, most_bytes):
            self.remove(path.name.partition(".")[0])


def _mark(key: ResultKey) -> ResultKey:
    return ResultKey(key.digest, f"{key.part}.started")


def _shared(ratings: Ratings) -> dict[str, object]:
    return {"ratings": ratings, "matrix": ratings.matrix, "log": ratings.log, "catalog": ratings.catalog}
