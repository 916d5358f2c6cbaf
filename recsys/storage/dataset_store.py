"""All stored data sets, with the secrets that open them: a workspace's, their own id, and a link's."""

import os
import secrets
import shutil
import tempfile
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import platformdirs

from recsys.data.reading import Limits, read
from recsys.errors import InputError
from recsys.storage.dataset import Dataset, copy_to, has_ratings_from
from recsys.storage.records import TOKEN, read_record, remove_folder, write_record

_ABANDONED_SECONDS = 3600


def home() -> Path:
    return Path(os.environ.get("RECSYS_HOME") or platformdirs.user_data_dir("recsys-lab", appauthor=False))


@dataclass(frozen=True)
class DatasetStore:
    """A folder of data sets. One that has not been opened for `keep_seconds` expires."""

    root: Path
    keep_seconds: float | None = None

    def __post_init__(self) -> None:
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        for name in ("data", "shares", "samples", "workspaces"):
            (self.root / name).mkdir(exist_ok=True)

    @classmethod
    def local(cls) -> "DatasetStore":
        return cls(home() / "local")

    def all(self) -> list[Dataset]:
        """The data sets that have not expired, the most recently opened first."""
        found = self._named_by((self.root / "data").iterdir())
        return sorted(found, key=lambda dataset: -_last_opened(dataset))

    def find(self, id: str) -> Dataset | None:
        """The data set with this id, unless it has expired. Any text may be passed."""
        if not TOKEN.fullmatch(id) or not (dataset := Dataset(self.root / "data" / id)).upload.is_file():
            return None
        return None if self._has_expired(dataset) else dataset

    def sample(self, name: str) -> Dataset:
        """The folder for a bundled sample's results, which is made if it is missing."""
        dataset = Dataset(self.root / "samples" / name)
        dataset.results.folder.mkdir(parents=True, exist_ok=True)
        return dataset

    def add(
        self, files: Mapping[str, IO[bytes]], options: dict[str, Any], limits: Limits, own: Sequence[Dataset]
    ) -> Dataset:
        """Store files as one data set. One of `own` with the same name and content is used again."""
        reading = read(files, **options, limits=limits)
        name = next((each for each in files if has_ratings_from(reading, each)), next(iter(files)))
        file, others = files[name], {each: other for each, other in files.items() if each != name}
        twins = [each for each in own if each.metadata.digest == reading.ratings.digest]
        if same := next(
            (each for each in twins if not others and [*each.files(each.metadata)] == [name]), None
        ):
            copy_to(same.upload, file)
            same.read_again(options, limits)
            return same
        with tempfile.TemporaryDirectory(dir=self.root / "data", prefix=".partial-") as folder:
            draft = Dataset(Path(folder) / "draft")
            draft.results.folder.mkdir(parents=True)
            for twin in twins[:1]:  # the same data under another name has the same results
                unfinished = shutil.ignore_patterns(".*", "*.started")
                shutil.copytree(
                    twin.results.folder, draft.results.folder, ignore=unfinished, dirs_exist_ok=True
                )
            copy_to(draft.upload, file)
            with draft.copying("rows", others) as later:
                draft.save_reading(reading, name=name, options=options, later_files=later, added=time.time())
            return Dataset(draft.folder.rename(self.root / "data" / secrets.token_hex(16)))

    def in_workspace(self, secret: str) -> list[Dataset]:
        """The data sets that a visitor's secret opens. Any text may be passed."""
        marks = (self.root / "workspaces" / secret).glob("*") if TOKEN.fullmatch(secret) else ()
        return self._named_by(marks)

    def keep_in_workspace(self, secret: str, dataset: Dataset) -> str:
        """Put a data set in a workspace, and return the secret.

        One that opens nothing is replaced, since others may have seen it while there was nothing to hide.
        """
        own = self.in_workspace(secret)
        secret = secret if own else secrets.token_hex(16)
        if dataset not in own:
            (folder := self.root / "workspaces" / secret).mkdir(exist_ok=True)
            for id in filter(self.find, (dataset.id, *dataset.metadata.earlier)):
                (folder / id).touch()
        return secret

    def mark_opened(self, dataset: Dataset) -> None:
        with suppress(OSError):
            os.utime(dataset.upload)

    def delete(self, dataset: Dataset) -> None:
        remove_folder(dataset.folder)
        for mark in list((self.root / "workspaces").glob(f"*/{dataset.id}")):
            mark.unlink(missing_ok=True)
            with suppress(OSError):  # it holds others
                mark.parent.rmdir()

    def share(self, dataset: Dataset) -> str:
        if not dataset.metadata.share:
            write_record(self.root / "shares" / (token := secrets.token_hex(16)), {"data": dataset.id})
            dataset.update(share=token)
        return dataset.metadata.share

    def revoke(self, dataset: Dataset) -> None:
        if token := dataset.metadata.share:
            (self.root / "shares" / token).unlink(missing_ok=True)
            dataset.update(share="")

    def find_shared(self, token: str) -> Dataset | None:
        record = read_record(self.root / "shares" / token) if TOKEN.fullmatch(token) else None
        dataset = self.find(record["data"]) if record else None
        return dataset if dataset and dataset.metadata.share == token else None

    def sweep(self) -> None:
        """Remove what has expired, dead links, and what interrupted writes left behind."""
        for folder in (self.root / "data").glob("[!.]*"):
            if (dataset := Dataset(folder)).upload.is_file() and self._has_expired(dataset):
                self.delete(dataset)
        with suppress(OSError):
            for path in [*self.root.rglob(".partial-*"), *(self.root / "shares").glob("[!.]*")]:
                if path.exists() and time.time() - path.stat().st_mtime > _ABANDONED_SECONDS:
                    if path.is_dir():
                        shutil.rmtree(path, ignore_errors=True)
                    elif not self._is_live_link(path.name):
                        path.unlink()

    def _named_by(self, paths: Iterable[Path]) -> list[Dataset]:
        return [dataset for path in paths if (dataset := self.find(path.name)) and _is_readable(dataset)]

    def _is_live_link(self, token: str) -> bool:
        with suppress(InputError):
            return self.find_shared(token) is not None
        return True

    def _has_expired(self, dataset: Dataset) -> bool:
        return bool(self.keep_seconds and time.time() - _last_opened(dataset) > self.keep_seconds)


def _is_readable(dataset: Dataset) -> bool:
    """One that a newer release stored stays on the disk, and does not stand in the others' way."""
    with suppress(InputError):
        return bool(dataset.metadata)
    return False


def _last_opened(dataset: Dataset) -> float:
    try:
        return dataset.upload.stat().st_mtime
    except OSError:
        return 0.0
