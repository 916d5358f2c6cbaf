import io
import os
import shutil
import time
from pathlib import Path

import pytest

import recsys
from recsys.evaluation.experiment import Outcome
from recsys.recommending.recommender import Recommender
from recsys.storage.dataset_store import DatasetStore
from recsys.storage.results import ResultKey

LIMITS = recsys.Limits()


@pytest.fixture
def store(tmp_path):
    return DatasetStore(tmp_path / "store", keep_seconds=3600)


@pytest.fixture
def dataset(store, files):
    return store.add({"mine.csv": io.BytesIO(files[0].read_bytes())}, {}, LIMITS, [])


def test_reading_again_keeps_the_names_and_a_failure_changes_nothing(dataset, files):
    dataset.add_item_file("movies.csv", io.BytesIO(files[1].read_bytes()), LIMITS)
    dataset.read_again({"value": False}, LIMITS)
    with pytest.raises(recsys.InputError):
        dataset.read_again({"user": "no such column"}, LIMITS)
    with pytest.raises(recsys.InputError):
        dataset.add_item_file("bad.csv", io.BytesIO(b""), LIMITS)
    ratings = dataset.load_reading(LIMITS).ratings
    assert ratings.kind == "interactions" and ratings.catalog.names_of(["1"]).tolist() == ["Drama film 1"]


@pytest.mark.parametrize("pattern", ["reading-*", "about.json"])
def test_damage_does_not_lose_the_data(dataset, files, pattern):
    next(dataset.folder.glob(pattern)).write_bytes(b"damaged")
    assert dataset.load_reading(LIMITS).ratings.digest == recsys.read_ratings(files[0]).digest


def test_the_same_file_is_stored_once_for_its_owner_only(store, dataset, files):
    def add(own):
        return store.add({"mine.csv": io.BytesIO(files[0].read_bytes())}, {}, LIMITS, own)

    assert add([dataset]) == dataset != add([])


def test_only_the_exact_token_opens_it(store, dataset):
    link = store.share(dataset)
    assert store.find(dataset.id) == store.find_shared(link) == dataset
    for text in ("", ".", f"../data/{dataset.id}", dataset.id[:-1], link):
        assert store.find(text) is None
    assert store.find_shared(dataset.id) is None
    store.revoke(dataset)
    assert store.find_shared(link) is None and store.share(dataset) != link


def test_expiry_removes_everything(store, dataset):
    link = store.share(dataset)
    for path in (dataset.upload, store.root / "shares" / link):
        os.utime(path, (time.time() - 7200,) * 2)
    assert store.all() == [] and store.find_shared(link) is None and dataset.upload.exists()
    store.sweep()
    assert not [path for path in store.root.rglob("*") if path.is_file()]


def test_a_store_of_format_1_opens_whole(tmp_path):
    shutil.copytree(Path(__file__).parent / "fixtures" / "format-1" / "store", tmp_path / "store")
    (dataset,) = DatasetStore(tmp_path / "store").all()
    ratings = dataset.load_reading(LIMITS).ratings
    assert (dataset.metadata.name, ratings.shape) == ("ratings.csv", (12, 9))
    assert list(dataset.metadata.item_files.values()) == ["movies.csv"]
    assert ratings.digest == dataset.metadata.digest and ratings.catalog.names_of(["1"]).tolist() == [
        "Drama film 1"
    ]
    assert dataset.results.read(ResultKey("run", "outcome"), Outcome, ratings).model.factors == 2
    assert (
        len(dataset.results.read(ResultKey("run", "model"), Recommender, ratings).recommend(["0"], n=2)) == 2
    )


def test_the_same_data_under_another_name_brings_its_results(store, dataset, files):
    dataset.results.write(ResultKey("key", "part"), 42, dataset.load_reading(LIMITS).ratings)
    copy = store.add({"copy.csv": io.BytesIO(files[0].read_bytes())}, {}, LIMITS, [dataset])
    assert (
        copy != dataset
        and copy.results.read(ResultKey("key", "part"), int, copy.load_reading(LIMITS).ratings) == 42
    )


def test_an_upload_of_format_1_is_read_again_into_events_and_opens_past_new_limits(tmp_path):
    shutil.copytree(Path(__file__).parent / "fixtures" / "format-1" / "workspace", tmp_path / "store")
    (dataset,) = DatasetStore(tmp_path / "store").all()
    merged = dataset.load_reading(recsys.Limits(rows=5)).ratings
    ratings = dataset.load_reading(LIMITS).ratings
    assert ratings.to_frame().equals(merged.to_frame()) and len(ratings.catalog) == 12
    assert len(ratings.events) == len(dataset.upload.read_text().splitlines()) - 1 > len(merged.events)


def test_item_files_add_up_and_each_can_be_removed(dataset, files):
    def described():
        catalog = dataset.load_reading(LIMITS).ratings.catalog
        return catalog.names_of(["1"])[0], catalog.categories_of(["1"])[0]

    dataset.add_item_file("movies.csv", io.BytesIO(files[1].read_bytes()), LIMITS)
    for shelf in ("Typo", "Sale"):
        dataset.add_item_file(
            "shelves.csv", io.BytesIO(f"movieId,category\n1,{shelf}\n2,New".encode()), LIMITS
        )
    assert described() == ("Drama film 1", "Drama|Sale")
    dataset.remove_file(next(iter(dataset.metadata.item_files)), LIMITS)
    assert described() == ("1", "Sale") and len(list(dataset.folder.glob("names-*"))) == 1


def test_a_workspace_holds_what_its_secret_was_given_and_dies_with_the_last(store, dataset, files):
    later = store.add({"later.csv": io.BytesIO(files[0].read_bytes())}, {}, LIMITS, [])
    secret = store.keep_in_workspace(chosen := "0" * 32, dataset)
    assert secret != chosen and store.keep_in_workspace(secret, later) == secret
    assert set(store.in_workspace(secret)) == {dataset, later}
    assert store.in_workspace("") == store.in_workspace("../data") == store.in_workspace(dataset.id) == []
    for each in (dataset, later):
        store.delete(each)
    assert not list((store.root / "workspaces").iterdir())


def test_a_long_text_is_found_by_its_name_only(dataset):
    texts = dataset.id_lists(by_owner=True)
    assert texts.find(texts.add("é,2")) == "é,2" and texts.find("../upload") is None


def test_newer_rows_extend_a_data_set_and_can_be_taken_out_again(store, files):
    header, *rows = files[0].read_bytes().splitlines(True)
    old, new = (io.BytesIO(b"".join([header, *part])) for part in (rows[:1500], rows[1000:]))
    dataset = store.add({"movies.csv": io.BytesIO(files[1].read_bytes()), "export.csv": old}, {}, LIMITS, [])
    before = dataset.metadata
    with pytest.raises(recsys.InputError, match=r"“other\.csv” lacks the columns of “export"):
        dataset.add_rows({"other.csv": io.BytesIO(b"customer,sku\na,b\n")}, LIMITS)
    assert dataset.metadata == before and len(list(dataset.folder.glob("rows-*"))) == 1

    ratings = dataset.add_rows({"export.csv": new}, LIMITS).ratings
    assert ratings.digest == recsys.read_ratings(files[0]).digest and len(ratings.catalog) == 60
    assert dataset.remove_file(list(dataset.metadata.later_files)[-1], LIMITS).ratings.digest == before.digest


def test_a_stored_upload_opens_even_if_its_reading_has_become_doubtful(store):
    text = b",Heat,Up\nAna,4,\nBo,,2\n"
    dataset = store.add({"m.csv": io.BytesIO(text)}, {"swap": False}, LIMITS, [])
    dataset.update(options={}, reading="from an earlier format")
    ratings = dataset.load_reading(LIMITS).ratings
    assert list(ratings.users) == ["Ana", "Bo"] and "could be items" in ratings.notes[-1].text
