"""What a verdict rests on: each user's results in one test, or in several windows pooled."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from recsys.data.storable import storable
from recsys.evaluation.bootstrap import FEWEST_USERS, Leaderboard
from recsys.recommending.metrics import Evaluation

# An interval wider than this share of its value says too little, unless there is a clear winner anyway.
_WIDEST_INTERVAL = 0.6
_SUMS = ("ndcg", "hit_rate", "rated", "squared_error")


@storable("Evidence")
@dataclass(frozen=True, eq=False)
class Evidence:
    """`sums` has a table for each model, with a row for each user. `activity` is as in `Evaluator`.

    `held_out`, `users` and `verb` are for the wording, as in "returning users" and "took".
    """

    sums: dict[str, pd.DataFrame]
    baselines: tuple[str, ...]
    activity: tuple[int, ...]
    held_out: str
    users: str
    verb: str

    @staticmethod
    def sums_of(evaluations: Mapping[str, Evaluation]) -> dict[str, pd.DataFrame]:
        return {
            name: each.per_user.filter(_SUMS)
            .assign(judged=each.per_user["ndcg"].notna())
            .fillna(0)
            .astype(float)
            for name, each in evaluations.items()
        }

    @staticmethod
    def pooled(windows: Sequence["Evidence"], held_out: str) -> "Evidence":
        """A user's windows are added up, so that intervals resample whole users."""
        sums = {
            name: pd.concat(each.sums[name] for each in windows).groupby(level=0).sum().reset_index(drop=True)
            for name in windows[0].sums
        }
        activity = np.sum([each.activity for each in windows], axis=0)
        return replace(windows[0], sums=sums, activity=tuple(activity.tolist()), held_out=held_out)

    @cached_property
    def ranking(self) -> Leaderboard | None:
        return self._leaderboard("ndcg", "ndcg", "judged")

    @cached_property
    def rating(self) -> Leaderboard | None:
        return self._leaderboard("rmse", "squared_error", "rated")

    @cached_property
    def choice(self) -> str | None:
        """The model to make lists with, or None where there is too little data to tell.

        It has the best NDCG, unless the best baseline is within chance of it and reaches more users.
        """
        ranking = self.ranking
        if not ranking or len(ranking.counts) < FEWEST_USERS:
            return None
        best, row, rival = ranking.best, ranking.table.iloc[0], self.rival_of(ranking.best)
        if rival and ranking.beats(best, rival):
            return best
        if row["high"] - row["low"] >= _WIDEST_INTERVAL * row["value"]:
            return None
        is_simpler = rival and rival in self.baselines and best not in self.baselines
        return rival if rival and is_simpler and self.hit_rate(rival) > self.hit_rate(best) else best

    @property
    def best_baseline(self) -> str | None:
        return next((name for name in self._ranked if name in self.baselines), None)

    def rival_of(self, name: str) -> str | None:
        """What a model is measured against: the best baseline or, if it is one, the best trained model."""
        others = [other for other in self._ranked if other != name]
        unlike = [other for other in others if (other in self.baselines) != (name in self.baselines)]
        return next(iter(unlike or others), None)

    def hit_rate(self, name: str) -> float:
        return float(self.sums[name]["hit_rate"].sum() / self.sums[name]["judged"].sum())

    @property
    def _ranked(self) -> list[str]:
        return list(self.ranking.table.index) if self.ranking else []

    def _leaderboard(self, metric: str, column: str, terms: str) -> Leaderboard | None:
        tables = {name: table for name, table in self.sums.items() if column in table}
        if not tables or not (counts := next(iter(tables.values()))[terms]).any():
            return None
        sums = pd.DataFrame({name: table[column] for name, table in tables.items()})
        return Leaderboard(metric, sums[counts > 0], counts[counts > 0].to_numpy())
