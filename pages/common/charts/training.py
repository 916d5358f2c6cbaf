"""Convergence, and the trials of a search."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import pandas as pd
import plotly.graph_objects as go

from pages.common.charts.style import ACCENT, chart_text, model_colours, styled
from recsys.models.training import best_epoch
from recsys.search.validation import Trial

_HEIGHT = 320


class Curve(NamedTuple):
    label: str
    colour: str
    history: pd.DataFrame
    predicts_ratings: bool


def convergence(curves: Sequence[Curve]) -> dict[str, go.Figure]:
    """The curves: one chart for rating models' errors, and two for rankers' loss and list quality."""
    rankers, raters = (
        [curve for curve in curves if curve.predicts_ratings == predicts_ratings]
        for predicts_ratings in (False, True)
    )
    shared: dict[str, Any] = {"height": _HEIGHT, "uirevision": "kept", "xaxis_rangemode": "tozero"}
    figures = {}
    if validated := [trace for curve in rankers for trace in _validation(curve)]:
        figures["quality"] = styled(
            validated, "List quality: higher is better", "Epoch", "Validation NDCG@10", **shared
        )
    if rankers:
        losses = pd.concat([curve.history["training"] for curve in rankers])
        figures["loss"] = styled(
            [_training(curve) for curve in rankers],
            "What ranking models minimise",
            "Epoch",
            "Training loss",
            **shared,
        )
        if losses.max() > 10 * losses.min() > 0:
            figures["loss"].update_yaxes(
                _log_axis(losses.min(), losses.max()), title_text="Training loss (log scale)"
            )
    if raters:
        errors = [each for curve in raters for each in (_training(curve), *_validation(curve))]
        figures["error"] = styled(errors, "Rating error: lower is better", "Epoch", "RMSE", **shared)
    return figures


def _log_axis(low: float, high: float) -> dict[str, Any]:
    """A logarithmic axis whose ticks are written in full, where Plotly would print 0.5 as "5"."""
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    ticks = [step * 10.0**power for power in powers for step in ((1, 2, 5) if len(powers) <= 5 else (1,))]
    return {"type": "log", "tickvals": ticks, "ticktext": [f"{tick:,g}" for tick in ticks]}


def _line(curve: Curve, column: str, **more: object) -> go.Scatter:
    return go.Scatter(
        x=curve.history["epoch"],
        y=curve.history[column],
        name=curve.label,
        mode="lines",
        hovertemplate=f"<b>{curve.label}</b><br>Epoch %{{x}}, {column}: %{{y:.4f}}<extra></extra>",
        **more,
    )


def _training(curve: Curve) -> go.Scatter:
    return _line(curve, "training", line={"color": curve.colour, "dash": "dot", "width": 2})


def _validation(curve: Curve) -> list[go.Scatter]:
    if (best := best_epoch(curve.history, lower_is_better=curve.predicts_ratings)) is None:
        return []
    star = go.Scatter(
        x=[best],
        y=[curve.history["validation"].iloc[best - 1]],
        mode="markers",
        marker={"symbol": "star", "size": 13, "color": curve.colour},
        name=curve.label,
        hovertemplate=f"<b>{curve.label}</b><br>Best epoch %{{x}}: %{{y:.4f}}<extra></extra>",
    )
    return [_line(curve, "validation", line={"color": curve.colour, "width": 2.5}), star]


def trials(all_trials: Sequence[Trial], predicts_ratings: bool) -> go.Figure | None:
    if not (own := [each for each in all_trials if each.model.predicts_ratings == predicts_ratings]):
        return None
    traces = []
    for title, colour in model_colours({each.model.title: each.model for each in own}).items():
        numbered = {number: each for number, each in enumerate(own, 1) if each.model.title == title}
        traces.append(
            go.Scatter(
                x=list(numbered),
                y=[each.score for each in numbered.values()],
                text=[
                    chart_text(each.model.describe() or "default settings", 110) for each in numbered.values()
                ],
                name=title,
                mode="markers",
                marker={"color": colour, "size": 8},
                hovertemplate="%{y:.4f}<br>%{text}",
            )
        )
    title, metric = (
        ("Rating predictors: lower is better", "RMSE")
        if predicts_ratings
        else ("Rankers: higher is better", "NDCG@10")
    )
    return styled(traces, title, "Trial", f"Validation {metric}", _HEIGHT, showlegend=True)


def signals(shares: pd.Series) -> go.Figure:
    """The strongest signals of a two-stage model."""
    shown = shares.head(10).iloc[::-1]
    bars = go.Bar(
        x=shown,
        y=shown.index,
        orientation="h",
        marker_color=ACCENT,
        hovertemplate="%{y}: %{x:.1%}<extra></extra>",
    )
    title = "Which signals count in Auto's second stage"
    return styled(bars, title, "Share of what its trees gained", "", _HEIGHT, xaxis_tickformat=".0%")
