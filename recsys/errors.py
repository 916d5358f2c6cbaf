"""Errors whose messages are written for the person at the dashboard: the cause, then what to do."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


class RecsysError(Exception):
    """Base of every error that Recsys Lab raises on purpose."""


class InputError(RecsysError):
    """A file, a setting or an argument can't be used as it is."""


class LimitError(InputError):
    """The input is past a stated limit."""


class UnknownIdError(RecsysError):
    """A user or item id is not in the data."""


class TrainingError(RecsysError):
    """Training diverged, or would not fit in memory."""


class Cancelled(RecsysError):
    """The caller asked for the work to stop."""


class ArgumentError(InputError, TypeError):
    """A function was called with a keyword that it does not have."""


def names_its_keywords(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Make a mistyped keyword an error of ours, which lists the right ones."""
    signature = inspect.signature(function)

    @wraps(function)
    def checked(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Result:
        if unknown := keywords.keys() - signature.parameters.keys():
            known = ", ".join(name for name in signature.parameters if name != "self")
            raise ArgumentError(f"{function.__name__} has no keyword “{min(unknown)}”. It takes: {known}.")
        return function(*arguments, **keywords)

    vars(checked)["__signature__"] = signature
    return checked
