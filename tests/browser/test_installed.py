"""Installed outside the checkout, from a wheel and from a git address."""

import site
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.browser.driving import ROOT, Server


def built_wheel(folder):
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--outdir", folder, ROOT], check=True)
    return next(folder.glob("*.whl"))


def git_address(_):
    if not (ROOT / ".git").exists():
        pytest.skip("This copy is not a git checkout.")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [built_wheel, git_address])
def test_only_recsys_is_installed_and_both_commands_work(source, arrive, files, tmp_path):
    venv = tmp_path / "venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    install = [
        sys.executable,
        "-m",
        "pip",
        "--python",
        venv / "bin" / "python",
        "install",
        "--quiet",
        "--no-deps",
    ]
    subprocess.run([*install, source(tmp_path)], check=True)
    packages = Path(sysconfig.get_path("purelib", vars={"base": venv}))
    assert {path.name.partition("-")[0] for path in packages.iterdir()} == {"recsys", "recsys_lab"}
    # Borrowing the libraries saves installing them, and does not bring the link to the checkout along.
    (packages / "libraries.pth").write_text(site.getsitepackages()[0])

    command = [venv / "bin" / "recsys"]
    subprocess.run(
        [*command, "recommend", files[0], "--model", "ease", "-o", "top.csv"], cwd=tmp_path, check=True
    )
    assert len((tmp_path / "top.csv").read_text().splitlines()) == 1201
    with Server(tmp_path / "server", local=True, command=command) as server:
        visitor = arrive(f"{server.url}/recommend")
        assert len(visitor.listed()) == 10
        assert visitor.page.locator("html").evaluate("root => getComputedStyle(root).fontSize") == "15px"
