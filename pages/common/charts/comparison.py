"""Models side by side."""

from collections.abc import Mapping
from typing import Any

import plotly.graph_objects as go

from pages.common.charts.style import chart_text, styled
from recsys.evaluation.backtest import Backtest
from recsys.evaluation.bootstrap import Leaderboard
from recsys.evaluation.comparison import Comparison
from recsys.evaluation.definitions import METRICS
from recsys.evaluation.evidence import Evidence


def leaderboards(evidence: Evidence, colours: Mapping[str, str]) -> list[go.Figure]:
    height = 100 + 26 * max(5, len(evidence.sums))
    titles = "List quality: higher is better", "Rating error: lower is better"
    both = zip((evidence.ranking, evidence.rating), titles, strict=True)
    return [_intervals(each, title, colours, height) for each, title in both if each]


def _intervals(leaderboard: Leaderboard, title: str, colours: Mapping[str, str], height: int) -> go.Figure:
    points = [
        go.Scatter(
            x=[row["value"]],
            y=[chart_text(name)],
            error_x={
                "array": [row["high"] - row["value"]],
                "arrayminus": [row["value"] - row["low"]],
                "width": 0,
                "thickness": 3,
            },
            mode="markers",
            marker={"color": colours[name], "size": 12},
            hovertemplate=f"%{{y}}: %{{x:.4f}} ({row['low']:.4f} to {row['high']:.4f})<extra></extra>",
        )
        for name, row in leaderboard.table.iloc[::-1].iterrows()
    ]
    axis = f"{METRICS[leaderboard.metric].title}, with its 95% interval"
    return styled(
        points, title, axis, "", height, yaxis_type="category", xaxis_showgrid=True, xaxis_zeroline=False
    )


def trade_offs(comparison: Comparison, colours: Mapping[str, str]) -> list[go.Figure]:
    if not comparison.ranking:
        return []
    points = [
        go.Scatter(
            x=[row["coverage"]],
            y=[row["ndcg"]],
            name=name,
            mode="markers",
            marker={"color": colours[name], "size": 13},
            hovertemplate="Coverage %{x:.1%}, NDCG %{y:.3f}",
        )
        for name, row in comparison.table.iterrows()
    ]
    lines = [
        go.Scatter(
            x=rows["history"],
            y=rows["ndcg"],
            customdata=rows["users"],
            name=name,
            mode="lines+markers",
            line_color=colours[name],
            hovertemplate="%{y:.3f} for %{customdata:,} users",
        )
        for name, rows in comparison.by_history().groupby("model", sort=False)
    ]
    shared: dict[str, Any] = {"height": 340, "showlegend": True, "yaxis_rangemode": "tozero"}
    coverage = "Share of all items that get recommended"
    return [
        styled(
            points,
            "Accuracy against coverage",
            coverage,
            "NDCG@10",
            xaxis_tickformat=".0%",
            xaxis_rangemode="tozero",
            **shared,
        ),
        styled(
            lines,
            "Accuracy by length of history",
            "Items in a user's history",
            "NDCG@10",
            xaxis_type="category",
            **shared,
        ),
    ]


def by_window(backtest: Backtest, colours: Mapping[str, str]) -> list[go.Figure]:
    """A line for each model through the windows: of its list quality, and of its rating error."""
    titles = {
        "ndcg": "List quality by window: higher is better",
        "rmse": "Rating error by window: lower is better",
    }
    figures = []
    for metric in backtest.table.columns.intersection(list(titles)).sort_values():
        lines = [
            go.Scatter(
                x=scores.index,
                y=scores,
                name=chart_text(name),
                mode="lines+markers",
                line={
                    "color": colours[name],
                    "dash": "dot" if name in backtest.evidence.baselines else "solid",
                },
                hovertemplate="%{x}: %{y:.3f}",
            )
            for name, scores in backtest.by_window(metric).iterrows()
            if name in backtest.evidence.sums
        ]
        axes = "Test window", METRICS[metric].title
        figures.append(styled(lines, titles[metric], *axes, 340, showlegend=True, xaxis_type="category"))
    return figures
