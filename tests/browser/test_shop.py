from playwright.sync_api import expect

import recsys
from tests.browser.by_hand import figures


def test_the_shop_sample_from_the_question_to_a_backtest(arrive, hosted, tmp_path):
    expected = figures(recsys.shop_sample().events, "2017-12-04", repeats=True).loc["BuyAgain"]
    visitor = arrive(f"{hosted.url}/compare?data=shop")
    visitor.press("The next order, repeats too")
    visitor.sees(f"Use BuyAgain: of 100 returning users, {100 * expected['hit_rate']:.0f} took something")
    visitor.sees("The test is the 28 days from 2017-12-04")
    visitor.sees(f"{expected['ndcg']:.3f}")

    visitor.page.reload()
    visitor.sees("Use BuyAgain")
    assert "What are the lists for?" not in visitor.text
    visitor.finish_training()
    visitor.press("Backtest")
    visitor.sees("4 successive windows")
    expect(visitor.page.locator(".xtick", has_text="2017-09-11")).to_be_visible()
    report = visitor.download("Download the report", tmp_path / "report.html").read_text()
    assert "4 successive windows" in report and "List quality by window" in report

    visitor.go("Recommend")
    visitor.sees("Top 10 from BuyAgain")
    guest = arrive(visitor.share_link())
    guest.sees("Bought before")
    guest.select("The lists hold", "New items only")
    guest.sees("Top 10 from BuyAgain")
    expect(guest.page.get_by_text("Bought before")).to_have_count(0)


def test_the_boxes_at_the_top_show_the_truth_on_every_page(arrive, hosted):
    visitor = arrive(f"{hosted.url}/recommend?data=shop")
    visitor.press("The next order, repeats too")
    visitor.finish_training()
    visitor.select("Model", "Trending")
    for page in ("Embeddings", "Recommend", "Compare", "Train", "Data"):
        visitor.go(page)
        expected = [
            "Repeats too",
            "Grocery shop sample",
            *["Trending"] * (page in ("Embeddings", "Recommend")),
        ]
        boxes = (
            visitor.page.get_by_role("combobox", name=name)
            for name in ("The lists hold", "Data set", "Model")
        )
        assert [box.input_value().strip() for box, _ in zip(boxes, expected, strict=False)] == expected
