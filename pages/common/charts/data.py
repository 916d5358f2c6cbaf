"""The shape of the data, and the completed matrix."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from pages.common.charts.style import ACCENT, WARM, chart_text, styled
from recsys.data import summary
from recsys.data.ratings import Ratings


def overview(ratings: Ratings) -> list[go.Figure]:
    noun = ratings.kind.capitalize()
    values, tail = summary.value_counts(ratings), summary.long_tail(ratings)
    bars = go.Bar(x=values.index, y=values, marker_color=ACCENT, hovertemplate="%{x}: %{y:,}<extra></extra>")
    has_ratings = ratings.kind == "ratings"
    title, axis = (
        ("How people rate", "Rating") if has_ratings else ("How much a user has of an item", "Count")
    )
    line = {"mode": "lines", "fill": "tozeroy", "line": {"color": ACCENT, "width": 1.5}}
    curve = go.Scatter(x=tail.index, y=tail, hovertemplate="Rank %{x:,}: %{y:,} users<extra></extra>", **line)
    share = f"The top tenth of items has {summary.head_share(ratings):.0%} of the {ratings.kind}"
    figures = [
        styled(bars, title, axis, noun, 250, xaxis_type="category"),
        styled(
            curve,
            share if len(ratings.items) >= 10 else "The long tail",
            "Items, the most popular first",
            "Users",
            250,
        ),
    ]
    if (activity := summary.activity(ratings)) is not None and len(activity) > 1:
        over_time = go.Scatter(
            x=activity.index, y=activity, hovertemplate="%{x}: %{y:,}<extra></extra>", **line
        )
        figures.append(styled(over_time, "Activity over time", "Date", f"{noun} per {activity.name}", 250))
    return figures


def completed_matrix(completed: pd.DataFrame, ratings: Ratings) -> go.Figure:
    """Given ratings are shaded; predicted ones are in another colour, in italics."""
    given = np.zeros(ratings.shape, dtype=bool)
    given[ratings.user_codes, ratings.item_codes] = ~np.isnan(ratings.values)
    values, (low, high) = completed.to_numpy(), ratings.scale
    users, items = ([chart_text(name, 18) for name in names] for names in (ratings.users, ratings.item_names))
    layers = []
    for cells, colour, pattern, kind in (
        (given, ACCENT, "{:g}", "given"),
        (~given, WARM, "<b><i>{:.2f}</i></b>", "predicted"),
    ):
        layers.append(
            go.Heatmap(
                z=np.where(cells, values, np.nan),
                text=np.where(cells, np.vectorize(pattern.format)(values), ""),
                texttemplate="%{text}" if max(ratings.shape) <= 20 else None,
                textfont={"color": "#1f2633", "size": 16 if max(ratings.shape) <= 8 else 10},
                customdata=[[f"User {user}, {item}" for item in items] for user in users],
                hovertemplate=f"%{{customdata}}: %{{z:.2f}} ({kind})<extra></extra>",
                hoverongaps=False,
                colorscale=[[end, _tint(colour, strength)] for end, strength in ((0, 0.12), (1, 0.65))],
                zmin=low,
                zmax=high,
                showscale=False,
                xgap=2,
                ygap=2,
            )
        )
    title = "The completed matrix: given in blue, predicted in orange"
    figure = styled(layers, title, "Item", "User", min(640, 160 + 30 * len(users)))
    figure.update_xaxes(tickvals=list(range(len(items))), ticktext=items, showgrid=False, zeroline=False)
    return figure.update_yaxes(
        tickvals=list(range(len(users))), ticktext=users, autorange="reversed", showgrid=False, zeroline=False
    )


def _tint(colour: str, strength: float) -> str:
    return "rgb({}, {}, {})".format(
        *(round(255 - strength * (255 - part)) for part in bytes.fromhex(colour[1:]))
    )
