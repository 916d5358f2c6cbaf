"""One failure never costs the rest, and every error is one of ours."""

import io
import json
import random
import signal
import subprocess
import sys
import time
import zipfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import recsys
from recsys.compute import machine
from recsys.compute.parallel import thread_count
from recsys.data.synthetic import synthetic
from recsys.service import server
from recsys.storage.dataset_store import DatasetStore
from tests.data import changed, planted

RATINGS = planted()
MODELS = sorted((Path(__file__).parent / "fixtures").glob("*/*.recsys"))


@dataclass(frozen=True, kw_only=True)
class Greedy(recsys.ItemCF):
    title = "Greedy"

    def start(self, train):
        raise MemoryError


def test_a_model_that_fails_is_left_out_and_named():
    comparison = recsys.compare([recsys.SVDpp(learning_rate=5), Greedy(), recsys.EASE()], RATINGS)
    assert "EASE" in comparison.table.index and len(comparison.left_out) == 2
    assert "SVD++ (learning rate 5) is left out. Training diverged" in comparison.findings[0]
    assert comparison.findings[1] == "Greedy is left out. The memory ran out."


@pytest.mark.parametrize(
    "model", [recsys.BayesianSVDpp(), recsys.LFM(), recsys.SVDpp()], ids=lambda model: model.title
)
@pytest.mark.parametrize("shape", ["nearly all fives", "one rating a user", "rare ones", "tiny counts"])
def test_defaults_do_not_diverge_on_lopsided_values(model, shape):
    base, draws = synthetic(20_000, 600, 900), np.random.default_rng(0)
    values = {
        "nearly all fives": np.where(draws.random(len(base)) < 0.99, 5.0, 1.0),
        "one rating a user": 1.0 + base.user_codes % 5,
        "rare ones": 1.0 * (draws.random(len(base)) < 0.01),
        "tiny counts": draws.lognormal(-9, 3, len(base)),
    }[shape]
    kind = "interactions" if shape == "tiny counts" and not model.predicts_ratings else "ratings"
    listed = model.fit(changed(base, values=values, kind=kind)).recommend(base.users[:5])
    assert len(listed) == 50 and np.isfinite(listed["score"]).all()


@pytest.mark.parametrize(
    "call",
    [
        lambda fitted: fitted.recommend(reasons=-1),
        lambda fitted: fitted.recommend(blok=["i1"]),
        lambda fitted: fitted.recommend(niche="high"),
        lambda fitted: fitted.recommend(repeats="no"),
        lambda fitted: recsys.export_lists(fitted, io.BytesIO(), category="Drama"),
        lambda fitted: recsys.split(RATINGS.to_frame()),
        lambda fitted: recsys.evaluate(fitted, RATINGS.to_frame()),
        lambda fitted: recsys.evaluate(fitted.model, RATINGS),
        lambda fitted: recsys.compare(["als"], RATINGS),
        lambda fitted: recsys.compare(recsys.ALS(), RATINGS),
        lambda fitted: recsys.compare([], RATINGS, "random"),
        lambda fitted: recsys.cross_validate([recsys.ALS], RATINGS),
        lambda fitted: recsys.backtest([], RATINGS.to_frame()),
        lambda fitted: recsys.tune("als", RATINGS),
        lambda fitted: recsys.read_ratings(RATINGS.to_frame(), users="user"),
    ],
)
def test_a_wrong_argument_is_an_input_error(call):
    with pytest.raises(recsys.InputError):
        call(recsys.Popularity().fit(RATINGS))


def test_the_number_of_threads_may_be_empty_but_not_a_word(monkeypatch):
    monkeypatch.setenv("RECSYS_THREADS", "")
    assert thread_count() == min(32, machine.core_count())
    monkeypatch.setenv("RECSYS_THREADS", "many")
    with pytest.raises(recsys.InputError, match="RECSYS_THREADS"):
        thread_count()


@pytest.mark.parametrize(
    "limits",
    [
        {"memory.max": "690000000", "cpu.max": "50000 100000"},
        {
            "memory/memory.limit_in_bytes": "690000000",
            "cpu/cpu.cfs_quota_us": "50000",
            "cpu/cpu.cfs_period_us": "100000",
        },
    ],
)
def test_a_containers_limits_count_and_not_the_hosts(limits, tmp_path, monkeypatch):
    for name, text in limits.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(machine, "_CGROUP", tmp_path)
    monkeypatch.setattr(machine, "_number", machine._number.__wrapped__)
    assert (machine.total_memory(), machine.core_count()) == (690e6, 1) and machine.free_memory() < 690e6


def use(path):
    fitted = recsys.load(path)
    fitted.recommend(reasons=2), fitted.recommend_for(fitted.ratings.items[-2:]), fitted.similar()
    if fitted.predicts_ratings:
        fitted.breakdown(fitted.ratings.users[-1], fitted.ratings.items)


@pytest.mark.parametrize("model", MODELS, ids=lambda path: path.stem)
def test_arrays_that_disagree_are_refused_at_load(model, tmp_path):
    path, refused = tmp_path / "model.recsys", 0
    with zipfile.ZipFile(model) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    for name in members.keys() - {"manifest.json"}:
        array = np.load(io.BytesIO(members[name]))
        for wrong in (array[:-1], *([array + 10_000] if array.dtype.kind in "iu" else [])):
            np.save(content := io.BytesIO(), wrong)
            with zipfile.ZipFile(path, "w") as archive:
                for each, member in (members | {name: content.getvalue()}).items():
                    archive.writestr(each, member)
            try:
                recsys.load(path)
            except recsys.InputError:
                refused += 1
            else:
                use(path)
    assert refused > 4


def test_a_flipped_bit_is_refused_or_changes_nothing(tmp_path):
    (fitted := recsys.EASE().fit(RATINGS.take(slice(60)))).save(path := tmp_path / "model.recsys")
    whole, expected = path.read_bytes(), fitted.recommend()
    for bit in random.Random(0).sample(range(8 * len(whole)), 400):
        damaged = bytearray(whole)
        damaged[bit // 8] ^= 1 << bit % 8
        path.write_bytes(damaged)
        with suppress(recsys.InputError):
            assert recsys.load(path).recommend().equals(expected)


def test_a_model_is_not_read_as_ratings():
    with pytest.raises(recsys.InputError, match="saved model"):
        recsys.read_ratings(MODELS[0])


@pytest.mark.parametrize("record", [{"format": 99}, {"format": 2, "name": 5, "options": [], "later": 1}, [1]])
def test_one_unreadable_data_set_blocks_no_other(record, tmp_path):
    store = DatasetStore(tmp_path)

    def add(text):
        return store.add({"a.csv": io.BytesIO(text)}, {}, recsys.Limits(), store.all())

    (add(b"user,item\na,x\n").folder / "about.json").write_text(json.dumps(record))
    assert add(b"user,item\nb,y\n") in store.all() and all(each.metadata.name.lower() for each in store.all())


def test_a_data_set_that_lost_its_upload_still_has_a_size(tmp_path):
    dataset = DatasetStore(tmp_path).add({"a.csv": io.BytesIO(b"user,item\na,x\n")}, {}, recsys.Limits(), [])
    assert dataset.size == 14
    (dataset.folder / "upload").unlink()
    assert dataset.size == 0


def test_sweeping_goes_on_after_a_failed_warm_up_and_a_failed_sweep(monkeypatch):
    outcomes = [OSError(), SystemExit()]

    def sweep(_):
        raise outcomes.pop(0)

    monkeypatch.setattr(server, "_SWEEP_SECONDS", 0)
    monkeypatch.setattr(server.AppState, "sweep", sweep)
    with pytest.raises(SystemExit):
        server._maintain(None)


def test_a_damaged_cache_of_kernels_is_compiled_again(tmp_path, monkeypatch):
    """This pins our use of Numba's cache class, which is not public."""
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    code = "import numpy as np; from recsys.compute.top_n import best_columns as best; "
    command = [sys.executable, "-c", code + "assert best(np.eye(2), np.zeros(2, 'f'), 1)[0][1] == 1"]
    subprocess.run(command, check=True)
    cached = list(tmp_path.rglob("*.nb[ic]"))
    for path in cached:
        path.write_bytes(path.read_bytes()[:40])
    subprocess.run(command, check=True)
    assert cached and all(path.stat().st_size > 40 for path in cached)


def test_a_terminated_export_leaves_no_partial_file(tmp_path):
    recsys.Popularity().fit(synthetic(200_000, 60_000, 500)).save(tmp_path / "model.recsys")
    command = [sys.executable, "-m", "recsys", "recommend", "model.recsys", "-o", "top.xlsx"]
    with subprocess.Popen(command, cwd=tmp_path) as process:
        while not list(tmp_path.glob(".partial-*/*")):
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(signal.SIGTERM)
    assert process.returncode == 143 and [path.name for path in tmp_path.iterdir()] == ["model.recsys"]
