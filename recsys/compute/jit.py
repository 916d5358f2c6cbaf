"""One way to compile every kernel."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba import njit
from numba.core.caching import FunctionCache
from numba.extending import register_jitable

# Reordering is allowed, but NaN and infinity keep their meaning: they mark unrated and excluded items.
FAST_MATH = ("reassoc", "contract", "arcp", "nsz")
_OPTIONS: dict[str, Any] = {"fastmath": set(FAST_MATH), "error_model": "numpy"}
_HELPERS_VERSION = zlib.crc32(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py")))))


class _DispensableCache(FunctionCache):
    """A file that can't be read or written only means compiling again."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):
            super().save_overload(sig, data)


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a serial function that releases the GIL, and keep the machine code between runs."""
    # Numba notices changes only in a kernel's own file, so the helpers' version goes into its cache's name.
    function.__qualname__ += f"_{_HELPERS_VERSION:x}"
    compiled: Any = njit(nogil=True, **_OPTIONS)(function)
    with suppress(RuntimeError):  # no folder is writable, as on some hosts
        # `cache=True` sets this. There is no public way to choose its class, so a test pins this one.
        compiled._cache = _DispensableCache(function)
    return compiled


def inline(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a helper into the kernels that call it. Unlike `njit`, this builds no way in from Python."""
    return register_jitable(forceinline=True, **_OPTIONS)(function)
