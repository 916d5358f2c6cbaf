import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.driving import PHONE, ROOT


def test_upload_train_see_the_curves_and_the_map_and_read_a_list(owner):
    owner.go("Train")
    owner.pick("LFM")
    owner.pick("Biased MF")
    owner.press("Train")
    owner.go("Data")  # training goes on meanwhile
    owner.go("Train")
    owner.finish_training()
    for name in ("LFM", "Biased MF"):
        expect(owner.page.locator(".st-key-legend", has_text=name)).to_be_visible()
    cached = owner.page.locator(".st-key-run-lfm").get_by_text("from cache")
    expect(cached).to_have_count(0)
    owner.press("Train")
    expect(cached).to_be_visible()

    owner.go("Embeddings")
    owner.select("Model", "LFM")
    owner.pick("Category")
    points = owner.page.locator(".scatterlayer .trace").nth(1).locator(".point")
    expect(points).to_have_count(20)
    genre, chosen = (
        owner.page.locator(".legendtext").nth(1).text_content(),
        owner.page.locator(".annotation-text").first,
    )
    points.first.click(force=True)
    expect(chosen).to_contain_text(genre)
    owner.type("Search by name or ID", "film 44")
    expect(chosen).to_have_text("Horror film 44")
    owner.pick("Axes")
    owner.sees("Component 1")

    owner.go("Recommend")
    owner.select("User ID", "1")
    assert len(names := owner.listed()) == 10 and names[0].startswith("Drama")
    owner.click("Why this item?")
    owner.sees("How generous they are")
    owner.press("Show on the map")
    owner.sees("Light up user 1")


def test_someone_new_gets_a_list_and_everyones_lists_download(owner, tmp_path):
    owner.go("Recommend")
    owner.pick("Someone new")
    owner.sees("Popular items")
    owner.type("Rate a few items", "Horror")
    owner.pick("5")
    owner.sees("Your top 10")
    assert all(name.startswith("Horror") for name in owner.listed())
    owner.pick("Everyone (file)")
    table = pd.read_csv(owner.download("Download all lists", tmp_path / "top.csv"))
    assert len(table) == 1200 and table["name"].str.contains("film").all() and table["because"].notna().any()


def test_auto_gives_a_verdict_and_a_report_that_draws_offline(owner, tmp_path):
    owner.go("Compare")
    owner.press("Auto: find the best model")
    owner.sees("trials done")
    owner.finish_training()
    owner.go("Recommend")
    owner.sees("Top 10 from Auto")
    owner.go("Compare")
    owner.sees("of 100 returning users")
    report = owner.download("Download the report", tmp_path / "report.html")
    owner.context.set_offline(True)
    owner.page.goto(report.as_uri())
    expect(owner.page.locator(".js-plotly-plot")).to_have_count(4)


def test_the_code_of_a_run_opens_and_stays_open_for_a_copy_and_a_download(owner, tmp_path):
    owner.context.grant_permissions(["clipboard-read", "clipboard-write"])
    owner.finish_training()
    owner.go("Compare")
    owner.click("Reproduce a run in Python")
    owner.select("Run", "Popularity")
    owner.press("Copy the code")
    copied = owner.page.evaluate("navigator.clipboard.readText()")
    assert "recsys.Popularity(" in copied
    assert owner.download("Download the script", tmp_path / "run.py").read_text() == f"{copied}\n"


@pytest.mark.parametrize(
    ("page", "result"),
    [
        ("data", "100,004"),
        ("train", "Validation NDCG@10"),
        ("compare", "of 100 returning users"),
        ("embeddings", "Showing the top 3,000"),
        ("recommend", "Top 10 from"),
    ],
)
def test_a_deep_link_shows_results_on_a_phone(arrive, hosted, page, result):
    visitor = arrive(f"{hosted.url}/{page}", viewport=PHONE)
    visitor.sees(result)
    assert "Page not found" not in visitor.text
    assert visitor.page.get_by_test_id("stMain").evaluate("main => main.scrollWidth <= main.clientWidth")


MARKUP = [
    "**bold** [link](http://127.0.0.1:9/a)",
    "![x](http://127.0.0.1:9/b)",
    "<a href='http://127.0.0.1:9/c'>c</a>",
    "<img src=x onerror=alert(1)>",
    "http://127.0.0.1:9/d www.a.test",
    ":red[r] :smile: :material/home:",
    "$x^2$ `code` a -> b",
]


def test_users_text_stays_text(arrive, hosted, tmp_path):
    given = pd.read_csv(ROOT / "tests/core/reading/inputs/markup-stays-text.csv", dtype="str")
    texts = list(dict.fromkeys([*MARKUP, *given.iloc[:, 0], *given.iloc[:, 1]]))
    rows = [
        (user, item, item, item, 1 + (u + i) % 5)
        for u, user in enumerate(texts)
        for i, item in enumerate(texts)
        if ((u + i) % 3 if u else i >= len(MARKUP))
    ]
    frame = pd.DataFrame(rows, columns=["user", "item", "title", "genres", "rating"]).assign(
        **{MARKUP[0]: "x"}
    )
    (path := tmp_path / "[a](b) **<b>.csv").write_text(frame.to_csv(index=False))
    visitor = arrive(hosted.url)
    visitor.upload(path)
    visitor.sees(f"{path.name}: private to you")
    active = (
        "a[href*='127.0.0.1:9/'], a[href*='.test'], a[href*='example'], .js-plotly-plot a, "
        "img:not(.stLogo), .katex"
    )
    for page, view in [
        ("Data", None),
        ("Embeddings", "Category"),
        ("Embeddings", "Factors"),
        ("Recommend", "Someone new"),
        ("Recommend", "A user"),
    ]:
        visitor.go(page)
        if view:
            visitor.pick(view)
        assert visitor.page.locator(active).count() == 0, (page, view)
    visitor.select("User ID", MARKUP[0])
    assert set(visitor.listed()) == set(MARKUP) and visitor.page.locator(active).count() == 0
    visitor.go("Compare")
    visitor.page.goto(visitor.download("Download the report", tmp_path / "report.html").as_uri())
    expect(visitor.page.locator("h1")).to_have_text(f"Model comparison: {path.name}")
    assert visitor.page.locator(active).count() == 0
