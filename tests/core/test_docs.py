"""The manual's examples run, and its links lead somewhere."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import recsys

ROOT = Path(__file__).parents[2]
DOCS = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(path, language):
    return re.findall(rf"```{language}\n(.*?)```", path.read_text(), re.S)


@pytest.mark.parametrize(
    "path", [path for path in DOCS if blocks(path, "python")], ids=lambda path: path.name
)
def test_python_examples(path, files, monkeypatch, capsys):
    monkeypatch.chdir(files[0].parent)
    exec("\n".join(blocks(path, "python")), {})
    assert capsys.readouterr().out


def test_command_examples(files):
    """`recsys app` and `serve` run until they are stopped; other tests cover them."""
    shutil.copy(files[0], files[0].with_name("new.csv"))
    recsys.ALS().fit(recsys.read_ratings(files[0])).save(files[0].with_name("model.recsys"))
    lines = [line for path in DOCS for block in blocks(path, "sh") for line in block.splitlines()]
    for line in (line for line in lines if re.match("recsys (compare|recommend)", line)):
        subprocess.run([sys.executable, "-m", *line.split()], cwd=files[0].parent, check=True)
    assert all((files[0].parent / name).stat().st_size for name in ("top.csv", "top.parquet"))


@pytest.mark.parametrize("path", DOCS, ids=lambda path: path.name)
def test_links(path):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", path.read_text())
    assert [target for target in targets if not (path.parent / target).exists()] == []
