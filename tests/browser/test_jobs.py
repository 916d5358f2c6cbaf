"""Changes apply to what is stored, and every job can be seen and stopped."""

import pytest
from playwright.sync_api import expect

from tests.browser.driving import Server


@pytest.fixture
def local(files, tmp_path):
    with Server(tmp_path / "local", local=True, arguments=[files[0]]) as server:
        yield server
    assert "Traceback" not in server.log


def row(visitor, slug):
    return visitor.page.locator(f".st-key-run-{slug}")


def test_a_change_in_one_tab_keeps_those_of_another(owner, arrive):
    owner.go("Train")
    owner.finish_training()
    other = arrive(owner.page.url)
    for name in ("ItemCF", "UserCF"):
        other.pick(name)
    other.press("Train")
    other.finish_training()
    row(owner, "ease").get_by_role("button", name="Remove").click()
    expect(row(owner, "ease")).to_have_count(0)
    other.reload()
    for visitor in (owner, other):
        expect(row(visitor, "itemcf").or_(row(visitor, "usercf")).or_(row(visitor, "ease"))).to_have_count(2)


def test_every_job_has_a_row_and_a_cancel(arrive, local):
    visitor = arrive(f"{local.url}/train")
    visitor.finish_training()
    visitor.start_long_run()
    visitor.press("Options")
    visitor.pick("Random")
    visitor.press("Use this split")
    visitor.sees("tested on a random 20%")
    expect(visitor.page.get_by_role("progressbar")).to_have_count(1)

    visitor.page.keyboard.press("Escape")
    visitor.open_data("5 × 5 example")
    visitor.sees("…) on ratings.csv")
    visitor.press("Cancel")
    visitor.finish_training()
    assert "on ratings.csv" not in visitor.text


def test_cross_validation_can_be_cancelled(arrive, local):
    slow = "split=method=random&run=lfm,epochs=60,patience=0,decay=1&model=lfm,epochs=60,decay=1.0,patience=0"
    visitor = arrive(f"{local.url}/train?data=sample&folds=10&{slow}")
    visitor.finish_training()
    visitor.go("Compare")
    visitor.button("Cross-validate").click()
    visitor.button("Cancel").click()
    expect(visitor.button("Cross-validate")).to_be_visible()
    assert not list(local.home.rglob("*.folds"))


def test_a_split_that_needs_times_falls_back_when_they_go(owner):
    owner.go("Train")
    owner.press("Options")
    owner.pick("After a date")
    owner.press("Use this split")
    owner.go("Data")
    owner.click("Change how it is read")
    owner.select("Time column", "None")
    owner.press("Read it this way")
    owner.sees("so runs are now tested on a random 20%")
    for page in ("Train", "Compare", "Embeddings", "Recommend"):
        owner.go(page)
        expect(owner.page.get_by_test_id("stAlertContentError")).to_have_count(0)
    assert len(owner.listed()) == 10
