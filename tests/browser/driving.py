"""Start the app on loopback, and use it in Chromium as a person would."""

import asyncio
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[2]
CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
LAPTOP, PHONE = {"width": 1366, "height": 768}, {"width": 390, "height": 844}

expect.set_options(timeout=60_000)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Server:
    """Hosted, as `streamlit run app.py` gives, or local, as `recsys app` does."""

    def __init__(self, home, local=False, arguments=(), base="", command=None, **environment):
        self.home, self.port = Path(home), free_port()
        self.url = f"http://127.0.0.1:{self.port}{base}"
        hosted = ["streamlit", "run", "app.py", "--server.headless=true", "--server.address=127.0.0.1"]
        module = ["recsys"] if local else [*hosted, f"--server.port={self.port}"]
        own = ["app", "--no-browser", f"--port={self.port}"] if local else []
        self.command = [*(command or [sys.executable, "-m", *module]), *own, *map(str, arguments)]
        self.environment = os.environ | {"RECSYS_HOME": str(home)} | environment
        self.folder = self.home if command else ROOT

    def start(self):
        self.home.mkdir(parents=True, exist_ok=True)
        with (self.home / "server.log").open("ab") as log:
            self.process = subprocess.Popen(
                self.command, cwd=self.folder, env=self.environment, stdout=log, stderr=log
            )
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        while self.process.poll() is None:
            try:
                direct.open(f"{self.url}/_stcore/health", timeout=60).close()
                return self
            except OSError:
                time.sleep(0.1)
        raise RuntimeError(self.log)

    def kill(self):
        self.process.kill()
        self.process.wait()

    @property
    def log(self):
        return (self.home / "server.log").read_text()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()


@contextmanager
def slow_line(server, round_trip):
    """The address of a relay to the server, on which everything arrives late."""

    async def carry(reader, writer):
        loop = asyncio.get_running_loop()
        with suppress(OSError):
            while content := await reader.read(2**20):
                loop.call_later(round_trip / 2, writer.write, content)
        loop.call_later(round_trip, writer.close)

    async def relay(reader, writer):
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", server.port)
        with suppress(asyncio.CancelledError):
            await asyncio.gather(carry(reader, far_writer), carry(far_reader, writer))

    async def serve():
        async with await asyncio.start_server(relay, sock=listener):
            await asyncio.to_thread(done.wait)

    done, listener = threading.Event(), socket.create_server(("127.0.0.1", 0))
    threading.Thread(target=asyncio.run, args=(serve(),), daemon=True).start()
    try:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
    finally:
        done.set()


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        flags = ["--disable-quic", "--no-proxy-server", "--enable-unsafe-swiftshader"]
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=flags)
        yield browser
        browser.close()


class Visitor:
    """One person, with their own cookies."""

    def __init__(self, browser, url, viewport=LAPTOP, color_scheme="light"):
        phone = {"user_agent": "Mozilla/5.0 (Linux; Android 14) Mobile"} if viewport == PHONE else {}
        self.context = browser.new_context(viewport=viewport, color_scheme=color_scheme, **phone)
        self.page = self.context.new_page()
        self.page.set_default_timeout(60_000)
        self.visit(url)

    def visit(self, url):
        self.page.goto(url)
        expect(self.page.locator("h1")).to_be_visible()
        self.settle()

    def reload(self):
        self.visit(self.page.url)

    def back(self):
        self.page.go_back()
        self.settle()

    def settle(self):
        """Wait until the script has run and nothing on the page is out of date."""
        quiet = """() => document.querySelector('[data-test-script-state="notRunning"]')
            && !document.querySelector('[data-stale="true"], [data-testid="stSkeleton"]')"""
        for _ in range(2):
            self.page.wait_for_timeout(150)
            self.page.wait_for_function(quiet)

    def finish_training(self):
        self.settle()
        expect(self.page.get_by_role("progressbar")).to_have_count(0, timeout=180_000)
        self.settle()

    def go(self, name):
        self.page.get_by_role("link", name=name).first.click()
        expect(self.page.locator("h1")).to_have_text(name)
        self.settle()

    def upload(self, path, box=0):
        with self.page.expect_response(lambda response: "upload_file" in response.url):
            self.page.locator("input[type=file]").nth(box).set_input_files(path)
        self.settle()

    def button(self, name):
        return self.page.get_by_role("button", name=name).locator("visible=true").first

    def press(self, name):
        self.button(name).click()
        self.settle()

    def click(self, text):
        self.page.get_by_text(text, exact=True).locator("visible=true").last.click()
        self.settle()

    def pick(self, name):
        """A pill, or a segment of a control."""
        self.page.get_by_test_id("stButtonGroup").get_by_text(name, exact=True).first.click()
        self.settle()

    def type(self, label, text):
        box = self.page.get_by_label(label, exact=True).locator("visible=true").first
        box.fill(str(text))
        box.press("Enter")
        self.settle()

    def open_list(self, label):
        """A scroll closes an open list, so the page must come to rest first. Spinners never do."""
        at_rest = """() => document.getAnimations().every(animation =>
            animation.playState !== 'running' || animation.effect.getTiming().iterations === Infinity)"""
        self.page.wait_for_function(at_rest)
        box = self.page.get_by_role("combobox", name=label).first
        box.scroll_into_view_if_needed()
        self.page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
        box.click()
        return box

    def select(self, label, option):
        self.open_list(label).fill(option)
        self.page.get_by_role("option", name=option, exact=True).click()
        self.settle()

    def open_data(self, name):
        self.open_list("Data set")
        self.page.get_by_role("option", name=name).first.click()
        self.settle()

    def start_long_run(self):
        self.pick("LFM")
        self.click("Settings, presets and equations")
        for setting, value in (("Epochs", 10_000), ("Patience", 0), ("Negatives", 100)):
            self.type(setting, value)
        self.button("Train").click()
        expect(self.page.locator(".st-key-legend", has_text="LFM")).to_be_visible()

    def download(self, name, path):
        with self.page.expect_download() as started:
            self.button(name).click()
        started.value.save_as(path)
        return path

    def sees(self, text):
        expect(self.page.get_by_text(text).locator("visible=true").first).to_be_visible()

    def listed(self):
        """The names in the first list of recommendations."""
        expect(names := self.page.get_by_test_id("stTable").first.locator("td strong")).not_to_have_count(0)
        return [name.replace("\u2060", "") for name in names.all_inner_texts()]

    def share_link(self):
        self.press("Share")
        if self.page.get_by_role("button", name="Make a read-only link").count():
            self.press("Make a read-only link")
        return self.page.get_by_test_id("stPopoverBody").locator("code").inner_text()

    @property
    def text(self):
        """With the cells of data grids, which are drawn on a canvas."""
        return self.page.locator("body").text_content().replace("\u2060", "")
