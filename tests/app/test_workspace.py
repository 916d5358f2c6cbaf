import io
import shutil
import time
from dataclasses import replace
from pathlib import Path

import pytest

import recsys
from pages.common.report import html_report
from pages.common.state import app_state
from pages.common.widgets import colours_of
from recsys.service.plan import RunPlan
from recsys.service.reproduction import reproduction
from recsys.service.requests import AutoRequest, TrainRequest
from recsys.service.run_comparison import RunComparison
from recsys.service.run_store import DamagedResult
from recsys.storage import archive
from recsys.storage.records import read_record
from tests.app.conftest import finished, workspace_for

LFM = TrainRequest(recsys.LFM(epochs=3))
LABEL = "LFM (epochs 3)"


@pytest.fixture
def workspace(dataset):
    workspace = workspace_for(dataset)
    workspace.submit(LFM)
    finished(workspace)
    return workspace


def restarted(workspace):
    app_state.cache_clear()
    return workspace_for(workspace.store.dataset, workspace.plan)


def trained_again(workspace):
    return [label for label, run in finished(workspace).items() if not workspace.is_cached(run)]


def test_the_same_request_comes_from_the_cache_and_one_changed_rating_does_not(workspace, files):
    assert not workspace.is_cached(finished(workspace)[LABEL])
    workspace.submit(LFM)
    assert all(run.outcome for run in workspace.runs()) and workspace.is_cached(finished(workspace)[LABEL])
    lines = files[0].read_text().splitlines()
    lines[900] = ",".join([*lines[900].split(",")[:2], "3.0", lines[900].split(",")[3]])
    files[0].write_text("\n".join(lines))
    with files[0].open("rb") as file:
        other = workspace_for(
            app_state().add({"ratings.csv": file}, {}, [workspace.store.dataset]), workspace.plan
        )
    assert other.runs() == []
    assert trained_again(other) == [request.title() for request in other.requests]


def test_a_restart_retrains_only_what_an_older_algorithm_made(workspace, monkeypatch):
    monkeypatch.setattr(recsys.LFM, "version", recsys.LFM.version + 1)
    assert trained_again(restarted(workspace)) == [LABEL]


def test_a_damaged_run_costs_that_run_only_and_says_so(workspace):
    workspace.store.dataset.results.path(workspace.store.key(LFM)).write_bytes(b"damaged")
    workspace = restarted(workspace)
    assert trained_again(workspace) == [LABEL]
    assert "damaged" in workspace.notices[0] and finished(workspace)[LABEL].outcome


def test_a_full_disk_costs_that_run_only_and_says_so(workspace, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    workspace.plans.save(replace(workspace.plan, requests=(LFM, TrainRequest(recsys.ItemCF()))))
    with monkeypatch.context() as patch:
        patch.setattr(archive.os, "fsync", full)
        runs = finished(workspace)
    assert "disk is full" in runs.pop("ItemCF").problem and all(each.outcome for each in runs.values())
    workspace.submit(TrainRequest(recsys.ItemCF()))
    assert finished(workspace)["ItemCF"].outcome


def test_another_split_shows_none_of_the_first_ones_runs(workspace):
    before = finished(workspace)["Popularity"].outcome
    workspace.set_split(recsys.Split(method="random"))
    assert workspace.runs() == []
    assert finished(workspace)["Popularity"].outcome is not before
    with pytest.raises(recsys.InputError, match="nothing to test on"):
        workspace.set_split(recsys.Split(date="2050-01-01"))


def test_removing_frees_the_files_and_cancelling_takes_it_off_the_plan(workspace):
    results, name = workspace.store.dataset.results, workspace.store.key(LFM)
    workspace.remove(finished(workspace)[LABEL])
    workspace.submit(TrainRequest(recsys.LFM(epochs=3000, patience=0)))
    workspace.cancel(workspace.runs()[-1])
    assert not results.has(name) and not [label for label in finished(workspace) if "LFM" in label]


def test_a_cancelled_search_keeps_its_best(workspace):
    workspace.submit(AutoRequest("normal"))
    while not (run := workspace.runs()[-1]).job.trials:
        time.sleep(0.01)
    workspace.cancel(run)
    best = next(run for run in finished(workspace).values() if run.is_auto)
    assert best.label.startswith("Auto: ") and not best.search.finished and best.model == best.search.ranker


def test_recommend_opens_on_the_verdicts_model_or_says_why_not(workspace):
    runs = finished(workspace)
    compared = RunComparison(workspace.store, list(runs.values()))
    assert compared.default_ranker() == (runs[compared.comparison.choice], "")
    close = next(each for each in compared.comparison.ranking.tied if not runs[each].model.predicts_ratings)
    for label, opens_on_auto in ((close, True), ("Popularity", False)):
        as_auto = runs | {label: replace(runs[label], request=AutoRequest("normal"))}
        default, reason = RunComparison(workspace.store, list(as_auto.values())).default_ranker()
        assert default.is_auto == (compared.comparison.choice in reason) == opens_on_auto


def test_a_guest_changes_nothing_and_starts_only_what_the_owner_asked_for(dataset):
    workspace = workspace_for(dataset, read_only=True)
    for change in (lambda: workspace.submit(LFM), lambda: workspace.set_repeats(True)):
        with pytest.raises(recsys.RecsysError, match="read-only"):
            change()
    assert workspace.runs() == [] and not list(dataset.results.folder.iterdir())
    assert [run.request for run in finished(workspace).values()] == workspace.requests


@pytest.mark.parametrize(
    "model", [recsys.ALS(factors=1000), recsys.BayesianSVDpp(factors=200, epochs=10_000)]
)
def test_settings_past_the_demos_limits_are_refused_before_they_start(dataset, model):
    with pytest.raises(recsys.LimitError, match="your own machine"):
        workspace_for(dataset).submit(TrainRequest(model))


def test_the_report_is_self_contained_and_its_code_reproduces_each_figure(workspace, files, monkeypatch):
    monkeypatch.chdir(files[0].parent)
    runs = workspace.finished_runs()
    compared = RunComparison(workspace.store, runs, liked_above=float("-inf"))
    comparison = compared.comparison
    for label, evaluation in comparison.evaluations.items():
        printed = []
        exec(reproduction(workspace.store, comparison, label), {"print": printed.append})
        assert dict(printed[0]) == dict(evaluation)
    report = html_report(compared, colours_of(runs))
    assert comparison.verdict[0] in report and "<script src" not in report and "Precision@10" in report


def test_a_stored_plan_of_format_1_opens(tmp_path):
    shutil.copytree(
        Path(__file__).parents[1] / "core" / "fixtures" / "format-1" / "store", tmp_path / "store"
    )
    plan = RunPlan.from_record(read_record(next(tmp_path.rglob("board.json"))), problems := [])
    assert (plan.split.seed, plan.requests[0].model.factors, problems) == (3, 2, [])


def test_reading_the_status_starts_and_deletes_nothing(workspace):
    (path := workspace.store.dataset.results.path(workspace.store.key(LFM))).write_bytes(b"damaged")
    with pytest.raises(DamagedResult):
        workspace.runs()
    assert path.read_bytes() == b"damaged" and not workspace.job(workspace.store.key(LFM))


def test_keys_cover_the_models_versions_and_the_names_that_a_model_reads(workspace, monkeypatch):
    requests = [AutoRequest("quick"), TrainRequest(recsys.Content()), LFM]

    def changed_by(change):
        before = [workspace.store.key(request) for request in requests]
        change()
        return [workspace.store.key(request) != key for request, key in zip(requests, before, strict=True)]

    names = io.BytesIO(b"movieId,title\n1,Up\n2,Jaws\n")
    assert changed_by(lambda: monkeypatch.setattr(recsys.EASE, "version", 2)) == [True, False, False]
    assert changed_by(lambda: workspace.store.dataset.add_item_file("other.csv", names, recsys.Limits())) == [
        True,
        True,
        False,
    ]


def test_changes_from_two_tabs_add_up(workspace, dataset):
    stale, row = workspace_for(dataset), finished(workspace)[LABEL]
    workspace.submit(TrainRequest(recsys.ItemCF()))
    stale.remove(row)
    assert "ItemCF" in (runs := finished(workspace)) and LABEL not in runs


def test_one_row_of_auto_can_go_and_come_back_from_the_cache(workspace):
    def autos():
        return [run for run in finished(workspace).values() if run.is_auto]

    workspace.submit(auto := AutoRequest("quick"))
    ranker, rater = autos()
    workspace.remove(rater)
    assert [run.label for run in autos()] == [ranker.label]
    workspace.submit(auto)
    assert len(autos()) == 2 and all(map(workspace.is_cached, autos()))
    workspace.remove(ranker)
    workspace.remove(rater)
    assert not autos() and not workspace.store.has(workspace.store.key(auto)) and not workspace.plan.hidden


def test_another_split_abandons_a_search(workspace):
    workspace.submit(auto := AutoRequest("normal"))
    job, before = workspace.runs()[-1].job, workspace.store
    while not job.trials:
        time.sleep(0.01)
    workspace.set_split(recsys.Split(method="random"))
    while job in app_state().queue.jobs():
        time.sleep(0.01)
    assert not before.has(before.key(auto))


def test_the_report_says_how_each_run_ended(workspace):
    workspace.submit(TrainRequest(recsys.BiasedMF(epochs=7, patience=0)))
    workspace.submit(TrainRequest(recsys.BiasedMF(**recsys.BiasedMF.presets["Overfit"] | {"patience": 2})))
    runs = list(finished(workspace).values())
    endings = [run.outcome.stopping for run in (runs[0], *runs[-2:])]
    assert endings[:2] == ["It has no epochs to choose among.", "It ran all 7 epochs."]
    assert f"validation chose {runs[-1].outcome.best_epoch} of" in endings[2]
    report = html_report(RunComparison(workspace.store, runs), colours_of(runs))
    assert all(ending in report for ending in endings)
