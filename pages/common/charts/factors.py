"""The map, and bars for factors and reasons."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from pages.common.charts.style import ACCENT, CATEGORIES, GREEN, MUTED, WARM, chart_text, styled
from recsys.compute.arrays import Array
from recsys.embedding.maps import OTHER, Map

_RED = "#e01e37"
# How each kind of lit point is drawn: colour, symbol and size.
_LIGHTS = {
    "New": (MUTED, "diamond-open", 7),
    "Already has": (ACCENT, "circle", 8),
    "Recommended": (GREEN, "diamond", 13),
    "Neighbours": (_RED, "circle-open", 14),
    "Chosen": (_RED, "circle", 16),
}


def factor_map(
    placed: Map,
    names: pd.Index,
    counts: Array,
    groups: pd.Categorical,
    lit: Mapping[str, Array],
    dimensions: int,
) -> go.Figure:
    """Each point carries its code as `customdata`. `lit` holds codes under the names of `_LIGHTS`."""
    solid, faded = dimensions == 3, "Already has" in lit

    def points(codes: Array, name: str, **marker: Any) -> Any:
        place = dict(zip("xyz", placed.points[codes, :dimensions].T, strict=False))
        marker["size"] = marker["size"] * (0.6 if solid else 1)
        kept = {"marker": {"opacity": marker.get("opacity", 1)}}
        return (go.Scatter3d if solid else go.Scatter)(
            **place,
            name=chart_text(name, 38),
            mode="markers",
            text=np.array([chart_text(each) for each in names[codes].tolist()], dtype=str),
            customdata=codes.tolist(),
            hovertemplate="%{text}<extra></extra>",
            marker=marker,
            **({} if solid else {"unselected": kept}),
        )

    sizes = 4 + 8 * np.sqrt(counts / counts.max())
    traces = []
    if faded:
        traces.append(
            points(
                placed.shown,
                "Everything else",
                color=MUTED,
                size=sizes[placed.shown],
                opacity=0.25,
                line={"width": 0},
            )
        )
    for number, name in enumerate(() if faded else groups.categories):
        if len(codes := placed.shown[groups.codes[placed.shown] == number]):
            colour = MUTED if name == OTHER else CATEGORIES[number % len(CATEGORIES)]
            traces.append(
                points(codes, name, color=colour, size=sizes[codes], opacity=0.5, line={"width": 0})
            )
    for name, codes in lit.items():
        colour, symbol, size = _LIGHTS[name]
        outline = {"width": 2 if symbol.endswith("open") else 0.5, "color": "white"}
        traces.append(points(codes, name, color=colour, symbol=symbol, size=size, opacity=1, line=outline))
    axes = [f"Component {k + 1} ({share:.0%})" for k, share in enumerate(placed.explained)] or [
        "t-SNE 1",
        "t-SNE 2",
    ]
    figure = styled(
        traces,
        "",
        axes[0],
        axes[1],
        500,
        showlegend=True,
        dragmode="orbit" if solid else "pan",
        hovermode="closest",
    )
    figure.update_layout(legend={"itemsizing": "constant", "font": {"size": 11}}, uirevision=axes[0])
    if solid:
        figure.update_scenes(camera={"eye": {"x": 1.05, "y": 1.05, "z": 0.7}})
        return figure.update_scenes(
            {
                f"{axis}axis": {"title": title, "showticklabels": False}
                for axis, title in zip("xyz", axes, strict=True)
            }
        )
    for code in lit.get("Chosen", ()):
        x, y = placed.points[code, :2].tolist()
        label = {
            "text": chart_text(names[code], 40),
            "bgcolor": _RED,
            "font": {"color": "white"},
            "arrowcolor": _RED,
        }
        figure.add_annotation(x=x, y=y, ax=0, ay=-40, **label)
    bare = {"showticklabels": False, "showgrid": False, "zeroline": False}
    return figure.update_xaxes(bare).update_yaxes(bare)


def signed_bars(names: Sequence[str], values: Sequence[float], title: str, axis: str) -> go.Figure:
    """From the bottom up. Names are ticks, so that equal names keep their own bars."""
    ticks = [chart_text(name, 36) for name in names]
    bars = go.Bar(
        x=list(values),
        orientation="h",
        marker_color=[ACCENT if value >= 0 else WARM for value in values],
        hovertext=[chart_text(name) for name in names],
        hovertemplate="%{hovertext}: %{x:.3f}<extra></extra>",
    )
    figure = styled(bars, title, axis, "", 90 + 24 * len(ticks))
    return figure.update_yaxes(
        tickvals=list(range(len(ticks))), ticktext=ticks, showgrid=False, zeroline=False
    )


def explained(shares: Array, chosen: int) -> go.Figure:
    bars = go.Bar(
        x=np.arange(len(shares)) + 1,
        y=shares,
        marker_color=[ACCENT if k == chosen else MUTED for k in range(len(shares))],
        hovertemplate="Factor %{x}: %{y:.1%}<extra></extra>",
    )
    return styled(
        bars,
        "What each factor explains",
        "Factor",
        "Share of the differences in taste",
        300,
        yaxis_tickformat=".0%",
    )
