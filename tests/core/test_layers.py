"""Imports run one way, between whole folders."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parents[2]
# A folder may import only from itself and from those above it here.
LAYERS = """
    recsys.errors
    recsys.compute
    recsys.data
    recsys.data.samples
    recsys.data.reading.formats
    recsys.data.reading.meaning
    recsys.data.reading
    recsys.storage
    recsys.recommending
    recsys.embedding
    recsys.models
    recsys.models.two_stage
    recsys.evaluation
    recsys.search
    recsys.service
    recsys.service.http
    recsys
    pages.common.charts
    pages.common
    pages.common.panels
    pages
""".split()  # noqa: SIM905


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                inner = f"{node.module}.{alias.name}"
                yield inner if inner in FILES else node.module


FILES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for folder in ("recsys", "pages")
    for path in (ROOT / folder).rglob("*.py")
}
IMPORTS = {module: set(imports_of(path)) for module, path in FILES.items()}


def layer(module):
    return LAYERS.index(module if module in LAYERS else module.rpartition(".")[0])


def test_folders_import_one_way():
    for module, imports in IMPORTS.items():
        assert [each for each in imports & FILES.keys() if layer(each) > layer(module)] == [], module


def test_the_package_imports_neither_streamlit_nor_plotly():
    used = {each for module in FILES if module.startswith("recsys") for each in IMPORTS[module]}
    assert {each.partition(".")[0] for each in used}.isdisjoint({"streamlit", "plotly"})


def test_no_circles():
    order = TopologicalSorter(
        {module: used & FILES.keys() for module, used in IMPORTS.items()}
    ).static_order()
    assert set(order) == FILES.keys()


def test_heavy_libraries_load_only_when_used():
    code = (
        "import sys, recsys; print(*{'sklearn', 'optuna', 'distributed', 'streamlit', 'plotly'} & "
        "set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
