"""A visitor's runs on one data set: which are ready, and starting, cancelling and removing them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from recsys.data.samples import worked_example
from recsys.data.splitting import Split
from recsys.embedding.maps import pca_map
from recsys.errors import RecsysError
from recsys.evaluation.comparison import Comparison, distinct
from recsys.evaluation.experiment import Outcome
from recsys.models import Popularity
from recsys.models.model import Model
from recsys.search.auto import EFFORTS, SearchResult
from recsys.search.scheduler import search_budget
from recsys.service.app_state import Site
from recsys.service.jobs import Job, JobKey
from recsys.service.plan import Board, Wish, starters
from recsys.service.quota import refusal
from recsys.service.run_store import Bench, Damaged, winners

_INTERRUPTED = "Interrupted when the app stopped. Nothing else was lost."


@dataclass(frozen=True)
class Entry:
    """A run that is ready (it has an outcome), on its way (a job), or neither (a problem).

    `slug` names it in an address.
    """

    wish: Wish
    label: str
    slug: str
    outcome: Outcome | None = None
    search: SearchResult | None = None
    job: Job | None = None
    problem: str = ""

    @property
    def model(self) -> Model:
        assert self.outcome
        return self.outcome.model

    @property
    def subject(self) -> Model | None:
        """The model, if it is known yet."""
        return self.outcome.model if self.outcome else self.wish.model


@dataclass
class Desk:
    """Asking for the entries starts whatever is missing. `keep` stores a changed board."""

    bench: Bench
    board: Board
    visitor: str
    keep: Callable[[Board], object]
    read_only: bool = False
    notices: list[str] = field(default_factory=list)
    # The results that this visitor saw being made. All others came from the cache.
    witnessed: set[str] = field(default_factory=set)

    @property
    def wishes(self) -> list[Wish]:
        return self.board.shown(self.bench.ratings, self.bench.dataset.id)

    @property
    def _is_communal(self) -> bool:
        return self.bench.is_sample and self.bench.site.hosted

    def is_starter(self, wish: Wish) -> bool:
        return wish.is_baseline or wish in starters(self.bench.ratings, self.bench.dataset.id)

    def entries(self) -> list[Entry]:
        found = [entry for wish in self.wishes for entry in self._entries_of(wish)]
        labels = distinct(entry.label for entry in found)
        return [replace(entry, label=label) for entry, label in zip(found, labels, strict=True)]

    def ready(self) -> list[Entry]:
        return [entry for entry in self.entries() if entry.outcome]

    def comparison(self, entries: Sequence[Entry], liked_above: float | None = None) -> Comparison:
        outcomes = {entry.label: entry.outcome for entry in entries if entry.outcome}
        name = "comparison", tuple((label, each.model) for label, each in outcomes.items()), liked_above
        ratings = self.bench.ratings
        size = 100 * len(ratings.users) * len(outcomes) + 5 * len(ratings)
        return self.bench.hold(
            name, lambda: Comparison(self.bench.experiment, outcomes, liked_above), lambda _: size
        )

    def best(
        self, entries: Sequence[Entry], rating: bool = False, among: Sequence[Entry] = ()
    ) -> Entry | None:
        """The best ranker, or rating predictor: Auto's latest choice if there is one, else by the test."""
        able = {each.label: each for each in among or entries if not rating or self._predicts(each)}
        if chosen := [
            each
            for each in able.values()
            if each.wish.model is None and each.model.predicts_ratings == rating
        ]:
            return chosen[-1]
        personal = [label for label, each in able.items() if not each.wish.is_baseline]
        if able and self.bench.experiment.evaluator:
            leaderboard = getattr(self.comparison(entries), "rating" if rating else "ranking")
            for label in leaderboard.table.index.intersection(list(able), sort=False) if leaderboard else ():
                # A baseline has to win clearly: a personal list is what people come for.
                if label in personal or all(leaderboard.beats(label, other) for other in personal):
                    return able[label]
        return next((able[label] for label in personal or able), None)

    def is_cached(self, entry: Entry) -> bool:
        return self.bench.name(entry.wish) not in self.witnessed

    def ask(self, wish: Wish) -> None:
        """Add a wish, or try it again."""
        quota, bench = self.bench.site.quota, self.bench
        if wish not in self.wishes and len(self.wishes) >= quota.runs:
            raise refusal(f"This demo keeps {quota.runs:.0f} runs for a data set. Remove one first.")
        done = bench.dataset.results.has(name := bench.name(wish))
        if done and not (wish.effort and not bench.load(name, SearchResult).finished):
            self.witnessed.discard(name)
        else:
            self._start(wish)
        # Asking for a search again makes it the latest, whose choice is the default.
        kept = [each for each in self._chosen() if each != wish or not wish.effort]
        self._change(wishes=tuple(dict.fromkeys([*kept, wish])))

    def cancel(self, entry: Entry) -> None:
        """A search that has finished some trials stays, with its best so far."""
        self.bench.site.queue.cancel(self._key(self.bench.name(entry.wish)), self.visitor)
        if not (entry.wish.effort and entry.job and entry.job.rows):
            self._change(wishes=tuple(each for each in self._chosen() if each != entry.wish))

    def remove(self, entry: Entry) -> None:
        """The samples' results stay in the cache on a host, where others use them too."""
        bench = self.bench
        self._change(wishes=tuple(each for each in self._chosen() if each != entry.wish))
        bench.site.queue.forget(self._key(bench.name(entry.wish)))
        if not self._is_communal:
            in_use = {Wish(each.model) for each in self.ready()}
            for wish in {entry.wish, *map(Wish, winners(entry.search) if entry.search else ())} - in_use:
                bench.dataset.results.remove(bench.name(wish).partition(".")[0])

    def set_split(self, split: Split) -> None:
        if self.bench.experiment.parts or split.date:
            split.apply(self.bench.ratings)
        split.held_out(self.bench.ratings)
        self._change(split=split)
        self.bench = replace(self.bench, split=split)

    def start(self, name: str, work: Callable[[Job], object]) -> Job:
        if self.read_only:
            raise RecsysError("This link is read-only.")
        return self.bench.site.queue.submit(self._key(name), self.visitor, work)

    def start_once(self, name: str, work: Callable[[Job], object]) -> None:
        """For work that a page starts unasked. A failure is raised once, so that it does not loop."""
        if problem := self.problem(name):
            self.bench.site.queue.forget(self._key(name))
            raise RecsysError(problem)
        self.start(name, work)

    def job(self, name: str) -> Job | None:
        return self.bench.site.queue.job(self._key(name))

    def problem(self, name: str) -> str:
        return self.bench.site.queue.problem(self._key(name))

    def _entries_of(self, wish: Wish) -> Iterator[Entry]:
        bench, waiting = self.bench, Entry(wish, wish.title, wish.text())
        results, name = bench.dataset.results, bench.name(wish)
        if job := self.job(name):
            self.witnessed.add(name)
            if not (self.read_only or job.cancelled or wish.effort):
                job.watchers.add(self.visitor)
            yield replace(waiting, job=job)
            return
        if results.has(name):
            try:
                yield from list(self._finished(waiting, name))
                return
            except Damaged as error:
                results.remove(name.partition(".")[0])
                self.notices.append(f"{wish.title}: {error}")
        if self.read_only:
            return
        # A run that a kill interrupted waits to be asked for, in case it was what brought the app down.
        interrupted = results.was_started(name) and not (self.is_starter(wish) or self._is_communal)
        problem = self.problem(name) or (_INTERRUPTED if interrupted else "")
        try:
            yield replace(waiting, problem=problem) if problem else replace(waiting, job=self._start(wish))
        except RecsysError as error:
            yield replace(waiting, problem=str(error))

    def _finished(self, entry: Entry, name: str) -> Iterator[Entry]:
        if not entry.wish.effort:
            yield replace(entry, outcome=self.bench.load(name, Outcome))
            return
        found = self.bench.load(name, SearchResult)
        for model in winners(found):
            label, slug = entry.label, entry.slug
            if entry.wish.model is None:
                label, slug = f"{label}: {model.family}", slug + ",rater" * model.predicts_ratings
            yield Entry(entry.wish, label, slug, self.bench.outcome(model), found)

    def _start(self, wish: Wish) -> Job:
        quota, ratings = self.bench.site.quota, self.bench.ratings
        if wish.model:
            quota.check_model(wish.model, ratings)
            quota.check_time(3 * (wish.model.estimated_seconds(ratings) + 0.003 * wish.model.epochs))
        if wish.effort:
            quota.check_time(search_budget(ratings, EFFORTS[wish.effort]) / 2)
        self.witnessed.add(self.bench.name(wish))
        return self.start(self.bench.name(wish), partial(self.bench.fulfil, wish))

    def _predicts(self, entry: Entry) -> bool:
        predictions = entry.outcome.predictions if entry.outcome else None
        return entry.model.predicts_ratings or (predictions is not None and predictions.ratings is not None)

    def _chosen(self) -> tuple[Wish, ...]:
        return (
            starters(self.bench.ratings, self.bench.dataset.id)
            if self.board.wishes is None
            else self.board.wishes
        )

    def _change(self, **changes: Any) -> None:
        if self.read_only:
            raise RecsysError("This link is read-only.")
        board = replace(self.board, **changes)
        self.keep(board)
        self.board = board

    def _key(self, name: str) -> JobKey:
        return self.bench.dataset.id, name


def warm_up(site: Site) -> None:
    """Train the sample's starters, and load what the pages need, before the first visitor asks."""
    bench = Bench(site, site.shelf.sample("sample"), Split())
    for entry in Desk(bench, Board(Split()), "server", keep=lambda _: None).entries():
        if entry.outcome and not entry.wish.is_baseline:
            fitted = bench.fitted(entry.model)
            fitted.recommend(fitted.ratings.users[:1], reasons=1)
    pca_map(Popularity().fit(worked_example()).space)
