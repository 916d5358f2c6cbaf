"""One way to compile every kernel."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numba import njit

# Reordering is allowed, but NaN and infinity keep their meaning: they mark unrated and excluded items.
FAST_MATH = ("reassoc", "contract", "arcp", "nsz")
_OPTIONS: dict[str, Any] = {"fastmath": set(FAST_MATH), "error_model": "numpy"}
_HELPERS_VERSION = zlib.crc32(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py")))))


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a serial function that releases the GIL, and keep the machine code between runs."""
    # Numba notices changes only in a kernel's own file, so the helpers' version goes into its cache's name.
    function.__qualname__ += f"_{_HELPERS_VERSION:x}"
    try:
        return njit(cache=True, nogil=True, **_OPTIONS)(function)
    except RuntimeError:  # no folder is writable, as on some hosts
        return njit(nogil=True, **_OPTIONS)(function)


def inline(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a helper into the kernels that call it."""
    return njit(forceinline=True, **_OPTIONS)(function)
