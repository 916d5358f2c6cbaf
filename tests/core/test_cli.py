import io
import sys

import pandas as pd
import pytest

import recsys
from recsys import cli, terminal
from tests.data import shop_rows


@pytest.fixture
def run(monkeypatch, capsys, files):
    monkeypatch.chdir(files[0].parent)

    def run(line):
        monkeypatch.setattr(sys, "argv", ["recsys", *line.split()])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        return stop.value.code, capsys.readouterr().out

    return run


def test_recommend_writes_what_the_api_gives_also_from_a_saved_model(run):
    assert not run(
        "recommend ratings.csv --names movies.csv --model als,factors=8 --output top.csv --save model"
    )[0]
    table = pd.read_csv("top.csv", dtype="str")
    assert (
        table["item"].tolist()
        == recsys.ALS(factors=8).fit(recsys.read_ratings("ratings.csv")).recommend()["item"].tolist()
    )
    assert table["name"].str.contains("film").all()
    assert pd.read_csv(io.StringIO(run("recommend model")[1]), dtype="str").equals(table)


def test_the_default_is_auto_with_ten_items_for_everyone(run):
    table = pd.read_csv(io.StringIO(run("recommend ratings.csv --effort quick")[1]))
    assert len(table) == 1200 and table["predicted_rating"].between(1, 5).all()


def test_rules_and_corrections(run, tmp_path):
    (tmp_path / "stock.txt").write_text("id\n1\n2\n4.0\n7\n")
    line = (
        "recommend ratings.csv --model ease --read value=false --names movies.csv --allow stock.txt "
        "--category Drama --repeats"
    )
    assert set(pd.read_csv(io.StringIO(run(line)[1]))["item"]) == {1, 4, 7}


def test_compare_gives_a_table_a_verdict_and_a_backtest(run):
    status, out = run("compare ratings.csv --model ease --model svd++ --folds 2")
    assert not status
    for expected in (
        "NDCG@10",
        "Popularity",
        "Trending",
        "of 100 returning users",
        "For predicted ratings, use SVD++",
        "2 successive windows",
        "NDCG@10 by window",
    ):
        assert expected in out
    assert "2 folds" in run("compare ratings.csv --model ease --split random --folds 2")[1]


def test_repeats_count_as_hits_and_a_saved_model_remembers_them(run):
    shop_rows().to_csv("shop.csv", index=False)
    out = run("compare shop.csv --model itemcf --days 14 --repeats")[1]
    assert out.startswith("Use BuyAgain") and "the 14 days from" in out
    run("recommend shop.csv --model buyagain --repeats --save model")
    assert "bought before" in run("recommend model")[1]
    assert "bought before" not in run("recommend model --no-repeats")[1]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("recommend missing.csv", "no such file"),
        ("recommend ratings.csv --model magic", "no model “magic”"),
        ("recommend ratings.csv --model als,factors=many", "factors is 'many'"),
        ("recommend ratings.csv --output ratings.csv", "would be overwritten"),
        ("recommend ratings.csv --output nowhere/top.csv", "folder that exists"),
        ("recommend ratings.csv --read colour=red", "name=value"),
        ("recommend ratings.csv --allow movies.txt", "No such file"),
        ("compare ratings.csv --date 2050-01-01", "too little"),
        ("compare ratings.csv --wrong", "No such option"),
        ("app missing.csv", "No such file"),
    ],
)
def test_an_error_is_one_line_and_a_failing_status(run, line, cause):
    message, _ = run(line)
    assert message.startswith("Error: ") and cause in message and "\n" not in message


def test_several_files_and_a_doubt_on_the_command_line(run, files):
    files[0].with_name("a.csv").write_text(",Heat,Up\nAna,4,\nBo,3,\n")
    files[0].with_name("b.csv").write_text(",Heat,Up\nCy,,2\n")
    assert "Confirm that with --read swap=False" in run("recommend a.csv b.csv")[0]
    assert run("recommend a.csv b.csv --model popularity --read swap=False")[1].count("\n") == 4


def test_next_weeks_data_refits_the_saved_choice_without_a_search(run, files, monkeypatch):
    header, *rows = files[0].read_text().splitlines(True)
    files[0].with_name("old.csv").write_text("".join([header, *rows[:-300]]))
    run("recommend old.csv --names movies.csv --effort quick --save shop.recsys -o old.jsonl")
    saved = recsys.load("shop.recsys")
    monkeypatch.setattr(terminal, "search", None)
    status, out = run("recommend ratings.csv --model shop.recsys --save shop.recsys -o -")
    table, refitted = pd.read_csv(io.StringIO(out), dtype="str"), recsys.load("shop.recsys")
    assert not status and (refitted.model, refitted.focus) == (saved.model, True)
    assert table["item"].tolist() == saved.model.fit(refitted.ratings).recommend()["item"].tolist()
    assert len(refitted.ratings) == len(rows) and table["name"].str.contains("film").all()


def test_lists_of_items_and_an_unknown_ending(run):
    every = pd.read_csv(io.StringIO(run("recommend ratings.csv --lists together -n 3")[1]))
    assert list(every) == ["source", "source_name", "rank", "item", "name", "score"]
    expected = recsys.Popularity().fit(recsys.read_ratings("ratings.csv")).together(n=3)
    assert every["item"].astype("str").tolist() == expected["item"].tolist()
    out = run("recommend ratings.csv --model als --lists similar --item 0 --item 3 --basket --format jsonl")[
        1
    ]
    assert (pd.read_json(io.StringIO(out), lines=True)["item"] % 3 == 0).all()
    assert "format of “top.txt”" in run("recommend ratings.csv -o top.txt")[0]


def test_version_help_and_the_seed_of_a_model(run):
    assert run("--version")[1].startswith("Recsys Lab 0.") and "--lists" in run("recommend -h")[1]
    lists = [
        run(f"recommend ratings.csv --model lfm,epochs=2{end}")[1] for end in ("", " --seed 1", ",seed=1")
    ]
    assert lists[0] != lists[1] == lists[2]


def test_compare_goes_on_without_a_model_that_diverges_or_would_take_far_the_longest(run, monkeypatch):
    status, out = run("compare ratings.csv --model svdpp,learning_rate=5 --model ease")
    assert not status and "is left out. Training diverged" in out and "EASE" in out
    monkeypatch.setattr(recsys.EASE, "estimated_seconds", lambda *_: 288)
    assert (
        "EASE" not in run("compare ratings.csv")[1] and "EASE" in run("compare ratings.csv --model ease")[1]
    )
