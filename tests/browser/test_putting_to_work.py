"""From a product's lists on the page to a model that serves them."""

import re

import pandas as pd
from playwright.sync_api import expect

from tests.serving import ask, serving


def test_an_items_lists_a_basket_and_the_file_of_all(owner, arrive, tmp_path):
    owner.go("Recommend")
    owner.pick("An item")
    owner.type("Item", "horror film 2")
    owner.click("Horror film 2")
    together = owner.listed()
    similar = owner.page.get_by_test_id("stTable").nth(1).locator("td strong").all_inner_texts()
    assert all(name.startswith("Horror") for name in together + similar) and together != similar
    owner.pick("Excel")
    table = pd.read_excel(
        owner.download("Liked together", tmp_path / "together.xlsx"), dtype="str", engine="openpyxl"
    )
    assert table.loc[table["source"] == "2", "name"].tolist() == together and table["source"].nunique() > 50

    owner.type("Item", "drama film 1")
    owner.click("Drama film 1")
    owner.sees("Add-ons for the basket")
    assert arrive(owner.share_link()).listed() == owner.listed() != together


def test_the_downloaded_model_serves_the_pages_list_and_its_docs_need_no_network(owner, tmp_path):
    owner.go("Recommend")
    owner.select("User ID", "0")
    names = owner.listed()
    owner.pick("Everyone (file)")
    model = owner.download("Trained model", tmp_path / "model.recsys")
    owner.sees("recsys serve model.recsys")
    with serving(model) as port:
        reply = ask(port, re.search(r":8000(/recommend[^']*)", owner.text)[1])[1]
        assert [entry["name"] for entry in reply["items"]] == names
        asked = []
        owner.page.on("request", lambda request: asked.append(request.url))
        owner.page.goto(f"http://127.0.0.1:{port}/docs")
        owner.page.get_by_text("/together").click()
        expect(owner.page.get_by_text("Repeat it for a basket.")).to_be_visible()
        assert [url for url in asked if not url.startswith((f"http://127.0.0.1:{port}/", "data:"))] == []
