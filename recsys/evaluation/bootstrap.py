"""A paired bootstrap over users, and what it says about which model is best."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from recsys.compute.arrays import Array

_RESAMPLES, _BLOCK = 2000, 50
# Past this many users, random groups of them are resampled instead, which gives the same intervals sooner.
_MOST_GROUPS = 1000
# With fewer users the bootstrap's intervals are too narrow to rest a verdict on.
FEWEST_USERS = 20
PAIRED = (
    "Intervals are from a bootstrap over users. Ties are judged on the same users' differences, so one model "
    "can win even where two intervals overlap."
)


@dataclass(frozen=True, eq=False)
class Leaderboard:
    """Several models ranked by one metric. `sums` is users × models; a user's sums have `counts` terms."""

    metric: str
    sums: pd.DataFrame
    counts: Array

    @cached_property
    def table(self) -> pd.DataFrame:
        """Best first: value, low and high; and `behind` the best, with its own interval."""
        values = self._metric(self.sums.sum() / self.counts.sum()).sort_values(
            ascending=self._sign < 0, kind="stable"
        )
        table = pd.DataFrame({"value": values, **_interval(self._draws)}).loc[values.index]
        behind = -self._sign * self._draws.sub(self._draws[values.index[0]], axis=0)
        return table.assign(behind=abs(values - values.iloc[0]), **_interval(behind, "behind_"))

    @property
    def best(self) -> str:
        return str(self.table.index[0])

    @property
    def tied(self) -> list[str]:
        """The other models that the data can't tell from the best."""
        return [name for name in self.table.index[1:] if not self.beats(self.best, name)]

    def beats(self, winner: str, loser: str) -> bool:
        """Whether the 95% interval of the difference lies wholly on the winner's side."""
        return len(self.counts) >= FEWEST_USERS and bool(self.lead(winner, loser)[1] > 0)

    def lead(self, winner: str, loser: str) -> tuple[float, float, float]:
        """How far the winner is ahead, with the ends of that lead's 95% interval."""
        values, draws = self.table["value"], self._sign * (self._draws[winner] - self._draws[loser])
        return self._sign * (values[winner] - values[loser]), draws.quantile(0.025), draws.quantile(0.975)

    @property
    def _sign(self) -> int:
        return -1 if self.metric == "rmse" else 1

    def _metric(self, means: pd.Series) -> pd.Series:
        return means**0.5 if self.metric == "rmse" else means

    @cached_property
    def _draws(self) -> pd.DataFrame:
        """Resamples × models. Every model sees the same resampled users."""
        random = np.random.default_rng(0)
        size = min(len(self.counts), _MOST_GROUPS)
        groups = random.permutation(len(self.counts)) % size
        totals = np.column_stack(
            [np.bincount(groups, each) for each in (self.counts, *self.sums.to_numpy().T)]
        )

        def resampled_totals() -> Array:
            picks = random.integers(size, size=(_BLOCK, size)) + size * np.arange(_BLOCK)[:, None]
            return np.bincount(picks.ravel(), minlength=picks.size).reshape(picks.shape) @ totals

        resampled = np.vstack([resampled_totals() for _ in range(_RESAMPLES // _BLOCK)])
        return self._metric(pd.DataFrame(resampled[:, 1:] / resampled[:, :1], columns=self.sums.columns))


def _interval(draws: pd.DataFrame, prefix: str = "") -> dict[str, pd.Series]:
    return {f"{prefix}low": draws.quantile(0.025), f"{prefix}high": draws.quantile(0.975)}
