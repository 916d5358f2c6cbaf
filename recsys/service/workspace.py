"""A visitor's runs on one data set: their status, and starting, cancelling and removing them."""

import threading
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from recsys.data.splitting import Split
from recsys.data.wording import distinct
from recsys.errors import InputError, RecsysError
from recsys.evaluation.comparison import baselines_for
from recsys.models import BuyAgain
from recsys.models.model import Model
from recsys.search.auto import EFFORTS
from recsys.search.scheduler import search_budget
from recsys.service import tasks
from recsys.service.jobs import Job, JobKey
from recsys.service.plan import PlanStorage, RunPlan, default_requests
from recsys.service.quota import refusal
from recsys.service.requests import AutoRequest, Request, TrainRequest
from recsys.service.run_store import DamagedResult, FoldsRequest, RunStore
from recsys.service.status import RATER, RunStatus
from recsys.storage.results import ResultKey

_INTERRUPTED = "Interrupted when the app stopped. Nothing else was lost."
_COMMON_REPEATS = 0.05
_plans_lock = threading.RLock()


@dataclass
class Workspace:
    """A plan, and the store that holds its results.

    Another tab may change the plan at any time, so whatever acts reads it from `plans` again first.
    """

    store: RunStore
    plans: PlanStorage
    visitor: str
    read_only: bool = False
    notices: list[str] = field(default_factory=list)
    # The results that this visitor saw being made. All others came from the cache.
    seen_running: set[ResultKey] = field(default_factory=set)
    plan: RunPlan = field(init=False)
    _refusals: dict[Request, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._follow(self.plans.load(self.notices))

    def refresh(self) -> None:
        """Take up the stored plan. A split that the data no longer allows gives way to the default."""
        self._follow(self.plans.load(self.notices))
        try:
            self.store.experiment.rule  # noqa: B018
        except InputError as error:
            if self.plan.split == Split():
                raise
            self._follow(replace(self.plan, split=Split()))
            cause = str(error).partition(". ")[0]
            self.notices.append(f"{cause}, so runs are now tested on {self.store.experiment.held_out}.")
            if not self.read_only:
                self.plans.save(self.plan)

    @property
    def requests(self) -> list[Request]:
        """The baselines and the plan's requests, where they suit the data."""
        ratings, requests = self.store.ratings, dict.fromkeys([*self._baselines, *self._planned])
        return [each for each in requests if isinstance(each, AutoRequest) or each.model.suits(ratings)]

    def is_default(self, request: Request) -> bool:
        return request in (*self._baselines, *default_requests(self.store.experiment, self.store.dataset.id))

    def runs(self) -> list[RunStatus]:
        """The status of each run. It leaves out those that `start_missing` has yet to start."""
        requests = self.requests
        models = [each.model for each in requests if not isinstance(each, AutoRequest)]
        found = [
            run for each in requests for run in self._status(each, models) if run.slug not in self.plan.hidden
        ]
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
        self.refresh()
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
        self._prepare_change()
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
        with self._changing():
            # Asking for a search again makes it the latest, whose choice is the default.
            kept = [each for each in self._planned if each != request or trains]
            self._save(requests=tuple(dict.fromkeys([*kept, request])), hidden=self._hidden_without(request))

    def other_jobs(self, dataset_ids: Collection[str]) -> list[Job]:
        """The visitor's jobs on these data sets that are none of the runs, such as a backtest."""
        state, runs = self.store.state, {self._job_key(self.store.key(each)) for each in self.requests}
        return [
            job
            for job in state.queue.jobs()
            if job.key[0] in dataset_ids and job.key not in runs and self._is_own(job)
        ]

    def cancel(self, run: RunStatus) -> None:
        """Stop a run and drop it from the plan. A search with finished trials stays, with its best so far."""
        with self._changing():
            keep_best = bool(run.is_search and run.job and run.job.trials)
            if run.job:
                self.cancel_job(run.job, keep_best)
            if not keep_best:
                self._drop(run.request)

    def cancel_job(self, job: Job, keep_best: bool = False) -> None:
        """Stop a job, unless it is on a public sample and others wait for it too."""
        self._require_writable()
        state = self.store.state
        state.queue.cancel(job.key, self.visitor if state.is_public(job.key[0]) else None, keep_best)

    def remove(self, run: RunStatus) -> None:
        """Drop a run from the plan and delete its results, unless other visitors or runs use them."""
        with self._changing():
            if any(each.request == run.request and each.slug != run.slug for each in self.runs()):
                self._save(hidden=(*self.plan.hidden, run.slug))
                return
            self._drop(run.request)
        self.store.state.queue.clear_problem(self._job_key(self.store.key(run.request)))
        if not self._is_public_sample:
            # Hidden rows count, since their search is whole only with them.
            runs = [each for request in self.requests for each in self._status(request)]
            in_use = {TrainRequest(each.model) for each in runs if each.outcome}
            winners = map(TrainRequest, run.search.winners if run.search else ())
            for request in {run.request, *winners} - in_use:
                self.store.discard(self.store.key(request))

    def set_split(self, split: Split) -> None:
        self._prepare_change()
        if self.store.experiment.parts or split.date or split.days:
            split.apply(self.store.ratings)
        split.resolved(self.store.ratings)
        self._change_experiment(split=split)

    def set_repeats(self, repeats: bool) -> None:
        self._change_experiment(repeats=repeats)

    def start_folds(self, request: FoldsRequest) -> None:
        self._require_writable()
        store = self.store
        seconds = sum(model.estimated_seconds(store.ratings) for model in request.models.values())
        store.state.quota.check_time(request.folds * seconds)
        work, title = (
            partial(tasks.run_folds, store, request),
            "Backtest" if store.backtests else "Cross-validation",
        )
        store.state.queue.submit(self._job_key(store.folds_key(request)), self.visitor, work, title)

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
        return self.store.state.is_public(self.store.dataset.id)

    def _status(self, request: Request, among: Sequence[Model] = ()) -> list[RunStatus]:
        """One for a request, two for a finished Auto on ratings, and none if it has not been started."""
        run = RunStatus(request, request.title(among), request.text(), request in self._baselines)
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
                slug=run.slug + RATER * each.model.predicts_ratings,
            )
            for each in winners
        ]

    def _discard_if_damaged(self, request: Request) -> None:
        try:
            self._status(request)
        except DamagedResult as error:
            self.store.discard(error.key)
            self.store.discard(self.store.key(request))
            self.notices.append(f"{request.title()}: {error}")

    def _start(self, request: Request) -> None:
        quota, ratings = self.store.state.quota, self.store.ratings
        if not isinstance(request, AutoRequest):
            quota.check_model(model := request.model, ratings)
            quota.check_time(3 * (model.estimated_seconds(ratings) + 0.003 * model.epochs))
        if not isinstance(request, TrainRequest):
            quota.check_time(search_budget(ratings, EFFORTS[request.effort]) / 2)
        self.seen_running.add(key := self.store.key(request))
        # A guest may start what the owner's plan asks for, such as after an upgrade.
        work = partial(tasks.run_request, self.store, request)
        self.store.state.queue.submit(self._job_key(key), self.visitor, work, request.title())

    def _is_own(self, job: Job) -> bool:
        stops_for_me = job.cancelled and job.visitor == self.visitor
        return self.visitor in job.watchers or stops_for_me or not self.store.state.is_public(job.key[0])

    def _hidden_without(self, request: Request) -> tuple[str, ...]:
        return tuple(slug for slug in self.plan.hidden if slug.removesuffix(RATER) != request.text())

    def _drop(self, request: Request) -> None:
        kept = tuple(each for each in self._planned if each != request)
        self._save(requests=kept, hidden=self._hidden_without(request))

    def _change_experiment(self, **changes: Any) -> None:
        """Change what every run depends on, and stop the jobs that this makes useless."""
        with self._changing():
            before = self.store
            self._save(**changes)
            for job in self.other_jobs([self.store.dataset.id]) if self.store != before else ():
                self.cancel_job(job)

    def _prepare_change(self) -> None:
        self._require_writable()
        self.refresh()

    @contextmanager
    def _changing(self) -> Iterator[None]:
        self._prepare_change()  # may be slow, so it comes before the lock
        with _plans_lock:
            self.refresh()
            yield

    def _save(self, **changes: Any) -> None:
        self.plans.save(plan := replace(self.plan, **changes))
        self._follow(plan)

    def _follow(self, plan: RunPlan) -> None:
        self.plan, self.store = plan, replace(self.store, split=plan.split, repeats=bool(plan.repeats))

    def _require_writable(self) -> None:
        if self.read_only:
            raise RecsysError("This link is read-only.")

    def _job_key(self, key: ResultKey) -> JobKey:
        return self.store.dataset.id, key
