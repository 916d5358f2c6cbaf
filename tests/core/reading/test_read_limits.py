"""Files that are too large, or damaged, are refused with a message."""

import gzip
import io
import random
import tracemalloc
import zipfile

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from recsys.data.reading import Limits
from recsys.errors import InputError, LimitError
from tests.core.reading.examples import ROWS, grid, joined, lines, reading, rows_of, workbook, zipped

TEXT = lines("{u},{i},{v}", header="user,item,rating")
FRAME = pd.DataFrame(ROWS, columns=["user", "item", "rating"])
FORMATS = {
    "csv": TEXT.encode(),
    "gzip": gzip.compress(TEXT.encode(), mtime=0),
    "zip": zipped({"ratings.csv": TEXT, "movies.csv": "item,title\n1,Heat\n"}),
    "xlsx": workbook({"Sheet1": [FRAME.columns, *ROWS]}),
    "parquet": FRAME.to_parquet(),
    "json": FRAME.to_json(orient="records").encode(),
    "jsonl": FRAME.to_json(orient="records", lines=True).encode(),
    "matrix": joined(grid(ROWS, 0)[2]).encode(),
}


@pytest.mark.parametrize("name", FORMATS)
def test_limits_are_exact(name):
    content = FORMATS[name]
    assert reading(content, limits=Limits(file_bytes=len(content), rows=len(ROWS), cells=10**6)).kept == len(
        ROWS
    )
    with pytest.raises(LimitError, match=f"more than {len(ROWS) - 1} rows"):
        reading(content, limits=Limits(rows=len(ROWS) - 1, cells=10**6))
    with pytest.raises(LimitError, match="larger than"):
        reading(content, limits=Limits(file_bytes=len(content) - 1))
    with pytest.raises(LimitError, match="cells"):
        reading(content, limits=Limits(cells=1000))


@pytest.mark.parametrize(
    "pack",
    [gzip.compress, lambda big: zipped({"r.csv": big}), lambda big: zipped({"r.csv.gz": gzip.compress(big)})],
    ids=["gzip", "zip", "both"],
)
def test_a_bomb_is_never_unpacked(pack):
    content = pack(b"1,2,3\n" * 5_000_000)
    tracemalloc.start()
    try:
        with pytest.raises(LimitError, match="unpacks to more than 20 MB"):
            reading(content, limits=Limits(unpacked_bytes=20_000_000))
        assert tracemalloc.get_traced_memory()[1] < 10_000_000
    finally:
        tracemalloc.stop()


def test_the_files_of_a_zip_share_one_limit():
    members = {f"part{n}.csv.gz": gzip.compress(TEXT.encode()) for n in range(30)}
    with pytest.raises(LimitError, match="unpacks"):
        reading(zipped(members), limits=Limits(unpacked_bytes=5 * len(TEXT)))


def rewritten(book, changes):
    with zipfile.ZipFile(io.BytesIO(book)) as archive:
        return zipped({name: changes(archive.read(name)) for name in archive.namelist()})


def test_a_far_off_cell_is_refused_before_the_sheet_is_laid_out():
    book = workbook({"Sheet1": [["user", "item"], [1, 2]]})
    with pytest.raises(LimitError, match="stray cells"):
        reading(rewritten(book, lambda xml: xml.replace(b'r="B2"', b'r="XFD1048576"')))


def test_a_long_text_used_often_counts_at_its_full_size():
    rows = "".join(f'<row r="{n}"><c r="A{n}" t="s"><v>0</v></c></row>' for n in range(1, 201))
    book = zipped(
        {
            "xl/workbook.xml": "<workbook/>",
            "xl/worksheets/sheet1.xml": f"<worksheet><sheetData>{rows}</sheetData></worksheet>",
            "xl/sharedStrings.xml": f"<sst><si><t>{'x' * 30_000}</t></si></sst>",
        }
    )
    coded = pa.DictionaryArray.from_arrays([0] * 200, ["x" * 30_000])
    pq.write_table(pa.table({"user": range(200), "item": coded}), parquet := io.BytesIO(), store_schema=False)
    for content in (book, parquet.getvalue()):
        with pytest.raises(LimitError, match="unpacks"):
            reading(content, limits=Limits(unpacked_bytes=1_000_000))


def test_columns_are_limited_however_few_the_rows():
    with pytest.raises(LimitError, match="20,000 columns"):
        reading(joined([[3] * 20_001] * 2), limits=Limits(rows=1_000_000))


def test_empty_rows_below_the_data_do_not_count():
    assert rows_of(reading(TEXT + ",,\n" * 5000, limits=Limits(rows=1000))) == ROWS


@pytest.mark.parametrize("name", ["gzip", "zip", "xlsx", "parquet"])
def test_a_file_cut_short(name):
    with pytest.raises(InputError, match="cut short"):
        reading(FORMATS[name][:-40])


@pytest.mark.parametrize("name", FORMATS)
def test_damage_gives_ratings_or_a_message(name):
    rng = random.Random(0)
    for _ in range(12):
        content = bytearray(FORMATS[name])
        for _ in range(3):
            content[rng.randrange(len(content))] = rng.choice(b'\0\n",{]9\xff')
        try:
            assert reading(bytes(content)).kept > 0
        except InputError as error:
            assert ". " in str(error), "a cause, then a remedy"
