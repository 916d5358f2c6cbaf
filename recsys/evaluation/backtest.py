"""A backtest: the same test on several successive windows, each trained only on what came before it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import pandas as pd

from recsys.compute.workers import OnShare, run_all
from recsys.data.ratings import Ratings
from recsys.data.splitting import Split
from recsys.data.storable import storable
from recsys.errors import InputError
from recsys.evaluation.bootstrap import Leaderboard
from recsys.evaluation.comparison import Comparison, with_baselines
from recsys.evaluation.evidence import Evidence
from recsys.evaluation.experiment import Experiment
from recsys.evaluation.verdict import verdict
from recsys.models.model import Model
from recsys.models.two_stage.model import TooFewHits

DEFAULT_WINDOWS = 4
_MOST_WINDOWS = 20


@storable("Backtest")
@dataclass(frozen=True, eq=False)
class Backtest:
    """`table` has a row for each model and window, the earliest window first. The verdict pools them."""

    table: pd.DataFrame
    evidence: Evidence

    @property
    def ranking(self) -> Leaderboard | None:
        return self.evidence.ranking

    @property
    def choice(self) -> str | None:
        return self.evidence.choice

    @cached_property
    def verdict(self) -> list[str]:
        return verdict(self.evidence)

    def by_window(self, metric: str = "ndcg") -> pd.DataFrame:
        """Models × windows, ready to chart."""
        return self.table.pivot_table(metric, "model", "window", sort=False).rename_axis(
            index=None, columns=None
        )


class _Window(NamedTuple):
    """The test that lies `back` windows before the split's own."""

    back: int
    models: Mapping[str, Model]
    liked_above: float | None


def backtest(
    models: Iterable[Model],
    ratings: Ratings,
    split: Split | None = None,
    *,
    windows: int = DEFAULT_WINDOWS,
    repeats: bool = False,
    liked_above: float | None = None,
    executor: Any = None,
    on_progress: OnShare | None = None,
) -> Backtest:
    """Compare the models and the baselines on the split's test, and on the windows before it."""
    experiment, named = Experiment(ratings, split or Split(), repeats), with_baselines(models, ratings)
    return run_backtest(named, experiment, windows, liked_above, executor, on_progress)


def run_backtest(
    models: Mapping[str, Model],
    experiment: Experiment,
    windows: int,
    liked_above: float | None,
    executor: Any,
    on_progress: OnShare | None,
) -> Backtest:
    """Windows with nothing to judge, or too little before them to train on, are left out."""
    if not isinstance(windows, int) or not 2 <= windows <= _MOST_WINDOWS:
        raise InputError(f"windows is {windows!r}. Use 2 to {_MOST_WINDOWS}.")
    if experiment.rule.method == "random":
        raise InputError(
            "A backtest needs times or orders, and a split that follows them. Use cross_validate."
        )
    tasks = [_Window(back, models, liked_above) for back in reversed(range(windows))]
    results = list(filter(None, run_all(executor, experiment, _test_window, tasks, on_progress)))
    if len(results) < 2:
        raise InputError(
            f"The data has too little before {experiment.held_out} for a second window. Test on fewer days."
        )
    tables, evidence = zip(*results, strict=True)
    table = pd.concat([each.assign(fold=number) for number, each in enumerate(tables, 1)], ignore_index=True)
    first = ["model", "fold", "window"]
    held_out = f"{len(results)} successive windows, of which the last is {evidence[-1].held_out}"
    return Backtest(table[[*first, *table.columns.drop(first)]], Evidence.pooled(evidence, held_out))


def _test_window(whole: Experiment, window: _Window) -> tuple[pd.DataFrame, Evidence] | None:
    if whole.rule.date:
        experiment = Experiment(whole.ratings, whole.rule.earlier(whole.ratings, window.back), whole.repeats)
        name = experiment.rule.date
    else:
        experiment, name = whole, f"{window.back} back" if window.back else "latest"
        for _ in range(window.back):
            if not experiment.parts:
                return None
            experiment = Experiment(experiment.train, whole.rule, whole.repeats)
    if not experiment.parts:
        return None
    try:
        outcomes = {label: experiment.assess(model) for label, model in window.models.items()}
    except TooFewHits:
        return None
    comparison = Comparison(experiment, outcomes, window.liked_above)
    rows = [{"model": label, "window": name, **each} for label, each in comparison.evaluations.items()]
    return (pd.DataFrame(rows), comparison.evidence) if comparison.ranking else None
