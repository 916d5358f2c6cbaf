"""The one training loop: progress, cancelling, early stopping and divergence."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd

from recsys.compute.parallel import stop_if_cancelled
from recsys.data.ratings import Ratings
from recsys.errors import TrainingError
from recsys.recommending.metrics import Evaluator
from recsys.recommending.scorer import Scorer

_CURVE_USERS = 2000
CURVE_ROWS = 200_000
_CURVE_CELLS = 20_000_000


class Trainer(ABC):
    """A model's state while it learns."""

    converged = False

    @abstractmethod
    def epoch(self) -> float:
        """Make one pass and return the training loss; NaN if the numbers have run away."""

    @abstractmethod
    def scorer(self) -> Scorer:
        """A snapshot that later epochs do not change."""

    def own_validation(self) -> float:
        """NDCG@10 after the latest epoch, from a trainer that holds data out for itself. Else NaN."""
        return np.nan

    def finish(self, kept: Scorer) -> Scorer:
        """The final scorer, from the snapshot that training kept."""
        return kept


@dataclass(frozen=True)
class Epoch:
    """A row of the history. `validation` is RMSE for a rating model and NDCG@10 for a ranking model."""

    epoch: int
    training: float
    validation: float
    seconds: float


def curve_users(train: Ratings) -> int:
    """At most how many users' lists are judged after each epoch."""
    return int(np.clip(_CURVE_CELLS // len(train.items), 300, _CURVE_USERS))


@dataclass(frozen=True, eq=False)
class ValidationScorer:
    """Scores a model on validation data, sampled where that would take longer than an epoch."""

    evaluator: Evaluator
    by_rating: bool

    @classmethod
    def of(
        cls, train: Ratings, validation: Ratings, by_rating: bool, repeats: bool, sample_scale: int = 1
    ) -> "ValidationScorer":
        if by_rating and len(validation) > (rows := sample_scale * CURVE_ROWS):
            validation = validation.take(
                np.random.default_rng(0).random(len(validation)) * len(validation) < rows
            )
        return cls(
            Evaluator(train, validation, most_users=sample_scale * curve_users(train), repeats=repeats),
            by_rating,
        )

    def __call__(self, scorer: Scorer, fitted_on: Ratings | None = None) -> float:
        if self.by_rating:
            return self.evaluator.rmse(self.evaluator.predicted_ratings(scorer))
        return self.evaluator.ndcg(self.evaluator.lists(scorer, fitted_on))


def best_epoch(history: pd.DataFrame, lower_is_better: bool) -> int | None:
    """The epoch with the best validation score: the latest of equals, which has learned the most."""
    scores = history.set_index("epoch")["validation"].dropna().iloc[::-1]
    if scores.empty:
        return None
    return int(scores.idxmin() if lower_is_better else scores.idxmax())


def run_epochs(
    start: Callable[[], Trainer],
    epochs: int,
    validate: ValidationScorer | None,
    patience: int,
    on_epoch: Callable[[Epoch], object] | None,
    remedy: str,
) -> tuple[Scorer, pd.DataFrame]:
    """The kept scorer and the history. With `validate`, `patience` epochs without a gain end training.

    `remedy` is what to tell the user if it diverges.
    """
    rows: list[Epoch] = []
    best, best_score, best_number = None, np.inf, 0
    started = time.perf_counter()
    trainer = start()
    for number in range(1, epochs + 1):
        stop_if_cancelled()
        loss, score = trainer.epoch(), trainer.own_validation()
        if not np.isfinite(loss):
            raise TrainingError(f"Training diverged in epoch {number}: the numbers ran away. {remedy}")
        if validate:
            score = validate(scorer := trainer.scorer())
            if patience and (signed := score if validate.by_rating else -score) <= best_score:
                best, best_score, best_number = scorer, signed, number
        rows.append(Epoch(number, loss, score, time.perf_counter() - started))
        if on_epoch:
            on_epoch(rows[-1])
        if trainer.converged or (best and number - best_number >= patience):
            break
    return trainer.finish(best or trainer.scorer()), pd.DataFrame(map(asdict, rows))
