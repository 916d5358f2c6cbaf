"""Imports run one way."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parents[2]
# A module may import from its own layer and from those before it.
LAYERS = [
    "errors arrays settings archive compute launcher workers",
    "data",
    "scoring",
    "rules recommender embedding",
    "evaluation.metrics evaluation.definitions evaluation.bootstrap export",
    "training",
    "models",
    "runs",
    "evaluation search store",
    "cli __main__",
]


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
    found = (
        k
        for k, names in enumerate(LAYERS)
        for name in names.split()
        if f"{module}.".startswith(f"recsys.{name}.")
    )
    return len(LAYERS) - 1 if module == "recsys" else next(found)


def test_the_core_imports_only_downwards_and_nothing_of_the_app():
    for module in (each for each in FILES if each.startswith("recsys")):
        for imported in IMPORTS[module]:
            assert imported.partition(".")[0] not in ("streamlit", "plotly", "pages"), module
            assert not imported.startswith("recsys") or layer(imported) <= layer(module), (module, imported)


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
