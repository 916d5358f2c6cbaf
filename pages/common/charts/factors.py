"""Bars for factors and reasons."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from pages.common.charts.style import ACCENT, MUTED, WARM, chart_text, styled
from recsys.compute.arrays import Array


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
