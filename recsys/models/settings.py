"""The settings that several models share."""

from typing import Any

from recsys.data.settings import setting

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
    "half_life": (
        "After how many days an event counts half as much. Without times, it counts a user's later events.",
        0.01,
        36_500,
    ),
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


def optional_half_life() -> Any:
    help, _, high = _SHARED["half_life"]
    return setting(0.0, f"{help} 0 ignores age.", 0, high, search=(2, 400))
