import http.client
import os
import re
import shutil
import subprocess
import time

import pytest
from playwright.sync_api import expect

from tests.browser.driving import ROOT, Server, free_port


def stored(folder):
    return {
        path: path.stat().st_mtime_ns for path in folder.rglob("*") if path.suffix in (".outcome", ".model")
    }


def test_two_visitors_are_kept_apart_and_a_reload_keeps_ones_own(owner, arrive, hosted):
    stranger = arrive(hosted.url)
    stranger.open_list("Data set")
    expect(stranger.page.get_by_role("option")).to_have_text(
        ["MovieLens sample", "Grocery shop sample", "5 × 5 example"]
    )
    assert "ratings.csv" not in stranger.text
    owner.go("Recommend")
    before = owner.listed()
    owner.page.reload()
    assert owner.listed() == before and "film" in before[0]

    address, token = owner.page.url, re.search(r"data=(\w{32})", owner.page.url)[1]
    owner.go("Data")
    owner.press("Delete my data")
    owner.press("Delete for good")
    owner.sees("100,004")
    assert not list(hosted.home.rglob(token))
    arrive(address).sees("deleted, or has expired")


def test_a_share_link_shows_the_same_changes_nothing_and_dies_when_revoked(owner, arrive):
    owner.go("Recommend")
    owner.select("Model", "ALS")
    owner.select("User ID", "17")
    link = owner.share_link()
    guest = arrive(link)
    guest.sees("User 17 has")
    guest.sees("Top 10 from ALS")
    assert guest.listed() == owner.listed()
    tokens = re.findall(r"=(\w{32})", owner.page.url)
    for page in ("Data", "Train", "Compare"):
        guest.go(page)
        guest.sees("Shared, read-only")
        expect(
            guest.page.get_by_role(
                "button", name=re.compile("Upload|Delete|Train|Remove|Tune|Auto|Share|Revoke")
            )
        ).to_have_count(0)
        assert len(tokens) == 2 and not any(
            token in guest.page.url + guest.page.content() for token in tokens
        )
    owner.press("Revoke the link")
    guest.go("Recommend")
    for each in (guest, arrive(link)):
        each.sees("has been revoked")
        assert " film " not in each.text


def test_a_link_to_the_sample_needs_no_token_and_survives_a_wiped_server(arrive, tmp_path):
    with Server(tmp_path / "server") as server:
        visitor = arrive(f"{server.url}/recommend?run=itemcf,neighbours=7&user=42")
        before, link = visitor.listed(), visitor.share_link()
        server.kill()
        shutil.rmtree(server.home)
        server.start()
        later = arrive(link)
        later.sees("Top 10 from ItemCF (neighbours 7)")
        assert later.listed() == before and not re.search(r"\w{32}", link)


def test_a_local_restart_keeps_the_runs_and_a_kill_loses_nothing_stored(arrive, files, tmp_path):
    with Server(tmp_path / "local", local=True, arguments=[files[0], "--names", files[1]]) as server:
        visitor = arrive(f"{server.url}/recommend")
        before = visitor.listed()
        visitor.go("Train")
        visitor.finish_training()
        visitor.start_long_run()
        runs = stored(server.home / "local" / "data")
        server.kill()

        del server.command[-3:]
        server.start()
        visitor = arrive(server.url)
        visitor.sees(re.compile(r"ratings\.csv · .* with its runs"))
        visitor.go("Train")
        visitor.sees("Interrupted when the app stopped")
        expect(visitor.page.get_by_text("from cache")).to_have_count(7)
        visitor.go("Recommend")
        assert visitor.listed() == before and stored(server.home / "local" / "data") == runs

        for host, status in (("localhost", 200), ("other.test", 400)):
            connection = http.client.HTTPConnection("127.0.0.1", server.port)
            connection.request("GET", "/", headers={"Host": host})
            assert connection.getresponse().status == status


def test_behind_nginx_under_a_sub_path_as_the_manual_says(arrive, files, tmp_path):
    if not (nginx := shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("nginx is not installed.")
    location = re.search(r"```nginx\n(.*?)```", (ROOT / "docs" / "hosting.md").read_text(), re.S)[1]
    with Server(tmp_path / "server", arguments=["--server.baseUrlPath=recsys"], base="/recsys") as server:
        port = free_port()
        scratch = "".join(
            f"{kind}_temp_path {tmp_path};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        (tmp_path / "nginx.conf").write_text(
            f"daemon off; master_process off; pid {tmp_path}/pid; events {{}} http "
            f"{{ access_log off; {scratch}"
            f"server {{ listen 127.0.0.1:{port}; {location.replace('8501', str(server.port))} }} }}"
        )
        proxy = subprocess.Popen([nginx, "-c", tmp_path / "nginx.conf", "-e", tmp_path / "errors"])
        try:
            while not (tmp_path / "pid").exists():
                assert proxy.poll() is None, (tmp_path / "errors").read_text()
                time.sleep(0.05)
            visitor = arrive(f"http://127.0.0.1:{port}/recsys/")
            visitor.upload(files[0])
            visitor.sees("private to you")
            visitor.go("Recommend")
            before, link = visitor.listed(), visitor.share_link()
            assert link.startswith(f"http://127.0.0.1:{port}/recsys/recommend?share=")
            guest = arrive(link)
            assert guest.listed() == before
            guest.pick("Everyone (file)")
            assert (
                len(guest.download("Download all lists", tmp_path / "top.csv").read_text().splitlines())
                == 1201
            )
        finally:
            proxy.kill()
            proxy.wait()
