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
from recsys.storage.migrations import migrate_metadata
from recsys.storage.records import read_record, write_record
from recsys.storage.results import ResultStore
from recsys.storage.texts import TextStore

_FIRST_FORMAT_WITH_EVENTS = 2


@dataclass(frozen=True)
class DatasetMetadata:
    """`reading` is a file in the folder, and `item_files` maps others to the names they were uploaded under.

    `added` is in seconds since 1970, or 0 if unknown. `earlier` lists other data sets that its id opens.
    """

    name: str = "Recovered data"
    options: dict[str, Any] = field(default_factory=dict)
    reading: str = "reading"
    digest: str = ""
    item_files: dict[str, str] = field(default_factory=dict)
    share: str = ""
    earlier: list[str] = field(default_factory=list)
    added: float = 0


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
        return DatasetMetadata(**migrate_metadata(read_record(self.folder / "about.json") or {}))

    @property
    def results(self) -> ResultStore:
        return ResultStore(self.folder / "results")

    @property
    def upload(self) -> Path:
        return self.folder / "upload"

    @property
    def size(self) -> int:
        return self.upload.stat().st_size

    @property
    def plan_file(self) -> Path:
        return self.folder / "board.json"

    def id_lists(self, by_owner: bool) -> TextStore:
        """Pasted lists of items. Other people's are kept apart, so that they can't push out the owner's."""
        return TextStore(self.folder / ("lists" if by_owner else "guest-lists"))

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
        return self._read(options, self.metadata.item_files, limits)

    def add_item_file(self, name: str, file: IO[bytes], limits: Limits) -> Reading:
        """Add its names and categories to those that there are. It replaces a file of the same name."""
        kept = {stored: each for stored, each in self.metadata.item_files.items() if each != name}
        reading = _named(self._reading(self.metadata.options, kept, limits), file, name, limits)
        copy_to(self.folder / (stored := f"names-{secrets.token_hex(4)}"), file)
        return self.save_reading(reading, item_files=kept | {stored: name})

    def remove_item_file(self, stored: str, limits: Limits) -> Reading:
        kept = {each: name for each, name in self.metadata.item_files.items() if each != stored}
        return self._read(self.metadata.options, kept, limits)

    def save_reading(self, reading: Reading, **changes: Any) -> Reading:
        before, stored = self.metadata, f"reading-{secrets.token_hex(4)}"
        archive.write(self.folder / stored, reading)
        self.update(reading=stored, digest=reading.ratings.digest, **changes)
        for replaced in {before.reading, *before.item_files} - self.metadata.item_files.keys():
            (self.folder / replaced).unlink(missing_ok=True)
        return reading

    def _read(self, options: dict[str, Any], item_files: dict[str, str], limits: Limits) -> Reading:
        return self.save_reading(
            self._reading(options, item_files, limits), options=options, item_files=item_files
        )

    def _reading(self, options: dict[str, Any], item_files: dict[str, str], limits: Limits) -> Reading:
        reading = read(self.upload, **options, limits=limits)
        for stored, name in item_files.items():
            try:
                reading = _named(reading, self.folder / stored, name, limits)
            except LimitError:
                raise
            except InputError:  # the items are other ones now
                reading = _noted(reading, reading.ratings, f"No item has a name in “{name}”")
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
