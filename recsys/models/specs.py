"""Models as plain data, for links, the command line and stored lists of runs."""

from typing import Any

from recsys.errors import InputError
from recsys.models import MODELS
from recsys.models.blend import Blend
from recsys.models.model import Model

_MOST_MEMBERS = 12


def to_spec(model: Model, complete: bool = True) -> dict[str, Any]:
    """The model's name and its settings: all of them, or only those that differ from their defaults."""
    if isinstance(model, Blend):
        members = [to_spec(member, complete) for member in model.members]
        return {"model": "blend", "members": members, "weights": list(model.weights)}
    names = model.settings() if complete else model.changes()
    return {"model": type(model).__name__.lower(), **{name: getattr(model, name) for name in names}}


def from_spec(spec: Any) -> Model:
    """The reverse of `to_spec`. Anything may be passed: what is not a model raises `InputError`."""
    match spec:
        case {"model": "blend", "members": list(members), "weights": list(weights)}:
            plain = all(isinstance(member, dict) and member.get("model") != "blend" for member in members)
            if plain and len(members) <= _MOST_MEMBERS and all(isinstance(w, int | float) for w in weights):
                return Blend(members=tuple(map(from_spec, members)), weights=tuple(weights))
        case {"model": str(name), **settings}:
            kind = model_named(name)
            if unknown := [each for each in settings if each not in kind.settings()]:
                known = ", ".join(kind.settings()) or "none"
                raise InputError(f"{kind.title} has no setting “{unknown[0]}”. Its settings: {known}.")
            return kind(**settings)
    raise InputError("That does not describe a model. Choose one from the list.")


def model_named(name: str) -> type[Model]:
    """Case and punctuation are free: "SVD++", "svdpp" and "biased-mf" all work."""
    plain = "".join(filter(str.isalnum, name.lower().replace("++", "pp")))
    if plain not in MODELS:
        raise InputError(f"There is no model “{name}”. Choose from: {', '.join(MODELS)}.")
    return MODELS[plain]
