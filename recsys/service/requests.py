"""What a visitor can ask for: to train a model, to tune one, or Auto."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeAlias

from recsys.errors import InputError
from recsys.models.model import Model
from recsys.models.specs import from_spec, to_spec
from recsys.search.auto import EFFORTS, Effort


@dataclass(frozen=True)
class TrainRequest:
    model: Model

    def title(self, among: Iterable[Model] = ()) -> str:
        return self.model.label(among)

    def text(self, complete: bool = False) -> str:
        return to_spec(self.model, complete)


@dataclass(frozen=True)
class TuneRequest:
    model: Model
    effort: Effort

    def title(self, among: Iterable[Model] = ()) -> str:
        return f"Tuned {self.model.label(among)}"

    def text(self, complete: bool = False) -> str:
        return f"{to_spec(self.model, complete)},effort={self.effort}"


@dataclass(frozen=True)
class AutoRequest:
    effort: Effort

    def title(self, among: Iterable[Model] = ()) -> str:
        return "Auto" if self.effort == "normal" else f"Auto ({self.effort})"

    def text(self, complete: bool = False) -> str:
        return f"auto,effort={self.effort}"


SearchRequest: TypeAlias = TuneRequest | AutoRequest
Request: TypeAlias = TrainRequest | SearchRequest


def parse_request(text: str) -> Request:
    """The request for a text such as `als,factors=32`, `als,effort=quick` or `auto,effort=normal`."""
    subject, _, effort = text.partition(",effort=")
    if not effort and subject != "auto":
        return TrainRequest(from_spec(subject))
    if effort not in EFFORTS:
        raise InputError(f"Auto's effort must be one of: {', '.join(EFFORTS)}.")
    return AutoRequest(effort) if subject == "auto" else TuneRequest(from_spec(subject), effort)
