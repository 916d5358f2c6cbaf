"""Colours and layout that hold on every chart, in light and dark."""

import html
from collections.abc import Mapping
from itertools import cycle
from typing import Any

import plotly.graph_objects as go

from recsys.data.wording import shorten
from recsys.models.model import Model

ACCENT, WARM, GREEN, MUTED = "#4c6ef5", "#f76707", "#12b886", "#8a93a3"
CATEGORIES = (
    ACCENT,
    WARM,
    GREEN,
    "#be4bdb",
    "#f0b400",
    "#15aabf",
    "#f06595",
    "#74b816",
    "#7950f2",
    "#b08968",
    "#0b7285",
    "#c2255c",
)
_BY_KIND = {
    "Popularity": MUTED,
    "Trending": "#d6336c",
    "BuyAgain": "#7048e8",
    "Baseline": "#b08968",
    "UserCF": "#15aabf",
    "ItemCF": "#74b816",
    "LFM": "#be4bdb",
    "Biased MF": "#f0b400",
    "SVD++": WARM,
    "ALS": ACCENT,
    "EASE": GREEN,
    "NextItem": "#0b7285",
    "Content": "#9c6b00",
    "Two-stage": "#e03131",
    "Bayesian SVD++": "#f06595",
}
_SPARE = ("#22b8cf", "#5c940d", "#a61e4d", "#74c0fc", "#ffa8a8", "#862e9c", "#63e6be", "#868e96")


def chart_text(text: object, length: int = 70) -> str:
    """Users' text for Plotly, which renders some HTML, and formulas between dollar signs."""
    return html.escape(shorten(str(text), length), quote=False).replace("$", "&#36;")


def model_colours(models: Mapping[str, Model | None]) -> dict[str, str]:
    """A colour for each label: its kind's for the first run of a kind, and else a spare one."""
    unused, spare = dict(_BY_KIND), cycle(_SPARE)
    return {
        label: unused.pop(model.title if model else "", "") or next(spare) for label, model in models.items()
    }


def styled(
    traces: Any, title: str, x: str | None, y: str | None, height: int = 280, **layout: Any
) -> go.Figure:
    figure = go.Figure(traces)
    figure.update_layout(
        title={
            "text": title,
            "font": {"size": 14},
            "x": 0,
            "xanchor": "left",
            "y": 1,
            "yanchor": "top",
            "pad": {"t": 8},
        },
        xaxis={"title": {"text": x, "standoff": 8}, "automargin": True},
        yaxis={"title": {"text": y, "standoff": 8}, "automargin": True},
        height=height,
        margin={"l": 8, "r": 8, "t": 36 if title else 8, "b": 8},
        showlegend=False,
        dragmode=False,
        legend={
            "orientation": "h",
            "yref": "container",
            "y": 0,
            "yanchor": "bottom",
            "x": 0,
            "font": {"size": 12},
        },
    )
    return figure.update_layout(**layout)
