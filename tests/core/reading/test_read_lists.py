"""Baskets and sequences, and several files as one."""

import json

import pandas as pd
import pytest

import recsys
from recsys.data.reading import read
from tests.core.reading.examples import file, joined, notes_of, reading, rows_of, workbook, zipped

BASKETS = [
    ["whole milk", "jam"],
    ["tea"],
    ["jam", "rye bread", "tea"],
    ["tea", "jam", "eggs", "whole milk"],
    ["eggs"],
] * 3
PADDED = [basket + [""] * (4 - len(basket)) for basket in BASKETS]


@pytest.mark.parametrize(
    "content",
    [
        joined(BASKETS),
        joined(BASKETS, "\t"),
        joined(PADDED),
        "sep=,\n# Exported today\n" + joined(BASKETS).replace("whole milk", "whole\u00a0milk", 1),
        joined([f'"{",".join(basket)}"'] for basket in BASKETS),
        joined([["Item 1", "Item 2", "Item 3", "Item 4"], *PADDED]),
        joined(
            [["Item(s)", "Item 1", "Item 2", "Item 3", "Item 4"], *([len(each), *each] for each in BASKETS)]
        ),
        json.dumps(BASKETS),
        workbook({"Baskets": BASKETS}),
    ],
    ids=["plain", "tabs", "padded", "commented", "quoted", "headed", "counted", "json", "workbook"],
)
def test_a_basket_on_each_line(content):
    found = reading(content)
    assert found.layout == "baskets"
    assert rows_of(found) == [(str(k), item, 1) for k, basket in enumerate(BASKETS, 1) for item in basket]


def test_a_sequence_keeps_its_order_and_the_layout_can_be_chosen():
    text = "1 30 20 10\n2 20 30\n3 10 20 40 30\n"
    train, test = recsys.split(reading(text).ratings, method="last")
    assert test.events["item"].tolist() == ["10", "30", "30"] and len(train) == 6
    assert rows_of(reading(text, layout="baskets"))[0] == ("1", "1", 1)


@pytest.mark.parametrize(
    "document",
    [
        {"a": [["x", "y"], ["z"]], "b": [["y"], ["x"]]},
        [{"user": "a", "baskets": [["x", "y"], ["z"]]}, {"user": "b", "baskets": [["y"], ["x"]]}],
    ],
)
def test_nested_baskets_become_orders(document):
    events = reading(json.dumps(document)).ratings.events
    assert events[["user", "order_id", "item"]].sum(axis=1).tolist() == ["a1x", "a1y", "a2z", "b1y", "b2x"]


def test_nested_baskets_without_users_are_refused_by_name():
    with pytest.raises(recsys.InputError, match="nested baskets"):
        reading(json.dumps([[["x", "y"], ["z"]], [["y"]]]))


DAYS = pd.DataFrame(
    {
        "customer": list("abcabcabc"),
        "product": list("xxyyzzxxx"),
        "quantity": 2,
        "date": [f"2024-01-0{k}" for k in range(1, 10)],
    }
)


@pytest.mark.parametrize("columns", [list(DAYS), list(DAYS)[:3]], ids=["dated", "undated"])
@pytest.mark.parametrize("cuts", [(4, 4), (6, 3), (5, 0)], ids=["apart", "overlapping", "contained"])
def test_several_files_are_one_data_set_in_which_overlap_counts_once(columns, cuts, tmp_path):
    whole, paths = DAYS[columns], [tmp_path / "jan.csv", tmp_path / "feb.parquet"]
    whole[: cuts[0]].to_csv(paths[0], index=False, sep=";")
    whole[cuts[1] :][columns[::-1]].assign(note="new").to_parquet(paths[1], index=False)
    found = read(paths)
    assert found.ratings.digest == recsys.read_ratings(whole).digest
    assert found.rows_in_file == cuts[0] + 9 - cuts[1] and found.used == ("jan.csv", "feb.parquet")


def test_a_later_export_brings_an_orders_new_status():
    text = "order,customer,product,status\n1,a,x,{}\n2,b,y,paid\n"
    found = read({"may.csv": file(text.format("paid")), "june.csv": file(text.format("refunded"))})
    assert rows_of(found) == [("b", "y", 1)] and "line 2: june.csv: 1, a" in notes_of(found)


def test_a_file_that_fits_nowhere_is_never_dropped_in_silence():
    files = {
        "a.csv": DAYS.to_csv(index=False),
        "names.csv": "product,title\nx,Tea\n",
        "b.csv": "who,why\nann,no\n",
    }
    with pytest.raises(recsys.UnclearError, match="csv” went unused") as raised:
        read({name: file(text) for name, text in files.items()})
    assert raised.value.reading.ratings.item_names[0] == "Tea"
    with pytest.raises(recsys.InputError, match=r"b\.csv: The file is empty"):
        read({"a.csv": file(files["a.csv"]), "b.csv": file("")})


def test_in_a_zip_a_series_is_one_table_and_other_twins_are_asked_about():
    halves = DAYS[:4].to_csv(index=False), DAYS[4:].to_csv(index=False)
    assert (
        len(reading(zipped(dict(zip(("2024-Jan.csv", "2024-Feb.csv"), halves, strict=True)))).ratings.events)
        == 9
    )
    content = zipped(dict(zip(("east.csv", "west.csv"), halves, strict=True)))
    with pytest.raises(recsys.UnclearError, match="same columns"):
        reading(content)
    assert len(reading(content, sheet=["east.csv", "west.csv"]).ratings.events) == 9
