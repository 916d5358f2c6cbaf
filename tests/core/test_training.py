import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info

import recsys
from recsys.compute.parallel import parallel_map
from recsys.data.synthetic import synthetic
from tests.data import planted

TRAIN, VALIDATION = recsys.split(synthetic(6000, 200, 150), method="random")
OVERFIT = {"factors": 16, "epochs": 80, "learning_rate": 0.03, "regularization": 0.0}


def test_without_validation_it_runs_exactly_its_epochs():
    seen = []
    history = recsys.SVDpp(epochs=7).fit(TRAIN, on_epoch=seen.append).history
    assert history["epoch"].tolist() == [row.epoch for row in seen] == [1, 2, 3, 4, 5, 6, 7]
    assert history["validation"].isna().all() and history["training"].is_monotonic_decreasing


def test_early_stopping_keeps_the_best_epoch():
    fitted = recsys.BiasedMF(**OVERFIT, patience=3).fit(TRAIN, VALIDATION)
    curve = fitted.history["validation"]
    assert len(curve) == curve.idxmin() + 1 + 3 < 80
    assert recsys.evaluate(fitted, VALIDATION)["rmse"] == pytest.approx(curve.min(), rel=1e-5)


def test_no_patience_keeps_the_last_epoch():
    fitted = recsys.BiasedMF(**OVERFIT, patience=0).fit(TRAIN, VALIDATION)
    curve = fitted.history["validation"]
    assert len(curve) == 80 and curve.iloc[-1] > 1.05 * curve.min()
    assert recsys.evaluate(fitted, VALIDATION)["rmse"] == pytest.approx(curve.iloc[-1], rel=1e-5)


@pytest.mark.parametrize("kind", [recsys.BiasedMF, recsys.SVDpp, recsys.LFM])
def test_divergence_names_the_setting_to_lower(kind):
    with pytest.raises(recsys.TrainingError, match="Lower the learning rate: it is 5,"):
        kind(learning_rate=5).fit(TRAIN)
    with pytest.raises(recsys.TrainingError, match="Lower the regularization: it is 5,000,"):
        kind(regularization=5000, learning_rate=0.03).fit(TRAIN)


def test_labels_name_the_settings_that_tell_models_apart():
    shared = {"factors": 16, "epochs": 7}
    models = [recsys.BiasedMF(**shared, regularization=value) for value in (0.1, 0.5)]
    models += [recsys.BiasedMF(**shared), recsys.ALS(**shared, seed=1)]
    assert [model.label(models) for model in models] == [
        "Biased MF (regularization 0.1, …)",
        "Biased MF (regularization 0.5, …)",
        "Biased MF (factors 16, epochs 7)",
        "ALS (factors 16, …)",
    ]


def test_cancelling_between_epochs():
    signal, seen = threading.Event(), []

    def watch(row):
        seen.append(row.epoch)
        if row.epoch == 2:
            signal.set()

    with pytest.raises(recsys.Cancelled):
        recsys.LFM().fit(TRAIN, on_epoch=watch, cancel=signal)
    assert seen == [1, 2]


@pytest.mark.parametrize(
    "settings",
    [{"factors": 0}, {"factors": 2.5}, {"epochs": "9"}, {"regularization": np.nan}, {"weighted": "yes"}],
)
def test_a_bad_setting_is_named(settings):
    with pytest.raises(recsys.InputError, match=next(iter(settings))):
        recsys.ALS(**settings)


def test_a_run_lists_from_all_the_data_with_the_epochs_that_validation_chose():
    ratings = synthetic(6000, 200, 150)
    run = recsys.Experiment(ratings).run(recsys.BiasedMF(**OVERFIT))
    assert run.outcome.stopped.epochs == run.outcome.best_epoch < 80
    assert run.fitted.recommend().equals(run.outcome.stopped.fit(ratings).recommend())


def test_a_runs_key_follows_the_data_the_split_the_settings_and_the_version(monkeypatch):
    def key(ratings=None, split=None, model=None):
        return recsys.Experiment(ratings or planted(), split or recsys.Split()).key(
            (model or recsys.ALS()).fingerprint()
        )

    frame = planted().to_frame()
    frame.loc[1000, "value"] = 3
    keys = [
        key(),
        key(recsys.read_ratings(frame)),
        key(split=recsys.Split(seed=1)),
        key(model=recsys.ALS(seed=1)),
    ]
    assert (
        key(recsys.read_ratings(planted().to_frame())) == key(model=recsys.ALS(regularization=20)) == keys[0]
    )
    monkeypatch.setattr(recsys.ALS, "version", 99)
    assert len({*keys, key()}) == 5


def test_user_neighbours_are_found_in_blocks():
    users = 6000
    ratings = synthetic(users * 30, users, 50)
    recsys.UserCF().fit(TRAIN)
    tracemalloc.start()
    recsys.UserCF().fit(ratings).recommend()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * users**2 / 2


def test_blas_is_serial_on_whichever_thread_computes_and_is_given_back():
    def blas_threads(_=None):
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    parallel_map(blas_threads, [0])
    before = blas_threads()
    with ThreadPoolExecutor(1) as other:
        assert other.submit(parallel_map, blas_threads, [0, 1]).result() == [{1}, {1}]
    assert parallel_map(blas_threads, [0]) == [{1}] and blas_threads() == before
