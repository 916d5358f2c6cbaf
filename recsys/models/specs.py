"""Models as short text, such as `als,factors=32`: for links, the command line and stored lists of runs."""

from recsys.errors import InputError
from recsys.models import MODELS
from recsys.models.model import Model


def to_spec(model: Model, complete: bool = False) -> str:
    return ",".join([type(model).__name__.lower(), *model.pairs(complete)])


def from_spec(spec: str) -> Model:
    """Case and punctuation in the name are free: "SVD++", "svdpp" and "biased-mf" all work."""
    name, *pairs = spec.split(",")
    plain = "".join(filter(str.isalnum, name.lower().replace("++", "pp")))
    if plain not in MODELS:
        raise InputError(f"There is no model “{name[:40]}”. Choose from: {', '.join(MODELS)}.")
    return MODELS[plain].from_pairs(pairs)
