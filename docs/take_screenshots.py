"""Retake the pictures in docs/images: make screenshots"""

import tempfile
from pathlib import Path

from tests.browser.driving import Server, Visitor, chromium

_VIEW = "run=als&run=ease&run=svdpp&run=lfm&run=itemcf&run=bayesiansvdpp&item=260"


def main() -> None:
    images = Path(__file__).with_name("images")
    with tempfile.TemporaryDirectory() as home, Server(home) as server, chromium() as browser:
        visitor = Visitor(browser, f"{server.url}/train?{_VIEW}")
        visitor.finish_training()
        for page in ("Data", "Train", "Compare", "Embeddings", "Recommend"):
            visitor.go(page)
            visitor.page.mouse.move(0, 400)
            visitor.page.wait_for_timeout(1000)  # charts draw after the script has ended
            visitor.page.screenshot(path=images / f"{page.lower()}.png")


if __name__ == "__main__":
    main()
