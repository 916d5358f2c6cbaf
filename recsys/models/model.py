"""What every model has: checked settings, a description, estimates of its cost, and `fit`."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import psutil

from recsys.compute.parallel import Signal, cancellable, serial_blas
from recsys.data.ratings import Ratings
from recsys.data.settings import Settings, setting
from recsys.errors import InputError, TrainingError
from recsys.models.training import Epoch, Judge, Trainer, run_epochs
from recsys.recommending.metrics import Exam
from recsys.recommending.recommender import Recommender
from recsys.recommending.scorer import Scorer


@dataclass(frozen=True, kw_only=True)
class Model(Settings, ABC):
    """A frozen dataclass of settings. Raise `version` when the same settings start to give other results."""

    summary: ClassVar[str]
    equation: ClassVar[str]
    task: ClassVar[Literal["ranking", "rating"]] = "ranking"
    presets: ClassVar[dict[str, dict[str, Any]]] = {}
    lessons: ClassVar[dict[str, str]] = {}  # what to see in each preset
    starting_points: ClassVar[tuple[dict[str, Any], ...]] = ()  # what tuning tries first
    version: ClassVar[int] = 1

    @abstractmethod
    def start(self, train: Ratings) -> Trainer: ...

    def memory(self, train: Ratings) -> float:
        """About how many bytes fitting needs, beyond the data itself."""
        return 40 * len(train) + 20 * getattr(self, "factors", 0) * sum(train.shape)

    def work(self, train: Ratings) -> float:
        """About how many seconds fitting takes on one core. Auto budgets by this, so that it repeats."""
        return 1e-7 * len(train)

    @property
    def rates(self) -> bool:
        """Whether it is trained, and stopped, on rating error."""
        return self.task == "rating"

    @property
    def passes(self) -> int:
        return getattr(self, "epochs", 1)

    @property
    def stops_early(self) -> bool:
        return getattr(self, "patience", 0) > 0

    @property
    def has_factors(self) -> bool:
        return hasattr(self, "factors")

    @property
    def family(self) -> str:
        return self.title

    @property
    def preset(self) -> str | None:
        return next((name for name, values in self.presets.items() if type(self)(**values) == self), None)

    def label(self) -> str:
        """The title, with the preset or the first settings that were changed."""
        changed = [f"{name.replace('_', ' ')} {value}" for name, value in self.changes().items()]
        detail = self.preset or ", ".join(changed[:1] + ["…"] * (len(changed) > 1))
        return f"{self.title} ({detail})" if detail else self.title

    def fingerprint(self) -> str:
        """Text that changes whenever the result of fitting would."""
        return f"{self!r} version {self.version}"

    def suits(self, train: Ratings) -> bool:
        return not self.rates or (train.kind == "ratings" and len(train.rated_values) > 0)

    def check(self, train: Ratings, memory: float | None = None) -> None:
        """Raise now if this can't be fitted on `train` within `memory` bytes (default: what is free)."""
        if not self.suits(train):
            raise InputError(
                f"{self.title} predicts ratings, and this data has none: it records purchases, plays or "
                "clicks. Use ALS, EASE, LFM, ItemCF, UserCF or Popularity."
            )
        free = psutil.virtual_memory().available if memory is None else memory
        if (needed := self.memory(train)) > free:
            other = "BiasedMF" if self.rates else "ALS"
            raise TrainingError(
                f"{self.title} would need about {needed / 1e6:,.0f} MB for {len(train.users):,} users and "
                f"{len(train.items):,} items, and {free / 1e6:,.0f} MB is available. Use {other} with "
                f"{'fewer' if self.has_factors else 'few'} factors, which needs far less."
            )

    def fit(
        self,
        train: Ratings,
        validation: Ratings | None = None,
        *,
        on_epoch: Callable[[Epoch], object] | None = None,
        cancel: Signal | None = None,
    ) -> Recommender:
        """Train afresh. `validation` adds a curve and early stopping; setting `cancel` raises `Cancelled`."""
        if not isinstance(train, Ratings):
            raise InputError("fit takes Ratings. Pass your file or DataFrame to recsys.read_ratings first.")
        self.check(train)
        judge = None if validation is None else Judge.of(train, validation, self.rates)
        with cancellable(cancel), serial_blas():
            patience = getattr(self, "patience", 0)
            scorer, history = run_epochs(lambda: self.start(train), self.passes, judge, patience, on_epoch)
        held_out = None if validation is None else Exam(train, validation).cells
        return Recommender(self, train, scorer, history, held_out)


class Solved(Trainer):
    """For a model that is computed in one go."""

    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer

    def epoch(self) -> float:
        return 0.0

    def scorer(self) -> Scorer:
        return self._scorer


_SHARED: dict[str, tuple[str, float, float]] = {
    "factors": ("How many hidden tastes describe each user and item.", 1, 1024),
    "epochs": ("How many passes training makes over the data.", 1, 10_000),
    "learning_rate": ("The size of each step: too small is slow, too large diverges.", 1e-6, 10),
    "regularization": (
        "How hard the model is pulled towards zero: more guards against overfitting.",
        0,
        10**6,
    ),
    "bias_regularization": ("How hard the user and item biases are pulled towards zero.", 0, 1000),
    "initial_spread": ("The standard deviation of the random numbers that the factors start from.", 1e-4, 10),
    "frequency_scaling": (
        "How much more the busiest users and items are regularised: 0 is not at all.",
        0,
        1,
    ),
    "activity_damping": ("How much less the most active users count: 0 is not at all.", 0, 1),
    "popularity_damping": ("How much popular items are held back: 0 is not at all.", 0, 1),
    "weighted": ("Let a well-liked or often-used item count for more, and a disliked one for nothing.", 0, 1),
    "patience": (
        "Stop after this many epochs without a validation gain, and keep the best; 0 never stops.",
        0,
        1000,
    ),
    "seed": ("Fixes the random choices, so that a run can be repeated.", 0, 2**31),
}


def shared(name: str, default: Any, search: tuple[Any, ...] | None = None, low: float | None = None) -> Any:
    """A setting that has the same name, help and range in every model."""
    help, lowest, high = _SHARED[name]
    return setting(default, help, lowest if low is None else low, high, search=search)
