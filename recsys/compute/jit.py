"""One way to compile every kernel."""

from collections.abc import Callable
from typing import Any

from numba import njit

# Reordering is allowed, but NaN and infinity keep their meaning: they mark unrated and excluded items.
FAST_MATH = ("reassoc", "contract", "arcp", "nsz")


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a serial function that releases the GIL, and keep the machine code between runs."""
    options = {"nogil": True, "fastmath": set(FAST_MATH), "error_model": "numpy"}
    try:
        return njit(cache=True, **options)(function)
    except RuntimeError:  # no folder is writable, as on some hosts
        return njit(**options)(function)


def inline(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a helper into the kernels that call it."""
    return njit(fastmath=set(FAST_MATH), error_model="numpy", forceinline=True, _nrt=False)(function)
