"""Dataclasses of arrays in one versioned zip file, without pickle. docs/file-format.md describes it."""

import json
import os
import shutil
import tempfile
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, TypeAlias

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from recsys.data.storable import BY_CLASS, BY_TAG, Stored
from recsys.errors import InputError
from recsys.storage.migrations import migrated

FORMAT = 2
PathLike: TypeAlias = str | os.PathLike[str]

_MANIFEST = "manifest.json"


@contextmanager
def atomic_write(path: PathLike) -> Iterator[IO[bytes]]:
    """A file that appears at `path` whole, or not at all."""
    if Path(path).exists() and not Path(path).is_file():  # a pipe or a device must not be replaced
        with Path(path).open("wb") as file:
            yield file
        return
    target = Path(path).resolve()
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".partial-") as folder:
        draft = Path(folder) / target.name
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)


def write(target: PathLike | IO[bytes], content: object, shared: Mapping[str, object] | None = None) -> None:
    """Objects in `shared` are stored by name only, and must be handed to `read` again."""
    if isinstance(target, str | os.PathLike):
        with atomic_write(target) as file:
            return write(file, content, shared)
    names = {id(value): name for name, value in (shared or {}).items()}
    with zipfile.ZipFile(target, "w") as archive:
        manifest = {"format": FORMAT, "content": _encode(content, archive, names)}
        archive.writestr(_MANIFEST, json.dumps(manifest))
    return None


def is_archive(path: PathLike) -> bool:
    with suppress(Exception), zipfile.ZipFile(path) as archive:
        return _MANIFEST in archive.namelist()
    return False


def _is_intact(path: PathLike) -> bool:
    with suppress(Exception), zipfile.ZipFile(path) as archive:
        return archive.testzip() is None
    return False


def read(
    path: PathLike, expected: type[Stored], shared: Mapping[str, object] | None = None, oldest_format: int = 1
) -> Stored:
    name = Path(path).name
    if not Path(path).is_file():
        raise InputError(f"There is no file named {name}. Check the path.")
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = json.loads(archive.read(_MANIFEST))
            if manifest["format"] > FORMAT:
                raise InputError(
                    f"{name} is in format {manifest['format']}, from a newer Recsys Lab; this one reads up "
                    f"to format {FORMAT}. Upgrade Recsys Lab to open it."
                )
            if manifest["format"] < oldest_format:
                raise InputError(
                    f"{name} is in format {manifest['format']}, which is too old. Save it again."
                )
            content = _decode(migrated(manifest["content"], manifest["format"]), archive, shared or {})
    except Exception as error:  # damage can surface as any error of the libraries that parse the file
        if isinstance(error, InputError) or (isinstance(error, MemoryError) and _is_intact(path)):
            raise
        raise InputError(f"{name} is damaged, or was not saved by Recsys Lab. Save it again.") from error
    if not isinstance(content, expected):
        raise InputError(f"{name} is a Recsys Lab file, but not a saved {expected.__name__}. Check the path.")
    return content


def _encode(value: Any, archive: zipfile.ZipFile, shared: dict[int, str]) -> Any:
    def each(named: Mapping[str, Any]) -> dict[str, Any]:
        return {name: _encode(part, archive, shared) for name, part in named.items()}

    if id(value) in shared:
        return {"shared": shared[id(value)]}
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        member = f"{len(archive.filelist)}.npy"
        with archive.open(member, "w", force_zip64=True) as file:
            np.save(file, value, allow_pickle=False)
        return {"array": member}
    if isinstance(value, pd.Index):
        return {"text": value.tolist()}
    if isinstance(value, pd.DataFrame):
        columns = {
            name: pd.Index(cells) if cells.dtype == "str" else cells.to_numpy()
            for name, cells in value.items()
        }
        return {"table": each(columns), "rows": _encode(value.index.to_numpy(), archive, shared)}
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        return {"mapping": each(value)}
    if isinstance(value, csr_array):
        return {
            "sparse": each({name: getattr(value, name) for name in ("data", "indices", "indptr", "shape")})
        }
    if stored := BY_CLASS.get(type(value)):
        named = {name: getattr(value, field) for field, name in stored.names.items()}
        return {"type": stored.tag, "fields": each(named)}
    if isinstance(value, tuple | list):
        return [_encode(part, archive, shared) for part in value]
    if isinstance(
        plain := value.item() if isinstance(value, np.generic) else value, str | int | float | None
    ):
        return plain
    raise InputError(
        f"A {type(value).__name__} can't be saved, because it could not be loaded again. Make it a "
        'dataclass marked @recsys.storable("a.tag.of.your.own").'
    )


def _decode(value: Any, archive: zipfile.ZipFile, shared: Mapping[str, object]) -> Any:
    def each(named: Mapping[str, Any]) -> dict[str, Any]:
        return {name: _decode(part, archive, shared) for name, part in named.items()}

    match value:
        case {"shared": name}:
            return shared[name]
        case {"array": member}:
            with archive.open(member) as file:
                array = np.lib.format.read_array(file, allow_pickle=False)
                file.read()  # the checksum is verified at the end of the member
            return array
        case {"text": texts}:
            return pd.Index(texts, dtype="str")
        case {"table": columns, "rows": rows}:
            return pd.DataFrame(each(columns), _decode(rows, archive, shared))
        case {"mapping": named}:
            return each(named)
        case {"sparse": named}:
            found = each(named)
            matrix = csr_array((found["data"], found["indices"], found["indptr"]), found["shape"])
            matrix.check_format()
            return matrix
        case {"type": name, "fields": named}:
            if name not in BY_TAG:
                raise InputError(
                    f"The file holds a “{name[:80]}”, which is not part of Recsys Lab. Import the module "
                    "that defines it, then load the file."
                )
            stored = BY_TAG[name]
            field_of = {stored_name: field for field, stored_name in stored.names.items()}
            content = stored.cls(**{field_of[key]: part for key, part in each(named).items()})
            if hasattr(content, "check_stored"):
                content.check_stored()
            return content
        case list():
            return tuple(_decode(part, archive, shared) for part in value)
    return value
