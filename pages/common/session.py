"""Who may open what: from the address and the session to a `Desk`."""

import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import streamlit as st

from pages.common import address
from pages.common.state import site
from recsys.data.splitting import Split
from recsys.errors import RecsysError
from recsys.service.app_state import SAMPLES
from recsys.service.jobs import disk_problem
from recsys.service.plan import Board
from recsys.service.run_store import Bench
from recsys.service.workspace import Desk
from recsys.storage.dataset import Dataset
from recsys.storage.records import read_record, write_record


def own_datasets() -> list[Dataset]:
    """On a host: only what this session uploaded, or holds the token of."""
    shelf = site().shelf
    if not site().hosted:
        return shelf.all()
    return list(filter(None, map(shelf.find, st.session_state.get("tokens", []))))


def open_desk() -> Desk:
    dataset, read_only = _dataset()
    in_address = dataset.id in SAMPLES and (
        site().hosted or bool(address.get_all("run") + address.get_all("split"))
    )
    path = dataset.folder / "board.json"
    problems: list[str] = []
    record = address.everything() if in_address else read_record(path)
    if record is None and path.exists():
        path.unlink()
        problems.append("The list of runs was damaged. Runs that you ask for again come from the cache.")
    board = Board.from_record(record or {}, problems)

    def keep(board: Board) -> None:
        if in_address:
            address.update(**board.to_record(complete=False))
        else:
            write_record(path, board.to_record(complete=True))

    # The same person keeps their place in the queue across a reload.
    visitor = st.session_state.setdefault("visitor", secrets.token_hex(8))
    if dataset.id not in SAMPLES or not site().hosted:
        visitor = next(iter(dataset.about.earlier), dataset.id)
    desk = Desk(Bench(site(), dataset, board.split), board, visitor, keep, read_only, notices())
    desk.witnessed = st.session_state.setdefault("witnessed", set())
    if in_address:
        _check_link(desk, problems)
    desk.notices += problems
    return desk


def _check_link(desk: Desk, problems: list[str]) -> None:
    """A link to a sample describes its runs, which are held to the same limits as those from the page."""
    board, most = desk.board, site().quota.runs
    if board.wishes and len(board.wishes) > most:
        problems.append(f"This link asks for more than {most:.0f} runs. Only the first are shown.")
        desk.board = Board(board.split, board.wishes[: int(most)])
    try:
        desk.bench.experiment.parts  # noqa: B018
    except RecsysError as error:
        problems.append(str(error))
        desk.board = Board(Split(), desk.board.wishes)
        desk.bench = Bench(site(), desk.bench.dataset, Split())
    if problems:
        desk.keep(desk.board)


def _dataset() -> tuple[Dataset, bool]:
    """The data set to show, and whether it is read-only."""
    shelf = site().shelf
    if token := address.get("share"):
        if dataset := shelf.shared(token):
            return dataset, True
        notices().append("This link has been revoked, or its data is gone. Here is the sample instead.")
        address.open_data("sample")
    if not address.get("data") and not site().hosted:
        address.update(data=next((each.id for each in shelf.all()), "sample"))
    if (id := address.get("data") or "sample") in SAMPLES:
        return shelf.sample(id), False
    if not (dataset := shelf.find(id)):
        notices().append("That data has been deleted, or has expired. Here is the sample instead.")
        address.open_data("sample")
        return shelf.sample("sample"), False
    shelf.mark_opened(dataset)
    tokens = [*st.session_state.get("tokens", []), *dataset.about.earlier, id]
    st.session_state.tokens = list(dict.fromkeys(tokens))
    return dataset, False


def notices() -> list[str]:
    """Warnings that the next page shows once."""
    return st.session_state.setdefault("notices", [])


def callback(action: Callable[..., object], *arguments: object) -> Callable[[], None]:
    """For a button: the action, with any refusal shown as a notice."""

    def act() -> None:
        with reporting():
            action(*arguments)

    return act


@contextmanager
def reporting(show: Callable[[str], Any] | None = None) -> Iterator[None]:
    """Turn a refusal, or a failing disk, into a message."""
    try:
        yield
    except (RecsysError, OSError) as error:
        (show or notices().append)(disk_problem(error) if isinstance(error, OSError) else str(error))
