"""Controls that several pages use."""

import math
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from pages.common import address
from pages.common.charts.style import model_colours
from pages.common.state import app_state
from pages.common.text import plain
from recsys.data.settings import Setting
from recsys.errors import RecsysError
from recsys.service.status import RunStatus
from recsys.service.workspace import Workspace

CHART_CONFIG = {"displaylogo": False, "showSendToCloud": False}
# One file is built at a time, so that a rush of downloads can't use up the memory.
_building = threading.Lock()


def chart(figure: go.Figure, toolbar: bool = False, **more: Any) -> Any:
    return st.plotly_chart(
        figure, config=CHART_CONFIG | {"displayModeBar": "hover" if toolbar else False}, **more
    )


def side_by_side(figures: Mapping[Any, go.Figure]) -> None:
    """Charts in columns, which stack on a phone. A chart that keeps its key is updated in place."""
    for column, (key, figure) in zip(
        st.columns(len(figures) or 1, gap="medium"), figures.items(), strict=False
    ):
        with column:
            chart(figure, key=f"chart {key}")


def colours_of(runs: Sequence[RunStatus]) -> dict[str, str]:
    return model_colours({run.label: run.known_model for run in runs})


def download(label: str, build: Callable[[], bytes | str], name: str, **more: Any) -> None:
    """A button that builds its file on the click, when a shared link is checked again."""
    link = address.get("share")

    def checked() -> bytes | str:
        if link and not app_state().datasets.find_shared(link):
            raise RecsysError("This link has been revoked.")
        with _building:
            return build()

    st.download_button(label, checked, name, icon=":material/download:", on_click="ignore", **more)


def choice(
    label: str, names: Mapping[str, str], current: str | None, on_change: Callable[[str], object], **more: Any
) -> None:
    """A select box that shows a value kept elsewhere, such as in the address."""
    key = f"choice {label}"
    st.session_state[key] = current if current in names else None

    def changed() -> None:
        on_change(st.session_state[key] or "")

    st.selectbox(label, list(names), format_func=names.__getitem__, key=key, on_change=changed, **more)


def segments(label: str, options: Iterable[Any], key: str, default: Any = None, **more: Any) -> Any:
    """One of a few options, the first by default, remembered across pages."""
    options = list(options)
    fixed: dict[str, Any] = {"required": True, "size": "large", "persist_state": "session"}
    return st.segmented_control(label, options, default=default or options[0], key=key, **fixed, **more)


def model_picker(workspace: Workspace, runs: Sequence[RunStatus], default: RunStatus | None) -> RunStatus:
    """The run named in the address, or else the default."""
    asked = address.get("model")
    run = next((each for each in runs if each.slug == asked), None)
    if asked and not run and asked.removesuffix(",rater") not in (each.text() for each in workspace.requests):
        workspace.notices.append(
            f"There is no finished run “{asked}” on this data, so the best one is shown."
        )
        address.update(model=None)
    run = run or default or runs[0]
    names = {each.slug: each.label for each in runs}
    help = "Opens on the best one, as Compare finds it. Train more on the Train page."
    choice("Model", names, run.slug, lambda slug: address.update(model=slug), help=help, width=260)
    st.session_state.showing["model"] = run.slug
    return run


def setting_input(name: str, setting: Setting, value: Any, key: str) -> Any:
    label = name.replace("_", " ").capitalize()
    shared: dict[str, Any] = {"key": key, "help": plain(setting.help), "persist_state": "session"}
    if isinstance(setting.default, bool):
        return st.toggle(label, value, **shared)
    kind = type(setting.default)
    if kind is float:
        shared |= {"format": "%g", "step": 10.0 ** math.floor(math.log10(value or 0.1))}
    return st.number_input(label, kind(setting.low), kind(setting.high), kind(value), width=150, **shared)
