"""From a path, a file object or a frame to the tables in it. The content tells the format."""

import csv
import gzip
import io
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, Literal, TypeAlias, TypeVar
from xml.parsers.expat import ExpatError

import pandas as pd
import pyarrow as pa

from recsys.data.ratings import Note
from recsys.data.reading.formats import frames, lists, records, workbook
from recsys.data.reading.formats.delimited import find_separator, read_delimited
from recsys.data.reading.formats.header import find_table
from recsys.data.reading.formats.limits import Limits
from recsys.data.reading.formats.table import Layout, Table
from recsys.data.wording import distinct
from recsys.errors import InputError

File: TypeAlias = str | os.PathLike[str] | IO[bytes] | pd.DataFrame
# Several files are a list, or a mapping from the names to show.
Source: TypeAlias = File | Sequence[File] | Mapping[str, File]
Result = TypeVar("Result")

_GZIP, _ZIP, _XLS, _PARQUET = b"\x1f\x8b", b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1"
_DAMAGE = (
    OSError, EOFError, ValueError, RuntimeError, csv.Error, zlib.error, zipfile.BadZipFile, ExpatError,
    pa.ArrowException,
)  # fmt: skip
_NOT_DATA = re.compile(
    r"(^|/)(__MACOSX|\.[^/.]|readme|licen[cs]e)|\.(md|pdf|html?|png|jpe?g|py|ipynb|sh|pl|docx?|zip)$|/$", re.I
)
_GLANCE_BYTES = 1 << 16
_GLANCE_ROWS = 1000
_MOST_PARTS = 100
ENCODINGS = {
    "ascii": "ASCII", "utf-8": "UTF-8", "utf-8-sig": "UTF-8 with a mark", "utf-16": "UTF-16",
    "cp1252": "Western", "cp1250": "Central European", "cp1251": "Cyrillic",
    "cp932": "Japanese", "cp949": "Korean", "gb18030": "Chinese",
}  # fmt: skip
_FORMATS = "Save it as CSV in UTF-8, Excel (.xlsx), Parquet or JSON."


@dataclass(frozen=True, kw_only=True)
class ParseOptions:
    """`header` says whether the first row names the columns. None asks for a guess."""

    header: bool | None = None
    layout: Layout | None = None
    encoding: str | None = None
    limits: Limits = field(default_factory=Limits)


@dataclass(frozen=True)
class Part:
    """One table of a source: the file itself, a file in a zip, or a sheet."""

    name: str
    size: int
    # With True, the first rows are enough.
    load: Callable[[bool], Table]
    origin: Literal["file", "zip", "sheet"] = "file"


def parts_of(source: Source, options: ParseOptions) -> list[Part]:
    if isinstance(source, Sequence) and not isinstance(source, str | bytes):
        names = (
            str(each if isinstance(each, str | os.PathLike) else getattr(each, "name", "table"))
            for each in source
        )
        source = dict(zip(distinct(Path(name).name for name in names), source, strict=True))
    if isinstance(source, Mapping):
        return _parts_of_several(source, options)
    if isinstance(source, pd.DataFrame):
        return [Part("", 0, lambda _: frames.read_frame(source, options.limits))]
    with _parsing():
        return _parts(_unpacked(_content(source, options.limits), options.limits), options, in_zip=False)


def _parts_of_several(files: Mapping[str, File], options: ParseOptions) -> list[Part]:
    if not 0 < len(files) <= _MOST_PARTS:
        raise InputError(f"There are {len(files):,} files. Give from 1 to {_MOST_PARTS}.")
    if len(files) == 1:
        return parts_of(next(iter(files.values())), options)
    parts: list[Part] = []
    for name, file in files.items():
        for part in _naming(name, partial(parts_of, file, options)):
            load = partial(_load_once, name, cache(partial(part.load, False)), part)
            parts.append(replace(part, name=f"{name}: {part.name}" if part.name else name, load=load))
        options.limits.check_unpacked(sum(part.size for part in parts))
    return parts


def _load_once(name: str, whole: Callable[[], Table], part: Part, glance: bool) -> Table:
    return _naming(name, partial(part.load, True) if glance and part.origin != "file" else whole)


def _naming(name: str, work: Callable[[], Result]) -> Result:
    try:
        return work()
    except InputError as error:
        raise type(error)(f"{name}: {error}") from error


@contextmanager
def _parsing() -> Iterator[None]:
    """Turn what the libraries raise on a damaged file into one message."""
    from python_calamine import CalamineError

    try:
        yield
    except BaseException as error:
        # A panic in the workbook library has a type that can't be imported.
        is_damage = isinstance(error, (*_DAMAGE, CalamineError)) or type(error).__name__ == "PanicException"
        if not is_damage or isinstance(error, MemoryError):
            raise
        raise InputError(
            f"The file is damaged, cut short, locked with a password or not a table. {_FORMATS}"
        ) from error


def _content(source: Any, limits: Limits) -> bytes:
    if isinstance(source, str | os.PathLike):
        try:
            with Path(source).expanduser().open("rb") as file:
                return _content(file, limits)
        except OSError as error:
            raise InputError(
                f"Can't open “{Path(source).name}”: {str(error.strerror).lower()}. Give the path of a file."
            ) from None
    if not hasattr(source, "read") or isinstance(source, io.TextIOBase):
        raise InputError("Give a path, a file opened in binary mode, a DataFrame, or a list of these.")
    if getattr(source, "seekable", bool)():
        limits.check_file(source.seek(0, os.SEEK_END))
        source.seek(0)
        return source.read()
    content = io.BytesIO()
    while block := source.read(1 << 20):
        content.write(block)
        limits.check_file(content.tell())
    return content.getvalue()


def _unpacked(content: bytes, limits: Limits) -> bytes:
    if not content.startswith(_GZIP):
        return content
    with gzip.open(io.BytesIO(content)) as stream:
        size = 0
        # A first pass measures the content without keeping it.
        while block := stream.read(1 << 20):
            limits.check_unpacked(size := size + len(block))
        stream.seek(0)
        return stream.read(size)


def _parts(content: bytes, options: ParseOptions, in_zip: bool) -> list[Part]:
    limits = options.limits
    if content.startswith(_ZIP):
        archive = zipfile.ZipFile(io.BytesIO(content))
        if "xl/workbook.xml" in archive.namelist():
            limits.check_streamed(sum(member.file_size for member in archive.infolist()))
            workbook.check_xlsx(archive.namelist(), partial(_open_member, archive), limits)
        elif "0.npy" in archive.namelist():
            raise InputError("This is a saved model, or a damaged one. Give a file of ratings instead.")
        elif in_zip or {"mimetype", "[Content_Types].xml"} & set(archive.namelist()):
            raise InputError(f"This kind of document can't be read. {_FORMATS}")
        else:
            return _zip_parts(archive, options)
    if content.startswith((_ZIP, _XLS)):
        book = workbook.open_workbook(content)
        return [
            Part(name, 0, partial(_load_sheet, book, name, options), "sheet") for name in book.sheet_names
        ]
    return [Part("", len(content), lambda _: _load(content, options))]


def _zip_parts(archive: zipfile.ZipFile, options: ParseOptions) -> list[Part]:
    members = [member for member in archive.infolist() if not _NOT_DATA.search(member.filename)]
    if not members:
        raise InputError("The zip holds no data file. Unpack it, and use the file with the ratings.")
    members = sorted(members, key=lambda member: -member.file_size)[:_MOST_PARTS]
    names = [PurePosixPath(member.filename).name for member in members]
    if len(set(names)) < len(names):
        names = [member.filename for member in members]
    spent: dict[str, int] = {}
    return [
        Part(name, member.file_size, partial(_load_member, archive, member, options, spent), "zip")
        for name, member in zip(names, members, strict=True)
    ]


def _open_member(archive: zipfile.ZipFile, name: str) -> IO[bytes]:
    # Only these two methods unpack no more than is asked for.
    if archive.getinfo(name).compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError("The zip is packed in an unusual way. Unpack it, and use the file with the ratings.")
    return archive.open(name)


def _load_member(
    archive: zipfile.ZipFile,
    member: zipfile.ZipInfo,
    options: ParseOptions,
    spent: dict[str, int],
    glance: bool,
) -> Table:
    """`spent` has the unpacked size of each file that was read in full: they share the limit."""
    with _parsing(), _open_member(archive, member.filename) as file:
        if glance and member.file_size > _GLANCE_BYTES and _is_lines(head := file.read(_GLANCE_BYTES)):
            return _load(head[: head.rindex(b"\n") + 1], options)
        options.limits.check_unpacked(member.file_size)
        file.seek(0)
        content = _unpacked(file.read(member.file_size), options.limits)
        spent[member.filename] = len(content)
        options.limits.check_unpacked(sum(spent.values()))
        return _parts(content, options, in_zip=True)[0].load(glance)


def _is_lines(head: bytes) -> bool:
    """Whether the first lines of a file can be read without the rest."""
    return b"\0" not in head and b"\n" in head and not re.match(rb"\s*(\[|\{\s*\n)", head)


def _load_sheet(book: Any, name: str, options: ParseOptions, glance: bool) -> Table:
    with _parsing():
        grid = workbook.read_sheet(book, name, options.limits, _GLANCE_ROWS if glance else None)
    return _from_grid(grid, options)


def _from_grid(grid: Table, options: ParseOptions) -> Table:
    return _as_lists(lists.lines_of_grid(grid), options) or find_table(grid, options.header)


def _as_lists(lines: lists.Lines, options: ParseOptions) -> Table | None:
    return lists.unfolded(lines, options.layout, options.header, options.limits)


def _load(content: bytes, options: ParseOptions) -> Table:
    with _parsing():
        if content.startswith(_PARQUET) and b"\0" in content:
            return frames.read_parquet(content, options.limits)
        text, encoding = utf8(content, options.encoding)
        if not re.search(rb"\S", text):
            raise InputError("The file is empty. Export it again, with a row for each rating.")
        if re.match(rb"\s*<(!doctype|html|\?xml|table)", text, re.I):
            raise InputError(f"The file is a web page or XML, not a table. {_FORMATS}")
        if records.is_json(text):
            table = records.read_json(text, options.limits)
            table = _from_grid(table, options) if table.headings is None else table
        else:
            separator = find_separator(text := lists.with_blocks_as_columns(text))
            table = _as_lists(lists.lines_of_text(text, separator), options) or find_table(
                read_delimited(text, separator, options.limits), options.header
            )
    if not (options.encoding or encoding.lower().startswith(("utf", "ascii"))):
        remedy = "If any letters look wrong, set the encoding, or save the file as “CSV UTF-8”"
        table.notes.insert(0, Note("guessed", f"Read the text as {encoding}. {remedy}"))
    return table


def utf8(content: bytes, encoding: str | None = None) -> tuple[bytes, str]:
    """The text as UTF-8 with line feeds, and the encoding that it had."""
    from chardet import detect

    sample = _GLANCE_BYTES if content.isascii() else len(content)
    encoding = encoding or detect(content, include_encodings=list(ENCODINGS), max_bytes=sample)["encoding"]
    try:
        if encoding and encoding != "ascii":
            content = content.decode(encoding).removeprefix("\ufeff").encode()
    except (LookupError, UnicodeError):
        raise InputError(
            f"The text can't be read as {encoding}. Set the encoding, or save it as “CSV UTF-8”."
        ) from None
    if encoding is None or content.count(b"\0", 0, 4096) > min(len(content), 4096) / 50 + 1:
        raise InputError(f"The file is not text in a known encoding, nor a known format. {_FORMATS}")
    if b"\r" in content:
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return content, encoding
