import shutil
import time
from pathlib import Path

import pytest

import recsys
from pages.common.report import html_report, reproduction
from pages.common.state import site
from pages.common.widgets import colours_of
from recsys.service.plan import Board, Wish
from recsys.storage import archive
from recsys.storage.records import read_record
from tests.app.conftest import desk_for, finished

LFM = Wish(recsys.LFM(epochs=3))
LABEL = "LFM (epochs 3)"


@pytest.fixture
def desk(dataset):
    desk = desk_for(dataset)
    desk.ask(LFM)
    finished(desk)
    return desk


def restarted(desk):
    site.cache_clear()
    return desk_for(desk.bench.dataset, desk.board)


def test_the_same_request_comes_from_the_cache_and_one_changed_rating_does_not(desk, files):
    assert not desk.is_cached(finished(desk)[LABEL])
    desk.ask(LFM)
    assert all(entry.outcome for entry in desk.entries()) and desk.is_cached(finished(desk)[LABEL])
    lines = files[0].read_text().splitlines()
    lines[900] = ",".join([*lines[900].split(",")[:2], "3.0", lines[900].split(",")[3]])
    files[0].write_text("\n".join(lines))
    with files[0].open("rb") as file:
        other = desk_for(site().add("ratings.csv", file, {}, [desk.bench.dataset]), desk.board)
    assert all(entry.job for entry in other.entries())


def test_a_restart_retrains_only_what_an_older_algorithm_made(desk, monkeypatch):
    monkeypatch.setattr(recsys.LFM, "version", 2)
    assert [entry.label for entry in restarted(desk).entries() if not entry.outcome] == [LABEL]


def test_a_damaged_run_costs_that_run_only_and_says_so(desk):
    (desk.bench.dataset.results.folder / desk.bench.name(LFM)).write_bytes(b"damaged")
    desk = restarted(desk)
    assert [entry.label for entry in desk.entries() if not entry.outcome] == [LABEL]
    assert "damaged" in desk.notices[0] and finished(desk)[LABEL].outcome


def test_a_full_disk_costs_that_run_only_and_says_so(desk, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(archive.os, "fsync", full)
        desk.ask(Wish(recsys.ItemCF()))
        entries = finished(desk)
    assert "disk is full" in entries.pop("ItemCF").problem and all(each.outcome for each in entries.values())
    desk.ask(Wish(recsys.ItemCF()))
    assert finished(desk)["ItemCF"].outcome


def test_another_split_shows_none_of_the_first_ones_runs(desk):
    before = finished(desk)["Popularity"].outcome
    desk.set_split(recsys.Split(method="random"))
    assert not any(entry.outcome for entry in desk.entries()[:1])
    assert finished(desk)["Popularity"].outcome is not before
    with pytest.raises(recsys.InputError, match="nothing to test on"):
        desk.set_split(recsys.Split(date="2050-01-01"))


def test_removing_frees_the_files_and_cancelling_takes_it_off_the_board(desk):
    results, name = desk.bench.dataset.results, desk.bench.name(LFM)
    desk.remove(finished(desk)[LABEL])
    desk.ask(Wish(recsys.LFM(epochs=3000, patience=0)))
    desk.cancel(desk.entries()[-1])
    assert not results.has(name) and not [label for label in finished(desk) if "LFM" in label]


def test_a_cancelled_search_keeps_its_best_which_becomes_the_default(desk):
    desk.ask(Wish(effort="normal"))
    while not (entry := desk.entries()[-1]).job.rows:
        time.sleep(0.01)
    desk.cancel(entry)
    best = desk.best(list(finished(desk).values()))
    assert best.label.startswith("Auto: ") and not best.search.finished and best.model == best.search.ranker


def test_a_read_only_desk_starts_and_changes_nothing(dataset):
    desk = desk_for(dataset, read_only=True)
    with pytest.raises(recsys.RecsysError, match="read-only"):
        desk.ask(LFM)
    assert desk.entries() == [] and not list(dataset.results.folder.iterdir())


@pytest.mark.parametrize(
    "model", [recsys.ALS(factors=1000), recsys.BayesianSVDpp(factors=200, epochs=10_000)]
)
def test_settings_past_the_demos_limits_are_refused_before_they_start(dataset, model):
    with pytest.raises(recsys.LimitError, match="your own machine"):
        desk_for(dataset).ask(Wish(model))


def test_the_report_is_self_contained_and_its_code_reproduces_each_figure(desk, files, monkeypatch):
    monkeypatch.chdir(files[0].parent)
    entries = desk.ready()
    comparison = desk.comparison(entries, liked_above=float("-inf"))
    for label, evaluation in comparison.evaluations.items():
        printed = []
        exec(reproduction(desk.bench, comparison, label), {"print": printed.append})
        assert dict(printed[0]) == dict(evaluation)
    report = html_report(desk.bench, comparison, colours_of(entries), None)
    assert comparison.verdict[0] in report and "<script src" not in report and "Precision@10" in report


def test_a_stored_board_of_format_1_opens(tmp_path):
    shutil.copytree(
        Path(__file__).parents[1] / "core" / "fixtures" / "format-1" / "store", tmp_path / "store"
    )
    board = Board.from_record(read_record(next(tmp_path.rglob("board.json"))), problems := [])
    assert (board.split.seed, board.wishes[0].model.factors, problems) == (3, 2, [])
