"""A workspace that release 0.1.0 stored, with every kind of result."""

import shutil
from pathlib import Path

import pandas as pd

import recsys
from pages.common.state import app_state
from recsys.data.reading import Reading
from recsys.embedding.maps import Map
from recsys.evaluation.experiment import Outcome
from recsys.search.auto import SearchResult
from recsys.storage import archive
from recsys.storage.dataset import Dataset
from recsys.storage.results import ResultKey
from tests.app.conftest import finished, workspace_for

STORED = Path(__file__).parents[1] / "core" / "fixtures" / "format-1" / "workspace"


def test_a_shared_link_opens_it_and_its_runs_are_trained_again(tmp_path, monkeypatch):
    monkeypatch.setenv("RECSYS_LOCAL", "1")
    shutil.copytree(STORED, tmp_path / "home" / "local")
    dataset = app_state().datasets.find_shared(next((STORED / "shares").iterdir()).name)
    workspace = workspace_for(dataset, read_only=True, notices=(problems := []))
    runs = finished(workspace)
    assert {"ALS (factors 2)", "Tuned ItemCF"} < runs.keys() and sum(
        run.is_auto for run in runs.values()
    ) == 2
    assert workspace.plan.split == recsys.Split(method="random", seed=3) and not problems
    listed = workspace.store.fitted(runs["ALS (factors 2)"].model).recommend(["0"], n=3)
    assert listed["item"].tolist() == ["4", "7", "11"]


def test_each_of_its_results_still_opens():
    dataset = Dataset(next((STORED / "data").iterdir()))
    ratings = archive.read(dataset.folder / dataset.metadata.reading, Reading).ratings
    kinds = {
        "model": recsys.Recommender,
        "outcome": Outcome,
        "search": SearchResult,
        "folds": pd.DataFrame,
        "tsne-items": Map,
    }
    keys = [ResultKey(*path.name.split(".")) for path in dataset.results.folder.iterdir()]
    found = [dataset.results.read(key, kinds[key.part], ratings) for key in keys]
    lists = [each.recommend(["0"], n=3) for each in found if isinstance(each, recsys.Recommender)]
    assert len(found) == 16 and [len(each) for each in lists] == [3] * 6
