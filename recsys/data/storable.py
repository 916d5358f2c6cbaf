"""The stable tag of each type that may be saved, so that renaming a class never changes a file."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, is_dataclass
from typing import TypeVar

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
