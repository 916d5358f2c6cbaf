"""What is on the screen survives a reload, travels in a link, and is what a download holds."""

import pandas as pd
from playwright.sync_api import expect

import recsys
from tests.browser.driving import Server, slow_line

BLOCK = "Never these item IDs"


def test_a_list_and_its_rules_survive_a_reload_and_reach_a_guest(owner, arrive, tmp_path):
    owner.go("Recommend")
    owner.select("User ID", "27")
    owner.press("Rules")
    owner.type("Items in a list", 7)
    owner.select("Only these categories", "Horror")
    blocked = [name.split()[-1] for name in owner.listed()[:4]]
    unknown = "\n".join(f"gone-{k}" for k in range(100))  # too long for an address
    owner.page.get_by_label(BLOCK).fill("{}, {},\n{}, {}\n".format(*blocked) + unknown)
    owner.page.keyboard.press("Escape")
    owner.press("Rules")
    owner.sees("only Horror; 4 items blocked (no item matches gone-0,")
    names = owner.listed()
    assert len(names) == 7 and all(
        name.startswith("Horror") and name.split()[-1] not in blocked for name in names
    )

    owner.reload()
    owner.context.grant_permissions(["clipboard-read"])
    link = owner.share_link()
    owner.press("Copy the link")
    assert owner.listed() == names and owner.page.evaluate("navigator.clipboard.readText()") == link
    guest = arrive(link)
    assert guest.listed() == names
    guest.pick("Everyone (file)")
    table = pd.read_csv(guest.download("Download all lists", tmp_path / "top.csv"), dtype="str")
    assert (
        table.loc[table["user"] == "27", "name"].tolist() == names and not table["item"].isin(blocked).any()
    )


def test_a_newcomers_ratings_travel_too(owner, arrive):
    owner.go("Recommend")
    owner.pick("Someone new")
    owner.type("Rate a few items", "HORROR, film")
    owner.pick("5")
    owner.sees("Your top 10")
    names = owner.listed()
    owner.reload()
    assert owner.listed() == arrive(owner.share_link()).listed() == names


def test_back_undoes_one_step_at_a_time(owner):
    owner.go("Recommend")
    owner.select("User ID", "4")
    box = owner.open_list("User ID")
    box.fill("")
    box.press_sequentially("42", delay=300)
    box.press("Enter")
    owner.sees("User 42 has")
    owner.select("Model", "Popularity")
    owner.open_data("5 × 5 example")
    owner.go("Data")
    for shown in ("The completed matrix", "Top 10 from Popularity", "User 42 has", "User 4 has"):
        owner.back()
        owner.sees(shown)
    assert "Top 10 from Popularity" not in owner.text
    owner.page.go_forward()
    owner.sees("User 42 has")


def test_on_a_slow_line_a_download_follows_a_paste_at_once_and_has_no_address(
    owner, arrive, hosted, tmp_path
):
    owner.go("Recommend")
    owner.pick("Everyone (file)")
    trainer = arrive(f"{hosted.url}/train?run=auto,effort=thorough")
    with slow_line(hosted, round_trip=1) as url:
        owner.visit(owner.page.url.replace(hosted.url, url))
        owner.press("Rules")
        for blocked in (range(20), range(20, 40)):
            owner.page.get_by_label(BLOCK).fill(" ".join(map(str, blocked)))
            with owner.page.expect_download() as started:
                owner.button("Download all lists").click()
            items = pd.read_csv(started.value.path())["item"]
            assert (
                items.nunique() > 30
                and not items.isin(blocked).any()
                and started.value.url.startswith("blob:")
            )
        owner.page.close()
    trainer.press("Cancel")


def test_on_a_slow_line_a_second_click_does_not_undo_the_first(owner, hosted):
    with slow_line(hosted, round_trip=1) as url:
        owner.visit(f"{url}/recommend?for=new&rated=0:5&{owner.page.url.split('?')[1]}")
        owner.sees("Your top 10")
        owner.button("Start over").click()
        owner.page.wait_for_timeout(300)
        owner.button("Rules").click()
        owner.sees(BLOCK)
        owner.sees("Popular items, until")
        owner.page.close()


def test_a_file_of_many_pieces_arrives_whole_after_a_change_of_page(arrive, tmp_path):
    with Server(tmp_path / "server", local=True) as server:
        visitor = arrive(f"{server.url}/recommend?run=als&model=als&for=everyone&n=300")
        with visitor.page.expect_download() as started:
            visitor.button("Download all lists").click()
            visitor.sees("Preparing top-300.csv")
            visitor.go("Compare")
        assert started.value.path().stat().st_size > 16_000_000
        assert pd.read_csv(started.value.path()).groupby("user").size().tolist() == [300] * len(
            recsys.sample()[0].users
        )


def test_the_map_names_its_clusters_and_keeps_its_zoom(arrive, hosted):
    visitor = arrive(f"{hosted.url}/embeddings?model=als")
    plot, labels = (
        visitor.page.locator(".st-key-map .js-plotly-plot"),
        visitor.page.locator(".annotation-text"),
    )
    expect(labels.filter(has_text="Sci-Fi").first).to_be_visible()

    def window(of=plot):
        return of.evaluate("plot => plot.layout.xaxis.range")

    whole = window()
    plot.hover()
    for _ in range(8):
        visitor.page.mouse.wheel(0, -200)
    visitor.sees("Show it all")
    visitor.settle()
    close = window()
    box = plot.bounding_box()
    centres = plot.locator(".point").evaluate_all(
        "all => all.map(each => each.getBoundingClientRect()).map(r => [r.x + 2, r.y + 2])"
    )
    visitor.page.mouse.click(
        *min(centres, key=lambda at: abs(at[0] - box["x"] - 400) + abs(at[1] - box["y"] - 250))
    )
    expect(labels.first).not_to_contain_text("Forrest Gump")
    guest = arrive(visitor.share_link())
    assert whole[0] < close[0] and window() == close == window(guest.page.locator(".js-plotly-plot"))
    expect(guest.page.locator(".annotation-text").first).to_have_text(labels.first.text_content())

    guest.visit(f"{hosted.url}/embeddings?model=als&layout=3d")
    expect(guest.page.locator(".gl-container canvas").first).to_be_visible()
    hovered = guest.page.locator(".hovertext")
    for step in range(0, 200, 5):
        guest.page.mouse.move(box["x"] + 330 + step, box["y"] + 250, steps=2)
        guest.page.wait_for_timeout(300)
        if hovered.count():
            break
    name = hovered.text_content()
    guest.page.mouse.down()
    guest.page.mouse.up()
    expect(guest.page.get_by_role("combobox", name="Neighbours of")).to_have_value(f"{name}\u00a0")


def test_no_page_asks_another_site_for_anything(arrive, hosted):
    visitor, asked = arrive(hosted.url), []
    visitor.page.on("request", lambda request: asked.append(request.url))
    visitor.reload()
    for page in ("Train", "Compare", "Embeddings", "Recommend"):
        visitor.go(page)
        asked.append(visitor.page.locator("link[rel~=icon]").get_attribute("href"))
    assert [url for url in asked if not url.startswith((hosted.url, "data:", "blob:"))] == []
