"""Exports and saved models."""

import csv
import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import recsys
from recsys.data.storable import BY_TAG
from recsys.data.synthetic import synthetic
from recsys.embedding import maps
from recsys.recommending import export
from recsys.recommending.tables import as_text
from recsys.storage import archive
from tests.data import planted, ratings_of

FIXTURES = Path(__file__).parent / "fixtures"


@pytest.fixture(scope="module")
def fitted():
    return recsys.SVDpp(factors=5).fit(planted())


@pytest.mark.parametrize("name", ["top.csv", "top.parquet"])
def test_blocks_join_up_to_everyones_lists(fitted, name, tmp_path, monkeypatch):
    monkeypatch.setattr(export, "_BLOCK_ROWS", 70)
    assert recsys.export_lists(fitted, tmp_path / name, n=4) == 0
    table = (pd.read_csv if name.endswith("csv") else pd.read_parquet)(tmp_path / name)
    expected = fitted.recommend(n=4, reasons=3)
    assert table[["user", "rank", "item"]].equals(expected[["user", "rank", "item"]])
    assert table["because_items"].fillna("").tolist() == ["|".join(each) for each in expected["because"]]
    assert table["predicted_rating"].to_numpy() == pytest.approx(
        fitted.predict(table["user"], table["item"]), abs=1e-3
    )


def test_exported_factors_give_the_predictions(fitted, tmp_path):
    tables = {}
    for side in ("users", "items"):
        recsys.export_factors(fitted, tmp_path / "factors.csv", side)
        tables[side] = pd.read_csv(tmp_path / "factors.csv", index_col=0)
    user, item = tables["users"].loc["u3"], tables["items"].loc["i4"]
    factors = [f"factor_{k}" for k in range(1, 6)]
    assert list(tables["users"]) == ["bias", *factors]
    assert fitted.predict("u3", "i4") == pytest.approx(
        fitted.ratings.mean + user["bias"] + item["bias"] + user[factors] @ item[factors], abs=1e-4
    )


def test_ids_come_out_as_they_went_in_and_formulas_stay_text():
    ids = ["007", "NA", "-5", 'a,"b"', "电影", "=1+1", "@x", "+cmd|y"]
    ratings = ratings_of(
        [(user, item, 1) for k, user in enumerate(ids) for item in (ids[k], ids[k - 1])], "interactions"
    )
    names = pd.Index(["=HYPERLINK(1)"] + [""] * 7, dtype="str")
    model = recsys.ItemCF().fit(
        ratings.with_catalog(recsys.Catalog(pd.Index(ids), names, pd.Index([""] * 8)))
    )
    recsys.export_lists(model, text := io.BytesIO())
    recsys.export_lists(model, exact := io.BytesIO(), format="parquet")
    rows = list(csv.DictReader(io.StringIO(text.getvalue().decode("utf-8-sig"))))
    assert {row["user"] for row in rows} == {*ids[:5], "'=1+1", "'@x", "'+cmd|y"}
    assert "'=HYPERLINK(1)" in {row["name"] for row in rows}
    assert not any(cell.startswith(("=", "@", "+")) for row in rows for cell in row.values())
    assert set(pd.read_parquet(exact)["user"]) == set(ids)


def test_an_export_with_nothing_to_list_has_a_header(fitted, tmp_path):
    assert recsys.export_lists(fitted, tmp_path / "top.csv", allow=[]) == 120
    assert pd.read_csv(tmp_path / "top.csv").empty


@pytest.mark.parametrize(
    "path", sorted(FIXTURES.glob("*/*.recsys")), ids=lambda path: f"{path.parent.name} {path.stem}"
)
def test_a_file_of_every_format_opens(path):
    expected, model = json.loads(path.with_name("lists.json").read_text())[path.stem], recsys.load(path)
    listed = model.recommend(["u0" if path.parent.name == "format-1" else "c0"], n=3)
    assert listed["item"].tolist() == expected["items"]
    assert listed["score"].tolist() == pytest.approx(expected["scores"], rel=1e-4)
    assert len(model.recommend_for({model.ratings.items[0]: 5}, n=3, reasons=1)) == 3


def test_a_damaged_or_newer_file_gets_a_clear_error(fitted, tmp_path):
    fitted.save(path := tmp_path / "model")
    whole = path.read_bytes()
    flipped = bytearray(whole)
    flipped[1000] ^= 1
    for content in (whole[:-200], b"", b"user,item\n", flipped):
        path.write_bytes(content)
        with pytest.raises(recsys.InputError, match="damaged"):
            recsys.load(path)
    with zipfile.ZipFile(path, "w") as newer:
        newer.writestr("manifest.json", '{"format": 99}')
    with pytest.raises(recsys.InputError, match="newer Recsys Lab"):
        recsys.load(path)


def test_a_pickle_inside_is_never_opened(tmp_path):
    with zipfile.ZipFile(tmp_path / "model", "w") as file:
        file.writestr("manifest.json", '{"format": 1, "content": {"array": "0.npy"}}')
        with file.open("0.npy", "w") as member:
            np.save(member, np.array([{}], dtype=object))
    with pytest.raises(recsys.InputError, match="damaged"):
        recsys.load(tmp_path / "model")


def test_a_failed_save_leaves_the_old_file(fitted, tmp_path, monkeypatch):
    fitted.save(path := tmp_path / "model")
    before = path.read_bytes()

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(archive.os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        recsys.Popularity().fit(planted()).save(path)
    assert path.read_bytes() == before and list(tmp_path.iterdir()) == [path]


def test_writing_over_a_file_keeps_its_privacy_and_its_links(fitted, tmp_path):
    (private := tmp_path / "private").touch(0o600)
    (link := tmp_path / "link").symlink_to(private)
    fitted.save(link)
    assert link.is_symlink() and private.stat().st_mode & 0o777 == 0o600
    assert recsys.load(private).model == fitted.model


def test_every_tag_of_format_1_still_names_a_type():
    tags = """ALS Answers Baseline BayesianSVDpp BiasedMF Biases Blend BlendScorer Catalog CountScorer Draws
        EASE EASEScorer FactorScorer ItemCF ItemScorer LFM LeastSquares Map Note Outcome Popularity Preference
        Ratings Reading Recommender SVDpp Search Split Trial UserCF UserScorer Woodbury"""
    assert set(tags.split()) <= BY_TAG.keys() and BY_TAG["Map"].cls is maps.Map


@pytest.mark.parametrize("ending", ["csv.gz", "xlsx", "jsonl", "parquet"])
def test_every_format_holds_the_same_lists_as_text(ending, tmp_path):
    ids = ["007", "=1+1", "http://a.test", "电影", "1e5"]
    rows = [(user, item, 1) for k, user in enumerate(ids) for item in (ids[k], ids[k - 1])]
    fitted, path = recsys.ItemCF().fit(ratings_of(rows, "interactions")), tmp_path / f"top.{ending}"
    for write, expected in (
        (recsys.export_lists, fitted.recommend()),
        (recsys.export_item_lists, fitted.together()),
    ):
        write(fitted, path)
        table = {
            "csv.gz": lambda: pd.read_csv(path, dtype={"item": "str"}).replace("'=1+1", "=1+1"),
            "xlsx": lambda: pd.read_excel(path, dtype={"item": "str"}, engine="openpyxl"),
            "jsonl": lambda: pd.read_json(path, lines=True, dtype=False),
            "parquet": lambda: pd.read_parquet(path),
        }[ending]()
        assert table["item"].tolist() == expected["item"].tolist()
        assert table["score"].tolist() == pytest.approx(expected["score"].tolist(), abs=1e-6)


@pytest.mark.parametrize(
    ("text", "guarded"),
    [
        *((f"{sign}A1", f"'{sign}A1") for sign in "＝＋－＠"),
        ("tea;=1+1", "tea;'=1+1"),
        ('a, "@x\n-2+3|b', "a,' \"@x\n'-2+3|b"),
        ("\u3000=A1", "'\u3000=A1"),
        *((text, text) for text in ("-5", "Sale, -20%", "Spider-Man, The", "a=b")),
    ],
)
def test_the_spreadsheet_guard(text, guarded):
    assert as_text(pd.Series([text, "plain"], dtype="str")).tolist() == [guarded, "plain"]


def test_a_formula_after_many_line_breaks_gets_one_apostrophe():
    breaks = "\n" * 100_000
    assert as_text(pd.Series([f"a{breaks}=1"], dtype="str")).tolist() == [f"a{breaks}'=1"]


def test_an_unknown_ending_and_an_overfull_sheet_are_refused_before_anything_is_written(tmp_path):
    fitted = recsys.Popularity().fit(synthetic(20_000, 2000, 1000))
    for name, n, cause in (
        ("top.txt", 10, "format of “top"),
        ("top", 10, "format of"),
        ("top.xlsx", 900, "a sheet holds"),
    ):
        with pytest.raises(recsys.InputError, match=cause):
            recsys.export_lists(fitted, tmp_path / name, n)
    assert not list(tmp_path.glob("top*"))
    recsys.export_lists(recsys.Popularity().fit(recsys.worked_example()), tmp_path / "few.xlsx", 10**6)
    assert len(pd.read_excel(tmp_path / "few.xlsx", engine="openpyxl")) == 4
