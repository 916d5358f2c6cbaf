"""A workspace that release 0.1.0 stored, with every kind of result."""

import shutil
from pathlib import Path

import recsys
from pages.common.state import app_state
from recsys.service.plan import load_plan
from recsys.service.run_store import FoldsRequest
from tests.app.conftest import workspace_for

STORED = Path(__file__).parents[1] / "core" / "fixtures" / "format-1" / "workspace"
LISTS = {
    "Popularity": ["4", "7", "11"],
    "Baseline": ["4", "8", "3"],
    "ALS (factors 2)": ["4", "7", "11"],
    "Tuned ItemCF": ["3", "8", "11"],
    "Auto (quick): ALS": ["3", "8", "11"],
    "Auto (quick): Biased MF + Bayesian SVD++ blend": ["4", "3", "8"],
}


def test_it_opens_whole(tmp_path, monkeypatch):
    monkeypatch.setenv("RECSYS_LOCAL", "1")
    shutil.copytree(STORED, tmp_path / "home" / "local")
    (dataset,) = app_state().datasets.all()
    workspace = workspace_for(dataset, load_plan(dataset, problems := []))
    store, runs = workspace.store, workspace.finished_runs()
    lists = {run.label: store.fitted(run.model).recommend(["0"], n=3)["item"].tolist() for run in runs}
    assert lists == LISTS and not problems
    assert app_state().datasets.find_shared(dataset.metadata.share) == dataset
    assert store.tsne(recsys.ALS(factors=2), "items").points.shape == (12, 2)
    assert len(store.folds(FoldsRequest([run.model for run in runs], 2, None))) == 12
