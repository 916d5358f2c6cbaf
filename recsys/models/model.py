"""What every model has: checked settings, a description, estimates of its cost, and `fit`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, Literal, Self

from recsys.compute.machine import free_memory
from recsys.compute.parallel import Signal, cancellable, serial_blas
from recsys.data.ratings import Ratings, require_ratings
from recsys.data.settings import Settings
from recsys.data.wording import in_words
from recsys.errors import InputError, TrainingError
from recsys.models.training import Epoch, Trainer, ValidationScorer, run_epochs
from recsys.recommending.metrics import Evaluator
from recsys.recommending.recommender import Recommender
from recsys.recommending.scorer import Scorer

_ENLARGE_STEPS = ("learning_rate", "regularization", "bias_regularization", "initial_spread")


class Model(Settings, ABC):
    """The base of every model, each of which is a frozen dataclass of settings.

    Raise `version` when the same settings start to give other results.
    """

    summary: ClassVar[str]
    equation: ClassVar[str]
    task: ClassVar[Literal["ranking", "rating"]] = "ranking"
    presets: ClassVar[dict[str, dict[str, Any]]] = {}
    preset_notes: ClassVar[dict[str, str]] = {}  # what to see in each preset
    starting_points: ClassVar[tuple[dict[str, Any], ...]] = ()  # what tuning tries first
    version: ClassVar[int] = 1
    validates_itself: ClassVar[bool] = False  # whether it draws its curve without a validation part
    uses_words: ClassVar[bool] = False
    needs_order: ClassVar[bool] = False  # whether it learns nothing of use for a random split
    needs_repeats: ClassVar[bool] = False  # whether it adds nothing to lists of new items

    # A model that has these redeclares them as settings. This class is no dataclass, so they are not fields.
    factors: int = 0
    epochs: int = 1
    patience: int = 0

    @abstractmethod
    def start(self, train: Ratings) -> Trainer: ...

    def start_for(self, train: Ratings, repeats: bool) -> Trainer:
        """`start`, for a model whose training depends on whether repeats are hits."""
        return self.start(train)

    def estimated_bytes(self, train: Ratings) -> float:
        """About how many bytes fitting needs, beyond the data itself."""
        return 40 * len(train) + 20 * self.factors * sum(train.shape)

    def estimated_seconds(self, train: Ratings) -> float:
        """About how many seconds fitting takes on one core. Auto budgets by this, so that it repeats."""
        return 1e-7 * len(train)

    @property
    def predicts_ratings(self) -> bool:
        """Whether it is trained, and stopped, on rating error."""
        return self.task == "rating"

    @property
    def components(self) -> tuple["Model", ...]:
        """The single models that fitting this one fits."""
        return (self,)

    @property
    def stops_early(self) -> bool:
        return self.patience > 0

    @property
    def has_factors(self) -> bool:
        return any(each.factors for each in self.components)

    @property
    def purpose(self) -> str:
        """What it is for, as a heading among the models."""
        if self.predicts_ratings:
            return "Predicted ratings"
        return "By order or by words" if self.needs_order or self.uses_words else "Lists by taste"

    @property
    def family(self) -> str:
        return self.title

    @property
    def preset(self) -> str | None:
        return next((name for name, values in self.presets.items() if type(self)(**values) == self), None)

    def with_settings(self, **values: Any) -> Self:
        """A copy with those of `values` that are settings of this model."""
        return replace(self, **{name: values[name] for name in values.keys() & self.settings().keys()})

    def label(self, among: Iterable["Model"] = ()) -> str:
        """The title, with the preset or the changed settings that tell it from the models `among`."""
        changes = self.changes()
        alike = [each for each in among if type(each) is type(self) and each != self]

        def sharing(name: str) -> list["Model"]:
            return [each for each in alike if getattr(each, name) == changes[name]]

        shown = list(changes) if len(changes) <= 2 else []
        while len(shown) < len(changes) and (alike or not shown):
            shown.append(
                min((name for name in changes if name not in shown), key=lambda name: len(sharing(name)))
            )
            alike = sharing(shown[-1])
        texts = [f"{in_words(name)} {_short(changes[name])}" for name in shown]
        detail = self.preset or ", ".join(texts + ["…"] * (len(shown) < len(changes)))
        return f"{self.title} ({detail})" if detail else self.title

    def fingerprint(self) -> str:
        """Text that changes whenever the result of fitting would."""
        return f"{self!r} version {self.version}"

    @property
    def reads_catalog(self) -> bool:
        """Whether item names and categories can change it."""
        return any(each.uses_words for each in self.components)

    def view(self, train: Ratings) -> Ratings:
        """The training data with the items that this model can list."""
        return train

    def is_relevant(self, ratings: Ratings) -> bool:
        """Whether it is worth trying on this data."""
        return self.suits(ratings)

    def suits(self, train: Ratings) -> bool:
        """Whether it can be fitted on this data."""
        return not self.predicts_ratings or (train.kind == "ratings" and len(train.rated_values) > 0)

    def check(self, train: Ratings, memory: float | None = None) -> None:
        """Raise now if this can't be fitted on `train` within `memory` bytes (default: what is free)."""
        if not self.suits(train):
            raise InputError(
                f"{self.title} predicts ratings, and this data has none: it records purchases, plays or "
                "clicks. Use ALS, EASE, LFM, ItemCF, UserCF or Popularity."
            )
        free = free_memory() if memory is None else memory
        if (needed := self.estimated_bytes(train)) > free:
            other = "BiasedMF" if self.predicts_ratings else "ALS"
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
        repeats: bool = False,
        on_epoch: Callable[[Epoch], object] | None = None,
        cancel: Signal | None = None,
    ) -> Recommender:
        """Train afresh. `validation` adds a curve and early stopping; setting `cancel` raises `Cancelled`.

        With `repeats`, validation counts items that a user had before, and lists include them by default.
        """
        require_ratings(train, *([] if validation is None else [validation]))
        self.check(train := self.view(train))
        validate = (
            None
            if validation is None
            else ValidationScorer.of(train, validation, self.predicts_ratings, repeats)
        )
        with cancellable(cancel), serial_blas():
            start = partial(self.start_for, train, repeats)
            scorer, history = run_epochs(
                start, self.epochs, validate, self.patience, on_epoch, self._remedy()
            )
        held_out = None if validation is None else Evaluator(train, validation).cells
        return Recommender(self, train, scorer, history, held_out, repeats)

    def _remedy(self) -> str:
        """What to do about divergence: lower the setting that was raised the furthest."""
        settings, changes = self.settings(), self.changes()
        raised = {name: changes[name] / settings[name].default for name in _ENLARGE_STEPS if name in changes}
        if name := max((each for each in raised if raised[each] > 1), key=raised.__getitem__, default=""):
            return (
                f"Lower the {in_words(name)}: it is {changes[name]:,g}, and the default is "
                f"{settings[name].default:g}."
            )
        return "Lower the learning rate to a tenth." if "learning_rate" in settings else "Try another model."


def require_models(given: Iterable[Model]) -> list[Model]:
    models = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else None
    if models is None or not all(isinstance(each, Model) for each in models):
        raise InputError("This takes models as objects, such as recsys.ALS(), and several of them as a list.")
    return models


def _short(value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return f"{value:g}" if isinstance(value, float) else str(value)


class ClosedForm(Trainer):
    """The trainer of a model that is computed in one step."""

    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer

    def epoch(self) -> float:
        return 0.0

    def scorer(self) -> Scorer:
        return self._scorer
