"""What a visitor has asked for on one data set. Everything else follows from it, through the cache."""

from dataclasses import dataclass, replace
from typing import Any, cast

from recsys.data.ratings import Ratings
from recsys.data.splitting import Split
from recsys.errors import InputError
from recsys.evaluation.comparison import BASELINES
from recsys.models import ALS, EASE, BiasedMF, SVDpp
from recsys.models.model import Model
from recsys.models.specs import from_spec, to_spec
from recsys.search.auto import EFFORTS, Effort

_STARTER_SECONDS = 1.5
WORKED_EXAMPLE = BiasedMF(**BiasedMF.presets["Worked example"])


@dataclass(frozen=True)
class Wish:
    """A model to train; with an effort, to tune; and an effort alone is Auto."""

    model: Model | None = None
    effort: Effort | None = None

    def text(self, complete: bool = False) -> str:
        """Such as `als,factors=32`, `als,effort=quick` or `auto,effort=normal`."""
        subject = to_spec(self.model, complete) if self.model else "auto"
        return f"{subject},effort={self.effort}" if self.effort else subject

    @classmethod
    def parse(cls, text: str) -> "Wish":
        subject, _, effort = text.partition(",effort=")
        if (effort or subject == "auto") and effort not in EFFORTS:
            raise InputError(f"Auto's effort must be one of: {', '.join(EFFORTS)}.")
        return cls(None if subject == "auto" else from_spec(subject), cast(Effort, effort) or None)

    def fingerprint(self) -> str:
        return (
            self.model.fingerprint()
            if self.model and not self.effort
            else f"search {self.text(complete=True)}"
        )

    @property
    def title(self) -> str:
        if self.model is None:
            return "Auto" if self.effort == "normal" else f"Auto ({self.effort})"
        return f"Tuned {self.model.label()}" if self.effort else self.model.label()

    @property
    def is_baseline(self) -> bool:
        return self.model in BASELINES and not self.effort


@dataclass(frozen=True)
class Board:
    """`wishes` is None until the visitor changes the starters."""

    split: Split
    wishes: tuple[Wish, ...] | None = None

    def shown(self, ratings: Ratings, dataset: str) -> list[Wish]:
        chosen = starters(ratings, dataset) if self.wishes is None else self.wishes
        wishes = dict.fromkeys([*map(Wish, BASELINES), *chosen])
        return [wish for wish in wishes if wish.model is None or wish.model.suits(ratings)]

    def to_record(self, complete: bool) -> dict[str, Any]:
        """Lists of short texts, which suit both a file and an address."""
        runs = [] if self.wishes is None else [wish.text(complete) for wish in self.wishes] or ["none"]
        return {"split": self.split.pairs(complete), "run": runs}

    @classmethod
    def from_record(cls, record: dict[str, Any], problems: list[str]) -> "Board":
        """Whatever can't be used is skipped, and named in `problems`."""
        board, wishes = cls(Split()), []
        try:
            board = cls(Split.from_pairs(record.get("split", ())))
        except InputError as error:
            problems.append(str(error))
        for text in record.get("run", ()):
            try:
                wishes += [] if text == "none" else [Wish.parse(text)]
            except InputError as error:
                problems.append(str(error))
        return replace(board, wishes=tuple(wishes)) if wishes or "none" in record.get("run", ()) else board


def starters(ratings: Ratings, dataset: str) -> tuple[Wish, ...]:
    """What is trained without being asked, so that every page has something to show."""
    if dataset == "example":
        return (Wish(WORKED_EXAMPLE),)
    optional = [model for model in (EASE(), SVDpp()) if model.estimated_seconds(ratings) < _STARTER_SECONDS]
    return tuple(map(Wish, (ALS(), *optional)))
