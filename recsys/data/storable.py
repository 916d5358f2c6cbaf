"""The stable tag of each type that may be saved, so that renaming a class never changes a file."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, is_dataclass
from typing import Any, TypeVar

from recsys.errors import InputError

Stored = TypeVar("Stored")


@dataclass(frozen=True)
class StoredType:
    """`names` gives each field's name in a file."""

    tag: str
    cls: type
    names: Mapping[str, str]


BY_TAG: dict[str, StoredType] = {}
BY_CLASS: dict[type, StoredType] = {}


def storable(tag: str, /, **stored_names: str) -> Callable[[type[Stored]], type[Stored]]:
    """Let a dataclass be saved under `tag`. A renamed field keeps its stored name with `new="old"`."""

    def register(cls: type[Stored]) -> type[Stored]:
        if not is_dataclass(cls):
            raise InputError(f"{cls.__name__} is not a dataclass. Put @storable above @dataclass.")
        # A notebook may define the same class again.
        if (taken := BY_TAG.get(tag)) and repr(taken.cls) != repr(cls):
            raise InputError(f"The tag “{tag}” belongs to {taken.cls.__name__}. Choose another.")
        names = {each.name: stored_names.get(each.name, each.name) for each in fields(cls) if each.init}
        BY_TAG[tag] = BY_CLASS[cls] = StoredType(tag, cls, names)
        return cls

    if not isinstance(tag, str):
        raise InputError('storable needs a tag. Write @storable("my_package.MyModel").')
    return register


def require_shapes(*pairs: tuple[Any, tuple[int, ...]]) -> None:
    """Raise unless each array is None or has its shape. Kernels check no bounds themselves."""
    for array, shape in pairs:
        if array is not None and array.shape != shape:
            raise InputError(
                f"An array has the shape {array.shape} where {shape} is needed. Save the model again."
            )


def require_codes(codes: Any, count: int) -> None:
    """Raise unless these are positions among `count`."""
    if codes.dtype.kind not in "iu" or (codes.size and not 0 <= codes.min() <= codes.max() < count):
        raise InputError("An array points outside the one that it belongs to. Save the model again.")
