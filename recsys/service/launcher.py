"""Start the dashboard for one person on their own machine."""

import os
import sys
from pathlib import Path
from typing import NoReturn

# The dashboard is a hosted demo unless this is set, and only this launcher sets it.
_LOCAL_SWITCH = "RECSYS_LOCAL"
LOCAL_HOSTS = ("127.0.0.1", "localhost")


def is_local() -> bool:
    return os.environ.get(_LOCAL_SWITCH) == "1"


def app_script() -> Path:
    """Inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).parents[1]
    return next(
        path for path in (package / "dashboard" / "app.py", package.parent / "app.py") if path.is_file()
    )


def launch(port: int | None, browser: bool) -> NoReturn:
    """Become the Streamlit server, on the loopback address and answering only to local host names."""
    flags = ["--server.address=127.0.0.1", f"--server.headless={not browser}", "--server.maxUploadSize=2000"]
    flags += [f"--server.allowedHosts={host}" for host in LOCAL_HOSTS]
    flags += [f"--server.port={port}"] if port else []
    command = [sys.executable, "-m", "streamlit", "run", str(app_script()), *flags]
    os.execve(sys.executable, command, os.environ | {_LOCAL_SWITCH: "1"})
