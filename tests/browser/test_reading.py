"""Doubtful files, event types, and data that comes in several files."""

from playwright.sync_api import expect

from tests.browser.driving import ROOT
from tests.core.reading.examples import workbook

FILES = ROOT / "tests" / "core" / "reading" / "shops-and-logs"


def test_a_doubtful_file_waits_for_one_click(arrive, hosted):
    visitor = arrive(hosted.url)
    visitor.upload(FILES / "one-readers-library.csv")
    visitor.sees("“Author” was read as the user")
    expect(visitor.page.get_by_text("USER · Author")).to_be_attached()
    assert "data=" not in visitor.page.url
    visitor.press("Yes, read it this way")
    visitor.sees("private to you")


def test_a_refused_workbook_offers_its_sheets(arrive, hosted, tmp_path):
    rows = [["customer", "product", "quantity"], ["a", "x", 1], ["b", "y", 2]]
    (path := tmp_path / "book.xlsx").write_bytes(
        workbook({"Reviews": [["Text"], *[["fine"]] * 30], "Sales": rows})
    )
    visitor = arrive(hosted.url)
    visitor.upload(path)
    visitor.sees("could not be loaded")
    visitor.select("Sheets or files", "Sales")
    visitor.page.keyboard.press("Escape")
    visitor.press("Read it this way")
    visitor.sees("2 rows in the file")


def test_a_weight_can_be_edited(arrive, hosted):
    visitor = arrive(hosted.url)
    visitor.upload(FILES / "event-types.csv")
    visitor.sees("“view” 0.1")
    grid = visitor.page.get_by_test_id("stForm").get_by_test_id("stDataFrame")
    grid.click(position={"x": 30, "y": 50})
    for key in ("ArrowRight", "ArrowRight", "Enter"):
        visitor.page.keyboard.press(key, delay=100)
    visitor.page.locator("input.gdg-input").fill("0.25")
    visitor.page.keyboard.press("Enter", delay=300)
    visitor.press("Use these weights")
    visitor.sees("“view” 0.25")


def test_files_added_together_or_later_are_one_data_set_whose_runs_follow(arrive, hosted, files, tmp_path):
    header, *rows = files[0].read_text().splitlines(True)
    paths = [tmp_path / f"{name}.csv" for name in ("jan", "feb", "mar")]
    for path, part in zip(paths, (rows[:600], rows[600:1200], rows[1000:]), strict=True):
        path.write_text("".join([header, *part]))
    visitor = arrive(hosted.url)
    visitor.upload([*paths[:2], files[1]])
    visitor.sees("1,200 kept")
    visitor.upload(paths[2], box=2)
    visitor.sees(f"{len(rows):,} kept + 0 merged + 200 left out")
    visitor.go("Recommend")
    visitor.select("User ID", rows[-1].split(",")[0])
    assert all(" film " in name for name in visitor.listed())


def test_a_good_file_replaces_a_refused_one(arrive, hosted, files):
    visitor = arrive(hosted.url)
    visitor.upload(FILES.with_name("inputs") / "empty.csv")
    visitor.sees("The file is empty")
    visitor.upload(files[0])
    visitor.sees("ratings.csv: private to you")
