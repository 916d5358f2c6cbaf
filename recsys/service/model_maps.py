"""The maps of a trained model, each made once."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import pandas as pd

from recsys.embedding import maps
from recsys.models.model import Model
from recsys.recommending.similarity import EmbeddingSpace, Side
from recsys.service.run_store import RunStore

LAYOUTS: dict[str, Callable[[EmbeddingSpace, Side], maps.Map]] = {
    "neighbours": maps.tsne_map,
    "3d": partial(maps.tsne_map, dimensions=3),
    "axes": maps.pca_map,
}


@dataclass(frozen=True)
class ModelMaps:
    store: RunStore
    model: Model
    side: Side

    def placed(self, layout: str) -> maps.Map:
        return self.store.cached(
            (layout, self.model, self.side), lambda: LAYOUTS[layout](self._space, self.side)
        )

    @property
    def clusters(self) -> pd.Categorical:
        """The same in every layout."""
        return self.store.cached(
            ("clusters", self.model, self.side),
            lambda: maps.clusters(self._space, self.side, self.placed("neighbours")),
        )

    @property
    def _space(self) -> EmbeddingSpace:
        return self.store.fitted(self.model).space
