"""A saved model that follows its file."""

import logging
import threading
import time
from dataclasses import dataclass
from pathlib import Path

from recsys.recommending.recommender import Recommender, load

_POLL_SECONDS = 0.5


@dataclass(frozen=True)
class Served:
    """A model, with its items' ids and names as plain lists."""

    fitted: Recommender
    ids: list[str]
    names: list[str]
    loaded: float

    @classmethod
    def open(cls, path: Path) -> "Served":
        fitted = load(path)
        user, item = fitted.ratings.users[0], fitted.ratings.items[0]
        # Each kind of list once, so that no request waits for a first time or meets a broken model.
        fitted.recommend([user, ""], reasons=1, unknown="trending")
        fitted.recommend([user], reasons=1)
        fitted.recommend_for([item], reasons=1)
        fitted.together(item)
        fitted.similar(item)
        return cls(fitted, fitted.ratings.items.tolist(), fitted.ratings.item_names.tolist(), time.time())


class ModelFile:
    """`current` changes in one step, once a new file is ready. `problem` says if one could not be used."""

    def __init__(self, path: Path) -> None:
        self._path, self.problem = path, ""
        self._seen = self._stamp()
        self.current = Served.open(path)

    def follow(self) -> None:
        threading.Thread(target=self._watch, name="recsys-model", daemon=True).start()

    def _watch(self) -> None:
        log = logging.getLogger("uvicorn.error")
        while True:
            time.sleep(_POLL_SECONDS)
            if (stamp := self._stamp()) == self._seen:
                continue
            self._seen = stamp
            try:
                self.current, self.problem = Served.open(self._path), ""
                log.info("Loaded the new %s", self._path.name)
            except Exception as error:  # whatever is wrong with it, the old model goes on
                self.problem = "The model's file has changed and can't be used, so the earlier model answers."
                log.warning("%s %s", self.problem, error)

    def _stamp(self) -> tuple[int, int, int] | None:
        try:
            found = self._path.stat()
        except OSError:
            return None
        return found.st_ino, found.st_mtime_ns, found.st_size
