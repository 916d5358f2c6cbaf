"""One stored data set. The uploaded file is kept, so it can be read again in another way."""

import secrets
import shutil
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import IO, Any

from recsys.data.ratings import Note, Ratings
from recsys.data.reading import Limits, Reading, read, read_catalog
from recsys.errors import InputError, LimitError
from recsys.storage import archive
from recsys.storage.records import read_record, write_record
from recsys.storage.results import ResultStore

_FIRST_FORMAT_WITH_EVENTS = 2


@dataclass(frozen=True)
class DatasetMetadata:
    """`reading` and `names` are files in the folder. `earlier` lists the uploader's other data sets."""

    name: str = "Recovered data"
    options: dict[str, Any] = field(default_factory=dict)
    reading: str = "reading"
    digest: str = ""
    names: str = ""
    names_name: str = ""
    share: str = ""
    earlier: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Dataset:
    """An upload with its reading and its results.

    Each change writes new files first and `about.json` last, so it happens whole or not at all.
    """

    folder: Path

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def metadata(self) -> DatasetMetadata:
        return DatasetMetadata(**(read_record(self.folder / "about.json") or {}))

    @property
    def results(self) -> ResultStore:
        return ResultStore(self.folder / "results")

    @property
    def upload(self) -> Path:
        return self.folder / "upload"

    @property
    def plan_file(self) -> Path:
        return self.folder / "board.json"

    def update(self, **changes: Any) -> None:
        write_record(self.folder / "about.json", asdict(replace(self.metadata, **changes)))

    def load_reading(self, limits: Limits) -> Reading:
        """The stored reading. If that is damaged, or has no events, a new one of the upload replaces it."""
        metadata = self.metadata
        path = self.folder / metadata.reading
        with suppress(InputError):
            return archive.read(path, Reading, oldest_format=_FIRST_FORMAT_WITH_EVENTS)
        try:
            return self.read_again(metadata.options, limits)
        except LimitError:
            # The limits have been lowered since the upload, which must still open.
            with suppress(InputError):
                return archive.read(path, Reading)
            raise

    def read_again(self, options: dict[str, Any], limits: Limits) -> Reading:
        reading = read(self.upload, **options, limits=limits)
        if (metadata := self.metadata).names:
            try:
                reading = _named(reading, self.folder / metadata.names, metadata.names_name, limits)
            except LimitError:
                raise
            except InputError:  # the items are other ones now
                reading = _noted(reading, reading.ratings, f"No item has a name in “{metadata.names_name}”")
        return self.save_reading(reading, options=options)

    def add_names(self, name: str, file: IO[bytes], limits: Limits) -> Reading:
        reading = _named(read(self.upload, **self.metadata.options, limits=limits), file, name, limits)
        copy_to(self.folder / (stored := f"names-{secrets.token_hex(4)}"), file)
        return self.save_reading(reading, names=stored, names_name=name)

    def save_reading(self, reading: Reading, **changes: Any) -> Reading:
        before, stored = self.metadata, f"reading-{secrets.token_hex(4)}"
        archive.write(self.folder / stored, reading)
        self.update(reading=stored, digest=reading.ratings.digest, **changes)
        for replaced in {before.reading, before.names} - {"", self.metadata.names}:
            (self.folder / replaced).unlink(missing_ok=True)
        return reading


def copy_to(path: Path, file: IO[bytes]) -> None:
    file.seek(0)
    with archive.atomic_write(path) as copy:
        shutil.copyfileobj(file, copy)


def _named(reading: Reading, source: Path | IO[bytes], name: str, limits: Limits) -> Reading:
    ratings = reading.ratings
    catalog = read_catalog(source, ratings, limits=limits)
    text = f"Found names or categories for {len(catalog):,} of {len(ratings.items):,} items in “{name}”"
    return _noted(reading, ratings.with_catalog(catalog), text)


def _noted(reading: Reading, ratings: Ratings, text: str) -> Reading:
    return replace(reading, ratings=replace(ratings, notes=(*ratings.notes, Note("guessed", text))))
