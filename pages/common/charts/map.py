"""The map of items or users."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from pages.common.charts.style import ACCENT, CATEGORIES, GREEN, MUTED, chart_text, styled
from recsys.compute.arrays import Array
from recsys.embedding.maps import OTHER, Map

_RED = "#e01e37"
# How each kind of lit point is drawn: colour, symbol and size.
_LIGHTS = {
    "New": (MUTED, "diamond-open", 7),
    "Already has": (ACCENT, "circle", 8),
    "Recommended": (GREEN, "diamond", 13),
    "Neighbours": (_RED, "circle-open", 14),
    "Chosen": (_RED, "circle", 14),
}
_HEIGHT, _TITLE_ROOM = 540, 28
_LABEL_LETTERS = 24
# Points are named once the view holds less than this share of them.
_CLOSE_UP = 0.25
_MOST_NAMED = 100
_CHOSEN: dict[str, Any] = {
    "bgcolor": _RED,
    "font": {"color": "white"},
    "arrowcolor": _RED,
    "ax": 0,
    "ay": -22,
}
_POINT = {"showarrow": False, "yshift": -12, "font": {"size": 11}}
# Dark on a light plate reads the same in both themes.
_CLUSTER = {"showarrow": False, "font": {"size": 11, "color": "#1f2633"}, "bgcolor": "rgba(255,255,255,0.85)"}


@dataclass(frozen=True, eq=False)
class MapChart:
    """The points of a map, each of which carries its code as `customdata`.

    `clusters` are named on the map, and `categories`, if given, colour it instead of them. `lit` holds codes
    under the names of `_LIGHTS`. `zoom` is the two axes' ranges, or in 3-D the camera's place, or empty.
    """

    placed: Map
    dimensions: int
    names: pd.Index
    counts: Array
    clusters: pd.Categorical
    categories: pd.Categorical | None
    lit: Mapping[str, Array]
    zoom: Sequence[float]
    narrow: bool

    def figure(self) -> go.Figure:
        traces = self._cloud()
        for name, codes in self.lit.items():
            colour, symbol, size = _LIGHTS[name]
            outline = {"width": 2 if symbol.endswith("open") else 0.5, "color": "white"}
            traces.append(
                self._points(codes, name, True, color=colour, symbol=symbol, size=size, line=outline)
            )
        titles = [f"Component {k + 1} ({share:.0%})" for k, share in enumerate(self.placed.explained)]
        x, y = titles[:2] if titles else (None, None)
        figure = styled(traces, "", x, y, _HEIGHT, showlegend=True, hovermode="closest")
        # Margins that Plotly works out for itself make it draw every point once more.
        legend, title = self._legend_height(traces), _TITLE_ROOM * bool(titles)
        figure.update_layout(
            legend={"itemsizing": "constant", "maxheight": legend},
            margin={"autoexpand": False, "b": legend + title, "l": 8 + title},
        )
        if self.dimensions == 3:
            eye = dict(zip("xyz", self.zoom if len(self.zoom) == 3 else (0.95, 0.95, 0.6), strict=True))
            bare = {"title": "", "showticklabels": False, "showspikes": False}
            axes = {f"{axis}axis": bare for axis in "xyz"}
            return figure.update_scenes(
                axes, camera={"eye": eye}, dragmode="turntable", annotations=self._labels()
            )
        bare = {"showticklabels": False, "showgrid": False, "zeroline": False}
        low, high = self._window
        figure.update_layout(dragmode="pan", annotations=self._labels())
        return figure.update_xaxes(bare, range=[low[0], high[0]]).update_yaxes(bare, range=[low[1], high[1]])

    @property
    def _width(self) -> int:
        return 340 if self.narrow else 850

    def _legend_height(self, traces: Sequence[Any]) -> int:
        """About how many pixels the legend needs. It scrolls if that is too few."""
        widths = [45 + 7 * len(trace.name) for trace in traces if trace.showlegend]
        columns = len(widths) if sum(widths) < self._width else max(1, self._width // max(widths))
        return min(_HEIGHT // 3, 12 + 20 * math.ceil(len(widths) / columns))

    @property
    def _window(self) -> tuple[Array, Array]:
        """The lower and the upper corner of what is in view."""
        if self.dimensions == 2 and len(self.zoom) == 4:
            return np.array(self.zoom[::2]), np.array(self.zoom[1::2])
        points = self.placed.points[self.placed.shown, : self.dimensions].astype(float)
        margin = 0.06 * np.ptp(points, axis=0) + 1e-3
        return points.min(axis=0) - margin, points.max(axis=0) + margin

    def _cloud(self) -> list[Any]:
        shown, by_category = self.placed.shown, self.categories is not None
        sizes = 4 + 9 * np.sqrt(self.counts / self.counts.max())
        if "Already has" in self.lit:
            return [
                self._points(shown, "Everything else", True, color=MUTED, size=sizes[shown], opacity=0.25)
            ]
        groups, traces = self.clusters if self.categories is None else self.categories, []
        for number, name in enumerate(groups.categories):
            if len(codes := shown[groups.codes[shown] == number]):
                colour = MUTED if name == OTHER else CATEGORIES[number % len(CATEGORIES)]
                traces.append(
                    self._points(codes, name, by_category, color=colour, size=sizes[codes], opacity=0.6)
                )
        return traces

    def _points(self, codes: Array, name: str, in_legend: bool, **marker: Any) -> Any:
        solid = self.dimensions == 3
        return (go.Scatter3d if solid else go.Scatter)(
            **self._place(self.placed.points[codes].T),
            name=chart_text(name, _LABEL_LETTERS),
            showlegend=in_legend,
            mode="markers",
            text=np.array([chart_text(each) for each in self.names[codes].tolist()], dtype=str),
            customdata=codes.tolist(),
            hovertemplate="%{text}<extra></extra>",
            marker={"line": {"width": 0}, "opacity": 1}
            | marker
            | {"size": marker["size"] * (0.6 if solid else 1)},
        )

    def _place(self, point: Any) -> dict[str, Any]:
        return dict(zip("xyz"[: self.dimensions], point, strict=False))

    def _labels(self) -> list[dict[str, Any]]:
        """The wanted labels for which there is room. A cluster's may step up or down to find it."""
        low, high = (corner[:2] for corner in self._window)
        size = np.array([self._width, _HEIGHT - 50])
        labels, boxes = [], np.empty((0, 4))
        for point, lines, style in self._wanted_labels():
            half = np.array([3.2 * min(_LABEL_LETTERS, max(map(len, lines))) + 4, 8 * len(lines) + 2])
            pixel, is_cluster = (point[:2] - low) / (high - low) * size, "bordercolor" in style
            inwards = (
                pixel.clip(half, size - half) - pixel if is_cluster and self.dimensions == 2 else np.zeros(2)
            )
            for step in (0, 20, -20, 40, -40) if is_cluster else (0,):
                shift = inwards + np.array([0, step + style.get("yshift", 0)])
                centre = pixel + shift - (0, style.get("ay", 0))
                if (
                    self.dimensions == 3
                    or (abs(boxes[:, :2] - centre) > boxes[:, 2:] + half).any(axis=1).all()
                ):
                    boxes = np.vstack([boxes, [*centre, *half]])
                    first, *rest = (
                        chart_text(line, 40 if style is _CHOSEN else _LABEL_LETTERS) for line in lines
                    )
                    text = "<br>".join([f"<b>{first}</b>", *rest]) if is_cluster else first
                    place = self._place(point.tolist()) | {"xshift": shift[0], "yshift": shift[1]}
                    labels.append(style | place | {"text": text})
                    break
        return labels

    def _wanted_labels(self) -> Iterator[tuple[Array, list[str], dict[str, Any]]]:
        """A place, lines and a style: for the chosen point, then the clusters or, close up, the points."""
        (low, high), points, shown = self._window, self.placed.points[:, : self.dimensions], self.placed.shown
        visible = shown[((low < points[shown]) & (points[shown] < high)).all(axis=1)]
        for code in self.lit["Chosen"]:
            yield points[code], [self.names[code]], _CHOSEN
        if len(visible) < _CLOSE_UP * len(shown):
            for code in visible[:_MOST_NAMED]:
                yield points[code], [self.names[code]], _POINT
            return
        groups = self.clusters.codes[visible]
        for number in pd.Series(groups).value_counts().index:
            lines = self.clusters.categories[number].split("\n")[
                : 1 if self.narrow or self.dimensions == 3 else 2
            ]
            colour = CATEGORIES[number % len(CATEGORIES)] if self.categories is None else MUTED
            yield (
                np.median(points[visible[groups == number]], axis=0),
                lines,
                _CLUSTER | {"bordercolor": colour},
            )
