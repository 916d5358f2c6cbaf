"""Controls that several pages use."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from pages.common import address, scripts
from pages.common.charts.style import model_colours
from pages.common.text import plain
from recsys.data.settings import Setting
from recsys.service.status import RATER, RunStatus
from recsys.service.workspace import Workspace

CHART_CONFIG = {"displaylogo": False, "showSendToCloud": False}


def chart(figure: go.Figure, toolbar: bool = False, **more: Any) -> None:
    config = CHART_CONFIG | {"displayModeBar": "hover" if toolbar else False, "scrollZoom": toolbar}
    st.plotly_chart(figure, config=config | {"modeBarButtonsToRemove": ["select2d", "lasso2d"]}, **more)


def side_by_side(figures: Mapping[Any, go.Figure]) -> None:
    """Charts in columns, which stack on a phone. A chart that keeps its key is updated in place."""
    for column, (key, figure) in zip(
        st.columns(len(figures) or 1, gap="medium"), figures.items(), strict=False
    ):
        with column:
            chart(figure, key=f"chart {key}")


def colours_of(runs: Sequence[RunStatus]) -> dict[str, str]:
    return model_colours({run.label: run.known_model for run in runs})


def lazy_expander(label: str, key: str) -> Any:
    """One to fill only while it is `open`: even hidden code costs the browser a third of a second."""
    return st.expander(label, key=key, on_change="rerun")


def copyable(text: str, label: str, **more: Any) -> None:
    """Code or a link, with a button that copies it."""
    st.code(text, wrap_lines=True, **more)
    scripts.mount("copy", data={"text": text, "label": label}, key=label, width="content")


def showing(name: str, value: Any, on_change: Callable[[Any], object]) -> dict[str, Any]:
    """The keywords that make a widget show a value kept elsewhere, such as in the address.

    On a slow line, a click reports the widgets as they were before the last one. So a value set from here
    gets a new widget, and the old widget's old value counts as no change.
    """
    versions = st.session_state.setdefault("widget_versions", Counter())
    key = f"{name} {versions[name]}"
    if key not in st.session_state or st.session_state[key] != value:
        versions[name] += 1
        st.session_state[key := f"{name} {versions[name]}"] = value

    def changed() -> None:
        nonlocal value
        if st.session_state[key] != value:
            on_change(value := st.session_state[key])

    return {"key": key, "on_change": changed}


def renew_widgets(page: str) -> None:
    """On another page the browser makes each widget afresh, and it would show its default."""
    if st.session_state.get("widgets_page") != page:
        st.session_state.widgets_page = page
        versions = st.session_state.setdefault("widget_versions", Counter())
        versions.update(list(versions))


def number_in_address(name: str, value: float, default: float) -> dict[str, Any]:
    """`showing`, for a number of the view."""
    return showing(name, value, lambda new: address.update(**{name: f"{new:g}" if new != default else None}))


def choice(
    label: str, names: Mapping[str, str], current: str | None, on_change: Callable[[str], object], **more: Any
) -> None:
    """A select box that shows a value kept elsewhere."""
    shown = showing(
        f"choice {label}", current if current in names else None, lambda new: on_change(new or "")
    )
    # Once the typed text equals the current label, Streamlit lets the next key replace it: 42 becomes 2.
    # A label that ends in a no-break space is never typed.
    st.selectbox(label, list(names), format_func=lambda key: f"{names[key]}\u00a0", **shown, **more)


def segments_in_address(
    label: str, name: str, options: Mapping[str, str], resets: str = "", **more: Any
) -> str:
    """One of a few options, the first by default. A change takes the name `resets` out of the view."""

    def changed(value: str) -> None:
        address.update(**{resets: None, name: value if value != next(iter(options)) else None})

    current = address.option(name, options)
    more |= showing(name, current, changed) | {"required": True, "size": "large"}
    st.segmented_control(label, list(options), format_func=options.__getitem__, **more)
    return current


def segments(label: str, options: Iterable[Any], key: str, default: Any = None, **more: Any) -> Any:
    """One of a few options, the first by default, remembered across pages."""
    options = list(options)
    fixed: dict[str, Any] = {"required": True, "size": "large", "persist_state": "session"}
    return st.segmented_control(label, options, default=default or options[0], key=key, **fixed, **more)


def model_picker(workspace: Workspace, runs: Sequence[RunStatus], default: RunStatus | None) -> RunStatus:
    """The run named in the address, or else the default."""
    asked = address.get("model")
    run = next((each for each in runs if each.slug == asked), None)
    if asked and not run and asked.removesuffix(RATER) not in (each.text() for each in workspace.requests):
        workspace.notices.append(
            f"There is no finished run “{asked}” on this data, so the best one is shown."
        )
        address.update(model=None)
    run = run or default or runs[0]
    names = {each.slug: each.label for each in runs}
    help = "Opens on the best one, as Compare finds it. Train more on the Train page."
    choice("Model", names, run.slug, lambda slug: address.update(model=slug, zoom=None), help=help, width=260)
    st.session_state.on_screen["model"] = run.slug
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
