"""DataFrames, Parquet, JSON and workbooks."""

import gzip
import json
from datetime import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from recsys.data.reading import preview, read_ratings
from recsys.errors import InputError
from tests.core.reading.examples import NAMED, ROWS, file, grid, lines, reading, rows_of, workbook

FRAME = pd.DataFrame(ROWS, columns=["user", "item", "rating"]).astype(int)
NAMES = pd.DataFrame(NAMED, columns=["user", "item", "rating"])
NESTED = {user: {i: v for u, i, v in NAMED if u == user} for user, _, _ in NAMED}


@pytest.mark.parametrize(
    "dtype", ["int8", "uint64", "Int64", "float16", "float32", "str", object, "category", "int32[pyarrow]"]
)
def test_any_dtype(dtype):
    assert rows_of(reading(FRAME.astype(dtype))) == ROWS


@pytest.mark.parametrize(
    "frame",
    [
        FRAME.set_index(["user", "item"]),
        FRAME.set_index("user"),
        FRAME.set_axis(FRAME.index[::-1] * 3),
        FRAME.set_axis(range(3), axis=1),
        FRAME.set_axis(range(3), axis=1).set_axis(FRAME.index[::-1]),
        FRAME.assign(rating=FRAME.rating.map(Decimal)),
        FRAME.assign(user=[str(u) if n % 2 else u for n, u in enumerate(FRAME.user)]),
        FRAME.assign(extra=[{"a": [1]}] * len(FRAME), blob=b"\xff", wait=pd.Timedelta(1), z=1j),
        FRAME.assign(tags=[[{"a": 1}]] * len(FRAME), span=pd.Interval(0, 1), month=pd.Period("2024-01")),
        FRAME.astype({"rating": pd.SparseDtype(int, 0)}),
    ],
)
def test_frames_of_other_shapes(frame):
    assert rows_of(reading(frame)) == ROWS


@pytest.mark.parametrize("columns", [["user", "item"], ["a", "b"], [0, 1]])
@pytest.mark.parametrize("frame", [FRAME, NAMES, FRAME[:4], FRAME[FRAME.item < 8]])
def test_two_columns_are_interactions(frame, columns):
    found = reading(frame[["user", "item"]].set_axis(columns, axis=1))
    assert found.ratings.kind == "interactions"
    assert rows_of(found) == [(str(u), str(i), 1) for u, i in zip(frame.user, frame.item, strict=True)]


@pytest.mark.parametrize("frame", [FRAME, NAMES])
def test_a_pivot_table(frame):
    wide = frame.pivot(index="user", columns="item", values="rating")
    for shape in (wide, wide.T, wide.fillna(0), wide.to_csv(), wide.to_parquet()):
        assert sorted(rows_of(reading(shape))) == sorted(rows_of(reading(frame)))


def test_ids_keep_their_digits_and_gaps_are_gaps():
    frame = pd.DataFrame({"user": [17850.0, np.nan, 1e15], "item": [2**63 - 1, 1, 2], "rating": [3.7, 1, 2]})
    found = reading(frame.astype({"rating": "float32"}))
    assert rows_of(found) == [("17850", str(2**63 - 1), 3.7), (str(10**15), "2", 2)]


@pytest.mark.parametrize(
    "text",
    [
        lines("{u},{i},{v},{t}") + "1,99,,\n",
        lines("{u},{i}"),
        lines("{u},{i},{v}00", header="user,item,plays"),
    ],
    ids=["ratings", "pairs", "counts"],
)
def test_to_frame_reads_back(text):
    ratings = reading(text).ratings
    assert read_ratings(ratings.to_frame()).digest == ratings.digest


def test_a_frame_can_carry_its_kind():
    frame = FRAME.rename(columns={"rating": "value"})
    frame.attrs["kind"] = "interactions"
    assert read_ratings(frame).kind == "interactions"


@pytest.mark.parametrize("when", [pd.Timestamp("2024-01-05 02:00+02:00"), datetime(2024, 1, 5).date()])
def test_typed_times(when):
    for source in (FRAME.assign(when=when), FRAME.assign(when=when).to_parquet()):
        assert reading(source).ratings.times[0] == datetime(2024, 1, 5)


@pytest.mark.parametrize("frame", [FRAME, FRAME.astype("str").astype("category"), FRAME.set_index("user")])
def test_parquet(frame):
    assert rows_of(reading(frame.to_parquet(row_group_size=100))) == ROWS


@pytest.mark.parametrize("orient", ["records", "columns", "index", "split", "table", "values"])
@pytest.mark.parametrize("indent", [None, 2])
def test_json_from_pandas(orient, indent):
    assert rows_of(reading(FRAME.to_json(orient=orient, indent=indent))) == ROWS


@pytest.mark.parametrize(
    "document",
    [
        NESTED,
        NAMES.to_dict("list"),
        {"version": 2, "ratings": NAMES.to_dict("records")},
        {"data": {"rows": NAMES.to_dict("records")}},
        [{"user": {"id": u}, "movie": {"title": i}, "rating": v} for u, i, v in NAMED],
        [{"user": u, "ratings": [{"item": i, "score": v} for i, v in r.items()]} for u, r in NESTED.items()],
        [{"name": user, "ratings": rated} for user, rated in NESTED.items()],
        [{"name": user, **rated} for user, rated in NESTED.items()],
    ],
)
def test_json_in_other_shapes(document):
    assert sorted(rows_of(reading(json.dumps(document, indent=1)))) == sorted(NAMED)


def test_amazon_reviews_as_gzipped_json_lines():
    reviews = [
        {"rating": v, "title": "Nice", "text": "a\nb", "images": [], "asin": f"B{n}", "parent_asin": i}
        | {"user_id": u, "timestamp": 1588687728923, "helpful_vote": 0, "verified_purchase": True}
        for n, (u, i, v) in enumerate(ROWS)
    ]
    found = reading(gzip.compress("\n".join(map(json.dumps, reviews)).encode()))
    assert rows_of(found) == [(u, f"B{n}", v) for n, (u, _, v) in enumerate(ROWS)]
    assert str(found.ratings.times[0]) == "2020-05-05T14:08:48.923"
    assert not len(found.ratings.catalog), "the title of a review is not the name of its item"


def test_broken_json_names_the_line():
    with pytest.raises(InputError, match="Line 3 is not valid JSON"):
        reading('{"user": 1, "item": 2}\n{"user": 1, "item": 3}\n{"user": 1, "it')
    with pytest.raises(InputError, match="Line 1 is not valid JSON"):
        reading("// export\n" + FRAME.to_json(orient="records", lines=True))


def test_workbook_with_a_cover_a_margin_and_a_sheet_of_items():
    day = datetime(2024, 1, 5, 14, 30)
    table = [[None, "User", "Movie ID", "Rating", "Date"], *([None, int(u), i, v, day] for u, i, v in ROWS)]
    content = workbook(
        {
            "About": [["Film club"], ["Ask Ana"]],
            "Empty": [],
            "Sheet1": [[], [None, "Ratings in 2024"], [], *table, [None, None, 7, 4]],
            "Films": [["Movie ID", "Title"], *([n, f"Film {n}"] for n in range(1, 31))],
        }
    )
    found = reading(content)
    assert (rows_of(found), found.sheet, len(found.sheets)) == (ROWS, "Sheet1", 4)
    assert found.ratings.times[0] == day
    assert list(found.ratings.catalog.names_of(["7"])) == ["Film 7"]
    assert [note.lines for note in found.ratings.notes if note.action == "left out"] == [(len(ROWS) + 5,)]
    assert list(preview(file(content), sheet="Films").columns) == ["Movie ID", "Title"]
    with pytest.raises(InputError, match=r"no sheet.*“Sheet1”"):
        reading(content, sheet="Other")


def test_workbook_with_a_matrix():
    users, items, cells = grid(NAMED, None)
    sheet = [[None, *items], *([user, *row] for user, row in zip(users, cells, strict=True))]
    assert sorted(rows_of(reading(workbook({"Sheet1": sheet}), swap=False))) == sorted(NAMED)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("no-such-file.csv", "Can't open"),
        (42, "Give a path"),
        (FRAME[:0], "no rows"),
        (file("[]"), "no records"),
    ],
)
def test_unusable_sources(source, cause):
    with pytest.raises(InputError, match=cause):
        read_ratings(source)
