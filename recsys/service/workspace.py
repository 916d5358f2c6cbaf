"""A visitor's runs on one data set: their status, and starting, cancelling and removing them."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from recsys.data.splitting import Split
from recsys.errors import RecsysError
from recsys.evaluation.comparison import baselines_for, distinct
from recsys.models import BuyAgain
from recsys.models.model import Model
from recsys.recommending.similarity import Side
from recsys.search.auto import EFFORTS
from recsys.search.scheduler import search_budget
from recsys.service import tasks
from recsys.service.jobs import Job, JobKey
from recsys.service.plan import RunPlan, default_requests
from recsys.service.quota import refusal
from recsys.service.requests import AutoRequest, Request, TrainRequest
from recsys.service.run_store import DamagedResult, FoldsRequest, RunStore
from recsys.service.status import RunStatus
from recsys.storage.results import ResultKey

_INTERRUPTED = "Interrupted when the app stopped. Nothing else was lost."
_COMMON_REPEATS = 0.05


@dataclass
class Workspace:
    """A plan, and the store that holds its results. `save_plan` is called with each changed plan."""

    store: RunStore
    plan: RunPlan
    visitor: str
    save_plan: Callable[[RunPlan], object]
    read_only: bool = False
    notices: list[str] = field(default_factory=list)
    # The results that this visitor saw being made. All others came from the cache.
    seen_running: set[ResultKey] = field(default_factory=set)
    _refusals: dict[Request, str] = field(default_factory=dict)

    @property
    def requests(self) -> list[Request]:
        """The baselines and the plan's requests, where they suit the data."""
        ratings, requests = self.store.ratings, dict.fromkeys([*self._baselines, *self._planned])
        return [each for each in requests if isinstance(each, AutoRequest) or each.model.suits(ratings)]

    def is_default(self, request: Request) -> bool:
        return request in (*self._baselines, *default_requests(self.store.experiment, self.store.dataset.id))

    def runs(self) -> list[RunStatus]:
        """The status of each run. It leaves out those that `start_missing` has yet to start."""
        found = [run for request in self.requests for run in self._status(request)]
        labels = distinct(run.label for run in found)
        return [replace(run, label=label) for run, label in zip(found, labels, strict=True)]

    def finished_runs(self) -> list[RunStatus]:
        return [run for run in self.runs() if run.outcome]

    def is_cached(self, run: RunStatus) -> bool:
        return self.store.key(run.request) not in self.seen_running

    def job(self, key: ResultKey) -> Job | None:
        return self.store.state.queue.job(self._job_key(key))

    def problem(self, key: ResultKey) -> str:
        return self.store.state.queue.problem(self._job_key(key))

    @property
    def has_common_repeats(self) -> bool:
        """Whether it matters enough to ask if lists are for repeats too."""
        ratings = self.store.ratings
        return BuyAgain().is_relevant(ratings) and ratings.repeat_share >= _COMMON_REPEATS

    def start_missing(self) -> None:
        """Join the jobs that are under way, delete damaged results, and queue each run that has none."""
        for request in self.requests:
            if job := self.job(key := self.store.key(request)):
                self.seen_running.add(key)
                if isinstance(request, TrainRequest) and not (self.read_only or job.cancelled):
                    job.watchers.add(self.visitor)
                continue
            self._discard_if_damaged(request)
            self._refusals.pop(request, None)
            if not self._status(request):
                try:
                    self._start(request)
                except RecsysError as error:
                    self._refusals[request] = str(error)

    def submit(self, request: Request) -> None:
        """Add a request to the plan, or try it again."""
        self._require_writable()
        quota, store, trains = self.store.state.quota, self.store, isinstance(request, TrainRequest)
        if request not in self.requests and len(self.requests) >= quota.runs:
            raise refusal(f"This demo keeps {quota.runs:.0f} runs for a data set. Remove one first.")
        self._discard_if_damaged(request)
        if store.has(key := store.key(request)) and (
            isinstance(request, TrainRequest) or store.search(request).finished
        ):
            self.seen_running.discard(key)
        else:
            self._start(request)
        # Asking for a search again makes it the latest, whose choice is the default.
        kept = [each for each in self._planned if each != request or trains]
        self._change(requests=tuple(dict.fromkeys([*kept, request])))

    def cancel(self, run: RunStatus) -> None:
        """Stop a run and drop it from the plan. A search with finished trials stays, with its best so far."""
        self.store.state.queue.cancel(self._job_key(self.store.key(run.request)), self.visitor)
        if not (run.is_search and run.job and run.job.trials):
            self._drop(run.request)

    def remove(self, run: RunStatus) -> None:
        """Drop a run from the plan and delete its results, unless other visitors or runs use them."""
        self._drop(run.request)
        self.store.state.queue.clear_problem(self._job_key(self.store.key(run.request)))
        if not self._is_public_sample:
            in_use = {TrainRequest(each.model) for each in self.finished_runs()}
            for request in {
                run.request,
                *map(TrainRequest, run.search.winners if run.search else ()),
            } - in_use:
                self.store.discard(self.store.key(request))

    def set_split(self, split: Split) -> None:
        if self.store.experiment.parts or split.date or split.days:
            split.apply(self.store.ratings)
        split.resolved(self.store.ratings)
        self._change(split=split)

    def set_repeats(self, repeats: bool) -> None:
        self._change(repeats=repeats)

    def start_tsne(self, model: Model, side: Side) -> None:
        """Queue a t-SNE map. An earlier failure is raised once instead, so that a page does not loop."""
        if problem := self.problem(key := self.store.tsne_key(model, side)):
            self.store.state.queue.clear_problem(self._job_key(key))
            raise RecsysError(problem)
        self._queue(key, partial(tasks.run_tsne, self.store, model, side))

    def start_folds(self, request: FoldsRequest) -> None:
        seconds = sum(model.estimated_seconds(self.store.ratings) for model in request.models.values())
        self.store.state.quota.check_time(request.folds * seconds)
        self._queue(self.store.folds_key(request), partial(tasks.run_folds, self.store, request))

    @property
    def _baselines(self) -> list[Request]:
        return [TrainRequest(model) for model in baselines_for(self.store.ratings)]

    @property
    def _planned(self) -> tuple[Request, ...]:
        if self.plan.requests is None:
            return default_requests(self.store.experiment, self.store.dataset.id)
        return self.plan.requests

    @property
    def _is_public_sample(self) -> bool:
        return self.store.is_sample and self.store.state.hosted

    def _status(self, request: Request) -> list[RunStatus]:
        """One for a request, two for a finished Auto on ratings, and none if it has not been started."""
        run = RunStatus(request, request.title, request.text(), request in self._baselines)
        if job := self.job(key := self.store.key(request)):
            return [replace(run, job=job)]
        if self.store.has(key):
            return self._finished(run)
        # A run that a kill interrupted waits to be asked for, in case it was what brought the app down.
        waits = self.store.dataset.results.was_started(key) and not (
            self.is_default(request) or self._is_public_sample
        )
        problem = self.problem(key) or (_INTERRUPTED if waits else self._refusals.get(request, ""))
        return [replace(run, problem=problem)] if problem else []

    def _finished(self, run: RunStatus) -> list[RunStatus]:
        if isinstance(run.request, TrainRequest):
            return [replace(run, outcome=self.store.outcome(run.request.model))]
        found = self.store.search(run.request)
        winners = [replace(run, outcome=self.store.outcome(model), search=found) for model in found.winners]
        if not run.is_auto:
            return winners
        return [
            replace(
                each,
                label=f"{run.label}: {each.model.family}",
                slug=run.slug + ",rater" * each.model.predicts_ratings,
            )
            for each in winners
        ]

    def _discard_if_damaged(self, request: Request) -> None:
        try:
            self._status(request)
        except DamagedResult as error:
            self.store.discard(error.key)
            self.store.discard(self.store.key(request))
            self.notices.append(f"{request.title}: {error}")

    def _start(self, request: Request) -> None:
        quota, ratings = self.store.state.quota, self.store.ratings
        if not isinstance(request, AutoRequest):
            quota.check_model(model := request.model, ratings)
            quota.check_time(3 * (model.estimated_seconds(ratings) + 0.003 * model.epochs))
        if not isinstance(request, TrainRequest):
            quota.check_time(search_budget(ratings, EFFORTS[request.effort]) / 2)
        self.seen_running.add(key := self.store.key(request))
        # A guest may start what the owner's plan asks for, such as after an upgrade.
        self.store.state.queue.submit(
            self._job_key(key), self.visitor, partial(tasks.run_request, self.store, request)
        )

    def _queue(self, key: ResultKey, work: Callable[[Job], object]) -> None:
        self._require_writable()
        self.store.state.queue.submit(self._job_key(key), self.visitor, work)

    def _drop(self, request: Request) -> None:
        self._change(requests=tuple(each for each in self._planned if each != request))

    def _change(self, **changes: Any) -> None:
        self._require_writable()
        plan = replace(self.plan, **changes)
        self.save_plan(plan)
        self.plan, self.store = plan, replace(self.store, split=plan.split, repeats=bool(plan.repeats))

    def _require_writable(self) -> None:
        if self.read_only:
            raise RecsysError("This link is read-only.")

    def _job_key(self, key: ResultKey) -> JobKey:
        return self.store.dataset.id, key
