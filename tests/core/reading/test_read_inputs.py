"""Each file in inputs/ reads as inputs/expected.json says."""

import json
from pathlib import Path

import pandas as pd
import pytest

from recsys.data.reading import read, read_ratings
from recsys.errors import InputError

INPUTS = Path(__file__).parent / "inputs"
EXPECTED = json.loads((INPUTS / "expected.json").read_text(encoding="utf-8"))
READABLE = [name for name, expected in EXPECTED.items() if "rows" in expected]


@pytest.mark.parametrize("name", READABLE)
def test_reads_with_no_options(name):
    ratings = read_ratings(INPUTS / name)
    frame = ratings.to_frame()
    rows = [
        [u, i, None if pd.isna(v) else v] for u, i, v in zip(frame.user, frame.item, frame.value, strict=True)
    ]
    assert ratings.kind == EXPECTED[name]["kind"]
    assert sorted(rows) == sorted(EXPECTED[name]["rows"])


@pytest.mark.parametrize("name", READABLE)
def test_what_was_understood_can_be_passed_back_as_options(name):
    first = read(INPUTS / name)
    missing = False if first.missing is None else first.missing
    again = read(INPUTS / name, **first.roles, layout=first.layout, kind=first.ratings.kind, missing=missing)
    assert again.ratings.digest == first.ratings.digest
    assert set(first.roles.values()) <= set(first.preview.columns)


@pytest.mark.parametrize(
    ("name", "cause"),
    [("empty.csv", "empty"), ("header-only.csv", "no rows"), ("one-column.csv", "one column")],
)
def test_refusal_names_the_cause(name, cause):
    with pytest.raises(InputError, match=cause):
        read_ratings(INPUTS / name)


def test_same_data_has_the_same_digest_in_any_format():
    names = ["clean.csv", "double-colon.dat", "tabs-no-header.data"]
    assert len({read_ratings(INPUTS / name).digest for name in names}) == 1
