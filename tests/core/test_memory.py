"""The models' memory estimates, on which quotas rest, against the arrays that fitting really allocates."""

import tracemalloc

import pytest

import recsys
from recsys.data.synthetic import synthetic
from tests.data import ALL_MODELS

MODELS = [kind().with_settings(epochs=min(kind().epochs, 30)) for kind in ALL_MODELS]
MODELS += [
    recsys.ALS(factors=256, epochs=2),
    recsys.TwoStage(members=(recsys.ALS(epochs=2), recsys.Trending())),
]


@pytest.mark.parametrize("shape", [(200_000, 2000, 3000), (200_000, 40_000, 500)], ids=["square", "tall"])
@pytest.mark.parametrize("model", MODELS, ids=lambda model: model.label())
def test_fitting_takes_no_more_than_its_estimate(model, shape, monkeypatch):
    monkeypatch.setenv("RECSYS_THREADS", "2")
    model.fit(synthetic(3000, 200, 150))  # compiling and importing are no part of it
    ratings = synthetic(*shape)
    assert ratings.matrix.nnz and len(ratings.timeline.items)  # the data's own views
    tracemalloc.start()
    try:
        model.fit(ratings)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak <= model.estimated_bytes(ratings)
