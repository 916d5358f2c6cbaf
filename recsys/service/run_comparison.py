"""What the finished runs show, and which of them a page opens on."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from recsys.evaluation.backtest import DEFAULT_WINDOWS, Backtest
from recsys.evaluation.comparison import Comparison
from recsys.evaluation.evidence import Evidence
from recsys.service.run_store import FoldsRequest, RunStore
from recsys.service.status import RunStatus


@dataclass(frozen=True)
class RunComparison:
    """The finished `runs` of one store. `folds` is how many windows or folds the visitor has chosen."""

    store: RunStore
    runs: Sequence[RunStatus]
    liked_above: float | None = None
    folds: int | None = None

    @property
    def comparison(self) -> Comparison:
        outcomes = {run.label: run.outcome for run in self.runs if run.outcome}
        name = "comparison", tuple((label, each.model) for label, each in outcomes.items()), self.liked_above
        ratings = self.store.ratings
        size = 100 * len(ratings.users) * len(outcomes) + 3 * len(ratings)
        return self.store.cached(
            name, lambda: Comparison(self.store.experiment, outcomes, self.liked_above), lambda _: size
        )

    @property
    def folds_request(self) -> FoldsRequest:
        folds = self.folds or (DEFAULT_WINDOWS if self.store.backtests else 5)
        return FoldsRequest({run.label: run.model for run in self.runs}, folds, self.liked_above)

    @property
    def retest(self) -> Backtest | pd.DataFrame | None:
        """The backtest or the cross-validation of these runs, if it has been made."""
        return self.store.folds(self.folds_request)

    @property
    def deciding(self) -> Backtest | Comparison:
        """What the verdict comes from: the backtest where there is one, since it has more windows."""
        return found if isinstance(found := self.retest, Backtest) else self.comparison

    def default_ranker(self) -> tuple[RunStatus, str]:
        """The run that the verdict names, or another one with the reason."""
        evidence, by_label = self._evidence, {run.label: run for run in self.runs}
        auto = self._auto(rating=False)
        if not (evidence and evidence.ranking and (named := evidence.choice)):
            run = auto or self._best_of([run for run in self.runs if not run.is_baseline] or self.runs)
            return run, f"There is too little data to tell which model is best, so this opens on {run.label}."
        if auto and auto.label != named and not evidence.ranking.beats(named, auto.label):
            reason = (
                f"Compare names {named}, but the gap could be chance, and Auto chose without seeing the test."
            )
            return auto, f"This opens on Auto's choice. {reason}"
        return by_label[named], ""

    def default_rater(self) -> RunStatus | None:
        evidence, raters = self._evidence, [run for run in self.runs if run.gives_ratings]
        if evidence and evidence.rating and evidence.choice:
            return next(run for run in raters if run.label == evidence.rating.best)
        return self._auto(rating=True) or next(
            (run for run in raters if not run.is_baseline), next(iter(raters), None)
        )

    def default_map(self) -> RunStatus:
        return self._best_of([run for run in self.runs if run.model.has_factors] or self.runs)

    def _best_of(self, runs: Sequence[RunStatus]) -> RunStatus:
        """The one with the best lists."""
        order = (
            list(evidence.ranking.table.index) if (evidence := self._evidence) and evidence.ranking else []
        )
        return min(runs, key=lambda run: order.index(run.label) if run.label in order else len(order))

    @property
    def _evidence(self) -> Evidence | None:
        return self.deciding.evidence if self.store.experiment.evaluator else None

    def _auto(self, rating: bool) -> RunStatus | None:
        chosen = [run for run in self.runs if run.is_auto and run.model.predicts_ratings == rating]
        return chosen[-1] if chosen else None
