import io
import re
from pathlib import Path

import pytest
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.testing.v1 import AppTest

from pages.common.state import app_state
from recsys import Content, Split, SVDpp
from recsys.service.plan import PlanFile, RunPlan
from recsys.service.requests import TrainRequest
from tests.app.conftest import finished, workspace_for
from tests.data import shop_rows

ROOT = Path(__file__).parents[2]
PAGES = ["data", "train", "compare", "embeddings", "recommend"]
INPUTS = ROOT / "tests" / "core" / "reading" / "inputs"


def visit(page, **address):
    """Each page also works when it is run alone."""
    app = AppTest.from_file(str(ROOT / "pages" / f"{page}.py"), default_timeout=120)
    app.query_params.update(address)
    return run(app)


def run(target):
    app = target.run()
    assert not app.exception
    return app


def one(widgets, label):
    return next(each for each in widgets if each.label == label)


def said(elements):
    return " ".join(each.value for each in elements).replace("\\", "")


def listed(app, number=0):
    return [cell.split("**")[1].replace("\\", "") for cell in app.table[number].value["Item"]]


@pytest.mark.parametrize("page", PAGES)
def test_a_first_visitor_sees_results_on_any_page(page):
    app = visit(page)
    assert not app.error and not app.warning
    assert app.get("plotly_chart") or app.get("progress") or len(listed(app)) == 10


@pytest.mark.parametrize(
    "name", ["clean.csv", "clicks.csv", "matrix-named.csv", "orders.csv", "watched-unrated.csv"]
)
def test_every_page_copes_with_a_tiny_upload(name):
    with (INPUTS / name).open("rb") as file:
        dataset = app_state().add({name: file}, {}, [])
    assert all(each.outcome for each in finished(workspace_for(dataset)).values())
    for page in PAGES:
        app = visit(page, data=dataset.id)
        assert not app.error or (page == "compare" and "too little" in said(app.error))
        for option in {
            "embeddings": ["users", "factors"],
            "recommend": ["new", "everyone"],
        }.get(page, []):
            assert not run(app.button_group[0].set_value(option)).error


def test_an_upload_is_shown_corrected_and_survives_a_bad_one(files):
    app = visit("data")
    app = run(app.file_uploader[0].upload("mine.csv", files[0].read_bytes()))
    assert one(app.metric, "Users").value == "120" and "private to you" in said(app.caption)
    one(app.selectbox, "Swap users and items").set_value(True)
    app = run(one(app.button, "Read it this way").click())
    assert one(app.metric, "Users").value == "60"
    app = run(app.file_uploader[0].upload("bad.csv", (INPUTS / "one-column.csv").read_bytes()))
    assert "one column" in said(app.error) and one(app.metric, "Users").value == "60"


def test_an_upload_past_the_limit_says_how_to_run_locally(files, monkeypatch):
    monkeypatch.setenv("RECSYS_MAX_ROWS", "100")
    app = run(visit("data").file_uploader[0].upload("mine.csv", files[0].read_bytes()))
    assert (
        "100 rows" in said(app.error)
        and "your own machine" in said(app.error)
        and app_state().datasets.all() == []
    )


def test_rules_and_a_second_model_shape_the_lists(dataset):
    app = visit("recommend", data=dataset.id, user="1", model="ease", beside="popularity")
    assert listed(app)[0].startswith("Drama") and listed(app) != listed(app, 1)
    app = run(one(app.button, "Rules").click())
    app = run(one(app.multiselect, "Only these categories").select("Horror"))
    assert all(name.startswith("Horror") for name in listed(app) + listed(app, 1))
    app = run(app.text_area[0].set_value("2\n1"))
    assert "1 of the 60 items pass the rules" in said(app.info)


@pytest.mark.parametrize(
    ("address", "warning"),
    [
        ({"user": "nobody"}, "no user “nobody”"),
        ({"data": "../local"}, "deleted, or has expired"),
        ({"share": "0" * 32}, "revoked"),
        ({"data": "example", "model": "magic"}, "no finished run"),
        ({"data": "example", "run": "als,factors=lots"}, "factors is 'lots'"),
        ({"data": "example", "split": "method=latest"}, "needs a time"),
    ],
)
def test_a_wrong_address_is_named(address, warning):
    assert warning in said(visit("recommend", **address).warning)


def test_limits_hold_for_runs_that_arrive_in_the_address():
    app = visit("train", run="als,factors=1024")
    assert "at most 256 factors" in said(app.markdown)


def test_a_random_split_offers_cross_validation(dataset):
    PlanFile(dataset).save(RunPlan(Split(method="random")))
    app = visit("compare", data=dataset.id)
    app = run(one(app.button, "Cross-validate").click())
    while not app.table:
        app = run(app)
    assert app.table[0].value.loc["EASE", "NDCG@10"].count("±") == 1


def test_a_backtest_on_request_takes_over_the_verdict(dataset):
    app = run(one(visit("compare", data=dataset.id).button, "Backtest").click())
    while "4 successive windows" not in said(app.markdown):
        app = run(app)
    named = re.match(r"\*\*Use (.*?):", said(app.success))[1]
    assert f"Top 10 from {named}" in said(visit("recommend", data=dataset.id).markdown)


def test_the_days_can_be_set(dataset):
    app = visit("train", data=dataset.id)
    assert "tested on the 14 days from" in said(app.caption)
    app = run(one(app.number_input, "Days").set_value(10))
    assert "tested on the 10 days from" in said(run(one(app.button, "Use this split").click()).caption)


def test_a_shop_is_asked_once_what_its_lists_are_for_and_every_page_follows():
    file = io.BytesIO(shop_rows().to_csv(index=False).encode())
    dataset = app_state().add({"shop.csv": file}, {}, [])
    app = visit("recommend", data=dataset.id, model="buyagain")
    assert "What are the lists for?" in said(app.markdown)
    assert "Bought before" not in app.table[0].value.to_string()
    app = run(one(app.button, "The next order, repeats too").click())
    assert "Bought before" in app.table[0].value.to_string()
    for page in PAGES:
        app = visit(page, data=dataset.id)
        assert "What are the lists for?" not in said(app.markdown)
        assert one(app.selectbox, "The lists hold").value == "yes" and not app.error
    assert "Use BuyAgain" in said(visit("compare", data=dataset.id).success)


def test_an_upload_that_was_read_leaves_streamlits_memory(files, monkeypatch):
    """This pins our use of Streamlit's upload manager, which is not public."""
    remove_file, left = MemoryUploadedFileManager.remove_file, []

    def watched(manager, session_id, file_id):
        before = len(manager.get_files(session_id, [file_id]))
        remove_file(manager, session_id, file_id)
        left.append((before, len(manager.get_files(session_id, [file_id]))))

    monkeypatch.setattr(MemoryUploadedFileManager, "remove_file", watched)
    run(visit("data").file_uploader[0].upload("mine.csv", files[0].read_bytes()))
    assert left == [(1, 0)]


def test_train_offers_only_the_models_that_suit_the_data(dataset):
    def offered(**address):
        return {group.label: group.options for group in visit("train", **address).button_group[:3]}

    timed, plain = offered(data=dataset.id), offered(data="example")
    assert timed["By order or by words"] == ["NextItem", "Content"] and "SVD++" in timed["Predicted ratings"]
    assert plain["By order or by words"] == ["Content"] and "Predicted ratings" not in offered(data="shop")


def test_an_item_that_nobody_has_is_marked_as_new(dataset, files):
    names = files[1].read_bytes() + b"99,Drama film 99,Drama\n"
    dataset.add_item_file("movies.csv", io.BytesIO(names), app_state().limits)
    PlanFile(dataset).save(RunPlan(Split(), (TrainRequest(Content()), TrainRequest(SVDpp()))))
    app = visit("recommend", data=dataset.id, user="1", model="content", allow="99")
    assert listed(app) == ["Drama film 99 (new)"] and "New, and like" in app.table[0].value
    assert not run(app.button_group[0].set_value("everyone")).error
    app = visit("embeddings", data=dataset.id, model="content", item="99")
    assert '"name":"New"' in app.get("plotly_chart")[0].proto.spec


def test_someone_news_unknown_items_are_named_and_skipped(dataset):
    app = visit("recommend", data=dataset.id, rated=["2:5", "gone:5", "1:77"], **{"for": "new"})
    assert "not met them: gone" in said(app.warning) and all(
        name.startswith("Horror") for name in listed(app)
    )


def test_a_model_without_factors_claims_none():
    app = visit("embeddings", model="popularity", show="factors")
    assert "Popularity learns no factors" in said(app.info)


def test_everyones_file_warns_of_short_and_missing_lists(dataset):
    ratings = app_state().reading(dataset).ratings.to_frame()
    have_both = (ratings[ratings["item"].isin(["1", "4"])].groupby("user").size() == 2).sum()
    app = visit("recommend", data=dataset.id, allow="1,4", **{"for": "everyone"})
    assert f"120 lists have fewer than 10 items ({have_both} of them none" in said(app.warning)


def test_a_list_that_is_gone_is_never_skipped_in_silence(dataset):
    app = visit("recommend", data=dataset.id, block_list="0" * 32)
    assert "no longer stored" in said(app.error) and not app.table
    assert len(listed(run(one(app.button, "Go on without the block list").click()))) == 10


def test_a_newcomer_can_give_any_of_eleven_ratings():
    rows = "".join(f"u{user},i{(user + k) % 15},{k}\n" for user in range(30) for k in range(11))
    dataset = app_state().add(
        {"r.csv": io.BytesIO(f"user,item,rating\n{rows}".encode())}, {"missing": False}, []
    )
    app = visit("recommend", data=dataset.id, **{"for": "new"})
    assert app.button_group[1].options == [str(value) for value in range(11)]


@pytest.mark.parametrize(
    "view", [{"n": "-3"}, {"niche": "nan"}, {"zoom": "1,1,x"}, {"folds": "1"}, {"hit": "9"}]
)
def test_a_wrong_number_in_the_address_gives_the_default(dataset, view):
    for page in PAGES[2:]:
        assert not visit(page, data=dataset.id, **view).error
