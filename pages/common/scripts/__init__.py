"""The little that must run in the browser."""

from functools import cache
from importlib.resources import files
from typing import Any

import streamlit as st


def mount(name: str, **options: Any) -> Any:
    """Run the script of this name as a component."""
    return st.components.v2.component(name, js=_source(name))(**options)


@cache
def _source(name: str) -> str:
    return files(__name__).joinpath(f"{name}.js").read_text("utf-8")
