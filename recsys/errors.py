"""Errors whose messages are written for the person at the dashboard: the cause, then what to do."""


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
