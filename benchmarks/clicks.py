"""How long each click takes, the first time: python -m benchmarks.clicks [FILE …]"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Locator

from benchmarks.common import million_row_files, show, timed
from tests.browser.driving import Server, Visitor, chromium

# From the next press of the mouse until the page's script has ended and the last slow frame is drawn.
_START_STOPWATCH = """() => { window.seconds = new Promise(resolve => {
    const app = document.querySelector('[data-test-script-state]');
    let started;
    addEventListener('pointerdown', () => started = performance.now(), {once: true, capture: true});
    new MutationObserver((_, watcher) => {
        if (app.dataset.testScriptState !== 'notRunning') return;
        watcher.disconnect();
        let last = performance.now(), done = last;
        requestAnimationFrame(function frame() {
            const now = performance.now();
            if (now - last > 50) done = now;
            last = now;
            if (now - done > 300) resolve((done - started) / 1000);
            else requestAnimationFrame(frame);
        });
    }).observe(app, {attributeFilter: ['data-test-script-state']});
    setTimeout(() => resolve(NaN), 10000);
}) }"""


def targets(visitor: Visitor) -> Iterator[tuple[str, Locator]]:
    """What a visitor clicks, in order. Some of these exist only on some data."""
    page = visitor.page

    def link(name: str) -> Locator:
        return page.get_by_role("link", name=name)

    def segment(name: str) -> Locator:
        return page.get_by_test_id("stButtonGroup").get_by_text(name, exact=True)

    boxes = page.get_by_test_id("stCheckbox").locator("label")
    yield "Compare", link("Compare")
    yield "Recommend", link("Recommend")
    yield "Another user", visitor.button("Random")
    for name in ("Trending", "ALS"):
        visitor.open_list("Model")
        yield f"Model: {name}", page.get_by_role("option", name=name, exact=True, selected=False)
        page.keyboard.press("Escape")
    yield "Open the rules", visitor.button("Rules")
    yield "Change a rule", page.get_by_text("Allow items the user already has")
    yield "Close the rules", visitor.button("Rules")
    yield "Someone new", segment("Someone new")
    yield "Rate or tick an item", boxes.or_(segment("5"))
    yield "An item", segment("An item")
    yield "Another item", boxes.nth(1)
    yield "A basket", boxes.nth(2)
    yield "Everyone (file)", segment("Everyone (file)")
    yield "Embeddings", link("Embeddings")
    for name in ("3-D", "Axes", "Neighbours", "Category", "Users", "Factors"):
        yield f"Map: {name}", segment(name)
    yield "Train", link("Train")
    yield "Data", link("Data")


def session(visitor: Visitor, file: Path) -> dict[str, float]:
    def upload() -> None:
        visitor.page.locator("input[type=file]").first.set_input_files(file)
        visitor.sees("in the file =")
        visitor.page.get_by_role("link", name="Recommend").first.click()
        visitor.sees("Top 10 from")

    seconds = {"Upload to first list": timed(upload)[0]}
    visitor.go("Train")
    visitor.finish_training()
    for name, target in targets(visitor):
        if target.count():
            visitor.page.evaluate(_START_STOPWATCH)
            target.first.click()
            seconds[name] = visitor.page.evaluate("window.seconds")
            visitor.finish_training()
    return seconds


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Server(folder, local=True) as server, chromium() as browser:
        files = {Path(path).name: Path(path) for path in sys.argv[1:]} or million_row_files(Path(folder))
        visitor, seconds = Visitor(browser, f"{server.url}/embeddings"), {}
        visitor.finish_training()
        for name, file in files.items():
            visitor.visit(f"{server.url}/?data=sample")
            seconds[name] = session(visitor, file)
        show(seconds)


if __name__ == "__main__":
    main()
