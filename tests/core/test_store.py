import io
import os
import shutil
import time
from pathlib import Path

import pytest

import recsys
from recsys.evaluation.experiment import Outcome
from recsys.recommending.recommender import Recommender
from recsys.storage.dataset_store import Shelf

LIMITS = recsys.Limits()


@pytest.fixture
def shelf(tmp_path):
    return Shelf(tmp_path / "shelf", keep_seconds=3600)


@pytest.fixture
def dataset(shelf, files):
    return shelf.add("mine.csv", io.BytesIO(files[0].read_bytes()), {}, LIMITS, [])


def test_reading_again_keeps_the_names_and_a_failure_changes_nothing(dataset, files):
    dataset.add_names("movies.csv", io.BytesIO(files[1].read_bytes()), LIMITS)
    dataset.read_again({"value": False}, LIMITS)
    with pytest.raises(recsys.InputError):
        dataset.read_again({"user": "no such column"}, LIMITS)
    with pytest.raises(recsys.InputError):
        dataset.add_names("bad.csv", io.BytesIO(b""), LIMITS)
    ratings = dataset.reading(LIMITS).ratings
    assert ratings.kind == "interactions" and ratings.catalog.names_of(["1"]).tolist() == ["Drama film 1"]


@pytest.mark.parametrize("pattern", ["reading-*", "about.json"])
def test_damage_does_not_lose_the_data(dataset, files, pattern):
    next(dataset.folder.glob(pattern)).write_bytes(b"damaged")
    assert dataset.reading(LIMITS).ratings.digest == recsys.read_ratings(files[0]).digest


def test_the_same_file_is_stored_once_for_its_owner_only(shelf, dataset, files):
    def add(own):
        return shelf.add("mine.csv", io.BytesIO(files[0].read_bytes()), {}, LIMITS, own)

    assert add([dataset]) == dataset != add([])


def test_only_the_exact_token_opens_it(shelf, dataset):
    link = shelf.share(dataset)
    assert shelf.find(dataset.id) == shelf.shared(link) == dataset
    for text in ("", ".", f"../data/{dataset.id}", dataset.id[:-1], link):
        assert shelf.find(text) is None
    assert shelf.shared(dataset.id) is None
    shelf.revoke(dataset)
    assert shelf.shared(link) is None and shelf.share(dataset) != link


def test_expiry_removes_everything(shelf, dataset):
    link = shelf.share(dataset)
    for path in (dataset.upload, shelf.root / "shares" / link):
        os.utime(path, (time.time() - 7200,) * 2)
    shelf.sweep()
    assert not [path for path in shelf.root.rglob("*") if path.is_file()]


def test_a_store_of_format_1_opens_whole(tmp_path):
    shutil.copytree(Path(__file__).parent / "fixtures" / "format-1" / "store", tmp_path / "store")
    (dataset,) = Shelf(tmp_path / "store").all()
    stored = dataset.about.reading
    ratings = dataset.reading(LIMITS).ratings
    assert (dataset.about.name, dataset.about.reading, ratings.shape) == ("ratings.csv", stored, (12, 9))
    assert ratings.digest == dataset.about.digest and ratings.catalog.names_of(["1"]).tolist() == [
        "Drama film 1"
    ]
    assert dataset.results.read("run.outcome", Outcome, ratings).model.factors == 2
    assert len(dataset.results.read("run.model", Recommender, ratings).recommend(["0"], n=2)) == 2


def test_the_same_data_under_another_name_brings_its_results(shelf, dataset, files):
    dataset.results.write("key.part", 42, dataset.reading(LIMITS).ratings)
    copy = shelf.add("copy.csv", io.BytesIO(files[0].read_bytes()), {}, LIMITS, [dataset])
    assert copy != dataset and copy.results.read("key.part", int, copy.reading(LIMITS).ratings) == 42
