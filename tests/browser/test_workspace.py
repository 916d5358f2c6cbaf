"""A hosted visitor's uploads, and the item files that belong to each."""

import io
import re

import pytest
from playwright.sync_api import expect

import recsys
from recsys.storage.dataset_store import DatasetStore
from tests.browser.driving import Server


@pytest.fixture
def second(files, tmp_path):
    """Other ratings under the same file name."""
    (path := tmp_path / "other" / "ratings.csv").parent.mkdir()
    path.write_text("".join(files[0].read_text().splitlines(True)[:1500]))
    return path


def uploads(visitor):
    labels = visitor.page.get_by_test_id("stText").filter(has_text="with its runs").all_inner_texts()
    return [label.partition(" (")[0] for label in labels]


def test_one_secret_opens_and_deletes_every_upload_whatever_came_between(arrive, files, second, tmp_path):
    with Server(tmp_path / "server") as server:
        visitor = arrive(server.url)
        visitor.upload(files[0])
        visitor.upload(second)
        visitor.sees("ratings.csv #2")
        labels, link = uploads(visitor), visitor.share_link()
        assert re.fullmatch(r"ratings\.csv #2 · \d+ \w+ \d\d:\d\d · \d+ kB", labels[0])

        visitor.page.keyboard.press("Escape")
        visitor.open_data("5 × 5 example")
        assert not re.search(r"\w{32}", visitor.share_link())
        server.kill()
        server.start()
        visitor.reload()
        tab = arrive(server.url + "/" + visitor.page.get_by_role("link", name="Train").get_attribute("href"))
        tab.open_data(labels[1])
        tab.go("Data")
        tab.reload()
        assert uploads(tab) == uploads(visitor) == labels

        tab.press("Delete my data")
        expect(tab.page.get_by_test_id("stPopoverBody").locator("strong")).to_have_count(2)
        tab.press("Delete for good")
        tab.sees("100,004")
        arrive(link).sees("has been revoked")
        assert not [*server.home.glob("hosted/data/*"), *server.home.glob("hosted/workspaces/*")]


def test_the_token_of_an_earlier_release_opens_what_it_did(arrive, hosted, files):
    store = DatasetStore(hosted.home / "hosted")
    first, later = (
        store.add({name: io.BytesIO(files[0].read_bytes())}, {}, recsys.Limits(), [])
        for name in ("a.csv", "b.csv")
    )
    later.update(earlier=[first.id])
    for dataset, names in ((later, ["b.csv", "a.csv"]), (first, ["a.csv"])):
        visitor = arrive(f"{hosted.url}/?data={dataset.id}")
        visitor.sees("private to you")
        assert [label.partition(" ·")[0] for label in uploads(visitor)] == names


def test_item_files_add_up_can_be_removed_and_stay_with_their_ratings(owner, second, tmp_path):
    (shelves := tmp_path / "shelves.csv").write_text("movieId,category\n1,Sale\n2,Sale\n")
    owner.upload(shelves, box=1)
    owner.press("Add it to ratings.csv")
    owner.sees("2 of 60 items in “shelves.csv”")
    owner.sees("60 of 60 items in “movies.csv”")
    owner.page.get_by_role("button", name="Remove").last.click()
    expect(owner.page.get_by_text("shelves.csv")).to_have_count(0)

    (books := tmp_path / "books.csv").write_text(
        "movieId,title\n" + "".join(f"{k},Book {k}\n" for k in range(61))
    )
    owner.upload(books, box=1)
    owner.sees("would rename 60 items")
    owner.upload(second)
    owner.sees("Item file: books.csv")
    owner.upload(shelves, box=1)
    owner.open_data(re.compile("ratings.csv ·"))
    owner.sees("Item file: movies.csv")
    assert "shelves.csv" not in owner.text and "books.csv" not in owner.text
    owner.go("Recommend")
    assert all(" film " in name for name in owner.listed())


def test_a_correction_is_answered_where_it_was_made_and_shows_everywhere(owner):
    owner.click("Change how it is read")
    owner.select("Item column", "userId")
    owner.select("User column", "userId")
    owner.press("Read it this way")
    expect(owner.page.get_by_test_id("stForm").get_by_text("Nothing was changed")).to_be_visible()
    owner.reload()
    owner.click("Change how it is read")
    owner.select("Swap users and items", "Yes")
    owner.press("Read it this way")
    owner.sees("“userId” as the item")
    expect(owner.page.get_by_text("USER · movieId")).to_be_attached()
