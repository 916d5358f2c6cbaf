"""Tables whose columns already have types: DataFrames and Parquet."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recsys.data.catalog import CATEGORY_SEPARATOR
from recsys.data.reading.formats.limits import Limits
from recsys.data.reading.formats.table import Table
from recsys.errors import InputError


def read_frame(frame: pd.DataFrame, limits: Limits) -> Table:
    """A frame's columns, after its index if that says more than the row number."""
    limits.check_rows(len(frame))
    limits.check_columns(frame.shape[1])
    limits.check_cells(frame.size)
    labels = frame.columns.get_level_values(-1)
    counted = labels.name is None and labels.equals(pd.RangeIndex(len(labels)))
    headings = [str(label).strip() for label in labels]
    data = [_from_pandas(values) for _, values in frame.items()]
    index = frame.index
    if any(index.names) or not index.equals(pd.RangeIndex(len(frame))):
        levels = [at for at, name in enumerate(index.names) if name is None or name not in labels]
        headings = [str(index.names[at] or "") for at in levels] + headings
        data = [_from_pandas(index.get_level_values(at)) for at in levels] + data
    return _table(data, headings, has_header=not counted)


def read_parquet(content: bytes, limits: Limits) -> Table:
    import pyarrow.parquet as pq

    plain = pq.ParquetFile(pa.BufferReader(content))
    metadata = plain.metadata
    limits.check_columns(metadata.num_columns)
    groups = [metadata.row_group(at) for at in range(metadata.num_row_groups)]
    chunks = [group.column(at) for group in groups for at in range(group.num_columns)]
    limits.check_rows(sum(group.num_rows for group in groups))
    limits.check_cells(sum(chunk.num_values for chunk in chunks))
    limits.check_unpacked(sum(chunk.total_uncompressed_size for chunk in chunks))
    # Text stays coded until its full size is known: one long value can be used in every row.
    wanted = [field.name for field in plain.schema_arrow if not pa.types.is_nested(_element(field.type))]
    leaves = [plain.schema.column(at).path for at in range(metadata.num_columns)]
    table = pq.ParquetFile(pa.BufferReader(content), read_dictionary=leaves).read(wanted, use_threads=False)
    limits.check_unpacked(sum(_text_bytes(chunk) for data in table.columns for chunk in data.chunks))
    index = (plain.schema_arrow.pandas_metadata or {}).get("index_columns", [])
    names = sorted(table.column_names, key=lambda name: name not in index)
    headings = ["" if name.startswith("__index_level_") else name.strip() for name in names]
    return _table([_plain(table[name]) for name in names], headings, has_header=True)


def _table(data: list[pa.ChunkedArray], headings: list[str], has_header: bool) -> Table:
    if not data or not len(data[0]):
        raise InputError("The table has no rows. Give one with a row for each rating.")
    saved_index = headings[0] in ("", "Unnamed: 0")
    return Table(data, range(1, len(data[0]) + 1), headings if has_header else None, saved_index)


def _element(kind: pa.DataType) -> pa.DataType:
    return kind.value_type if pa.types.is_list(kind) or pa.types.is_large_list(kind) else kind


def _text_bytes(chunk: pa.Array) -> int:
    if _element(chunk.type) != chunk.type:
        chunk = chunk.flatten()
    if not pa.types.is_dictionary(chunk.type) or pa.types.is_primitive(chunk.type.value_type):
        return 0
    return pc.sum(pc.binary_length(chunk.dictionary).take(chunk.indices)).as_py() or 0


def _from_pandas(values: pd.Series | pd.Index) -> pa.ChunkedArray:
    try:
        return _plain(pa.table({"": pa.array(values, from_pandas=True)})[0])
    except (pa.ArrowException, OverflowError, TypeError):
        # A column of mixed types, or of objects that Arrow does not know.
        return pa.table({"": pa.array(values.astype(object).map(str, na_action="ignore").astype("str"))})[0]


def _plain(data: pa.ChunkedArray) -> pa.ChunkedArray:
    """Numbers and times as they are, and anything else as text."""
    if pa.types.is_dictionary(data.type):
        data = data.cast(data.type.value_type)
    if _element(data.type) != data.type:
        return pc.binary_join(data.cast(pa.list_(pa.string())), CATEGORY_SEPARATOR)
    if pa.types.is_floating(data.type):
        # Through text, a single-precision 3.7 stays 3.7.
        return data if data.type == pa.float64() else data.cast(pa.string()).cast(pa.float64())
    if pa.types.is_integer(data.type) or pa.types.is_timestamp(data.type):
        return data
    try:
        return data.cast(pa.large_string())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        # Bytes that are not text, such as a hash.
        return pa.chunked_array([[cell and str(cell) for cell in data.to_pylist()]], pa.large_string())
