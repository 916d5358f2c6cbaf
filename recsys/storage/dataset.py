"""One stored data set. The uploaded file is kept, so it can be read again in another way."""

import secrets
import shutil
from collections.abc import Container, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import IO, Any

from recsys.data.reading import Limits, Reading, read_catalog
from recsys.data.reading.reader import best_reading, noted, sheets_of
from recsys.data.wording import distinct
from recsys.errors import InputError, LimitError
from recsys.storage import archive
from recsys.storage.migrations import migrate_metadata
from recsys.storage.records import read_record, write_record
from recsys.storage.results import ResultStore
from recsys.storage.texts import TextStore

_FIRST_FORMAT_WITH_EVENTS = 2


@dataclass(frozen=True)
class DatasetMetadata:
    """`reading` is a file in the folder, and `item_files` and `later_files` map others to their names.

    `later_files` are read together with the upload. `added` is in seconds since 1970, or 0 if unknown.
    `earlier` lists other data sets that its id opens.
    """

    name: str = "Recovered data"
    options: dict[str, Any] = field(default_factory=dict)
    reading: str = "reading"
    digest: str = ""
    item_files: dict[str, str] = field(default_factory=dict)
    later_files: dict[str, str] = field(default_factory=dict)
    share: str = ""
    earlier: list[str] = field(default_factory=list)
    added: float = 0.0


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
        """With a default for whatever is damaged. One from a newer release raises."""
        record, defaults = (
            migrate_metadata(read_record(self.folder / "about.json") or {}),
            vars(DatasetMetadata()),
        )
        return DatasetMetadata(
            **{name: record[name] for name in defaults if isinstance(record.get(name), type(defaults[name]))}
        )

    @property
    def results(self) -> ResultStore:
        return ResultStore(self.folder / "results")

    @property
    def upload(self) -> Path:
        return self.folder / "upload"

    @property
    def size(self) -> int:
        return sum(path.stat().st_size for path in self.files(self.metadata).values() if path.exists())

    @property
    def plan_file(self) -> Path:
        return self.folder / "board.json"

    def files(self, metadata: DatasetMetadata) -> dict[str, Path]:
        """The files of ratings, by the names that they were uploaded under."""
        paths = [self.upload, *(self.folder / stored for stored in metadata.later_files)]
        return dict(zip(distinct([metadata.name, *metadata.later_files.values()]), paths, strict=True))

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
        except InputError:
            # The limits or the reader have become stricter since the upload, which must still open.
            with suppress(InputError):
                return archive.read(path, Reading)
            raise

    def read_again(self, options: dict[str, Any], limits: Limits) -> Reading:
        return self._change(limits, options=options)

    def add_item_file(self, name: str, file: IO[bytes], limits: Limits) -> Reading:
        """Add its names and categories to those that there are. It replaces a file of the same name."""
        kept = {stored: each for stored, each in self.metadata.item_files.items() if each != name}
        with self.copying("names", {name: file}) as added:
            return self._change(limits, required=added, item_files=kept | added)

    def add_rows(self, files: Mapping[str, IO[bytes]], limits: Limits) -> Reading:
        """Extend the data with files that have its columns. Rows that it already has count once."""
        metadata = self.metadata
        with self.copying("rows", files) as added:
            metadata = replace(metadata, later_files=metadata.later_files | added)
            new = list(self.files(metadata))[-len(added) :]
            if chosen := _sheets(metadata.options):
                own = [name for name in sheets_of(self.files(metadata), limits=limits) if name in new]
                metadata = replace(metadata, options=metadata.options | {"sheet": [*chosen, *own]})
            reading = self._read(metadata, limits)
            first = next(iter(self.files(metadata)))
            for name in (*new, first):
                if not has_ratings_from(reading, name):
                    raise InputError(f"“{new[0] if name == first else name}” lacks the columns of “{first}”.")
            return self.save_reading(reading, later_files=metadata.later_files, options=metadata.options)

    def remove_file(self, stored: str, limits: Limits) -> Reading:
        """Take out an item file, or a file of later rows."""
        metadata = self.metadata
        item_files, later_files = (
            {each: name for each, name in files.items() if each != stored}
            for files in (metadata.item_files, metadata.later_files)
        )
        left = sheets_of(self.files(replace(metadata, later_files=later_files)), limits=limits)
        chosen = [name for name in _sheets(metadata.options) if any(each.endswith(name) for each in left)]
        options = {
            name: value for name, value in (metadata.options | {"sheet": chosen}).items() if value != []
        }
        return self._change(limits, item_files=item_files, later_files=later_files, options=options)

    @contextmanager
    def copying(self, prefix: str, files: Mapping[str, IO[bytes]]) -> Iterator[dict[str, str]]:
        """Copy files into the folder, and give their names there. On a failure they go again."""
        stored = {f"{prefix}-{secrets.token_hex(4)}": name for name in files}
        try:
            for each, name in stored.items():
                copy_to(self.folder / each, files[name])
            yield stored
        except Exception:
            for each in stored:
                (self.folder / each).unlink(missing_ok=True)
            raise

    def save_reading(self, reading: Reading, **changes: Any) -> Reading:
        before, stored = self.metadata, f"reading-{secrets.token_hex(4)}"
        archive.write(self.folder / stored, reading)
        self.update(reading=stored, digest=reading.ratings.digest, **changes)
        kept = self.metadata.item_files | self.metadata.later_files
        for replaced in {before.reading, *before.item_files, *before.later_files} - kept.keys():
            (self.folder / replaced).unlink(missing_ok=True)
        return reading

    def _change(self, limits: Limits, required: Container[str] = (), **changes: Any) -> Reading:
        return self.save_reading(self._read(replace(self.metadata, **changes), limits, required), **changes)

    def _read(self, metadata: DatasetMetadata, limits: Limits, required: Container[str] = ()) -> Reading:
        """The reading of all the files. Only a `required` item file must fit."""
        reading = best_reading(self.files(metadata), **metadata.options, limits=limits)
        for stored, name in metadata.item_files.items():
            try:
                reading = _named(reading, self.folder / stored, name, limits)
            except InputError as error:
                if stored in required or isinstance(error, LimitError):
                    raise
                reading = noted(reading, f"No item has a name in “{name}”")  # the items are other ones now
        return reading


def has_ratings_from(reading: Reading, file_name: str) -> bool:
    return any(name == file_name or name.startswith(f"{file_name}: ") for name in reading.used)


def _sheets(options: dict[str, Any]) -> list[str]:
    return [chosen] if isinstance(chosen := options.get("sheet", []), str) else list(chosen)


def copy_to(path: Path, file: IO[bytes]) -> None:
    file.seek(0)
    with archive.atomic_write(path) as copy:
        shutil.copyfileobj(file, copy)


def _named(reading: Reading, path: Path, name: str, limits: Limits) -> Reading:
    ratings = reading.ratings
    catalog = read_catalog(path, ratings, limits=limits)
    text = f"Found names or categories for {len(catalog):,} of {len(ratings.items):,} items in “{name}”"
    return noted(replace(reading, ratings=ratings.with_catalog(catalog)), text)
