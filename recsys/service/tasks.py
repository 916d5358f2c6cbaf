"""The work that jobs do. Each task reports its progress on its job, and stores its result."""

from recsys.compute.parallel import cancellable, stop_if_cancelled
from recsys.evaluation.backtest import run_backtest
from recsys.evaluation.experiment import OnProgress
from recsys.evaluation.folds import cross_validate
from recsys.models.model import Model
from recsys.models.training import Epoch
from recsys.search.auto import search
from recsys.search.validation import Trial
from recsys.service.jobs import Job
from recsys.service.requests import Request, SearchRequest, TrainRequest, TuneRequest
from recsys.service.run_store import FoldsRequest, RunStore


def run_request(store: RunStore, request: Request, job: Job) -> None:
    def report(stage: str, done: float, row: Epoch | None) -> None:
        job.stage, job.done = stage, done
        job.curve += [row] if row else []

    with store.dataset.results.in_progress(store.key(request)):
        if isinstance(request, TrainRequest):
            _train(store, request.model, report)
        else:
            _search(store, request, job)


def run_folds(store: RunStore, request: FoldsRequest, job: Job) -> None:
    def report(done: float) -> None:
        job.done = done

    key, models = store.folds_key(request), request.models
    if store.backtests:
        job.stage = "Backtesting"
        store.save(
            key, run_backtest(models, store.experiment, request.folds, request.liked_above, None, report)
        )
        return
    job.stage = "Cross-validating"
    table = cross_validate(
        list(models.values()),
        store.ratings,
        request.folds,
        store.split.seed,
        split=store.split,
        repeats=store.repeats,
        liked_above=request.liked_above,
        on_progress=report,
    )
    store.save(key, table.assign(model=[label for label in models for _ in range(request.folds)]))


def _train(store: RunStore, model: Model, on_progress: OnProgress | None) -> None:
    # The keys come first: the file may be read in another way while this runs.
    experiment, fitted_key, outcome_key = (
        store.experiment,
        store.fitted_key(model),
        store.key(TrainRequest(model)),
    )
    store.state.make_room(model.estimated_bytes(experiment.ratings))
    run = experiment.run(model, on_progress)
    # The outcome goes last, so a run that has one is whole.
    for key, content in ((fitted_key, run.fitted), (outcome_key, run.outcome)):
        store.dataset.results.write(key, content, experiment.ratings)


def _search(store: RunStore, request: SearchRequest, job: Job) -> None:
    def report(trial: Trial, done: float) -> None:
        job.stage, job.done = "Searching", 0.7 * done
        job.trials.append(trial)

    def report_ranker(stage: str, done: float, row: Epoch | None) -> None:
        job.done = 0.7 + 0.3 * done
        job.curve += [row] if row else []

    train, key = store.experiment.train, store.key(request)
    found = search(
        train,
        model=request.model if isinstance(request, TuneRequest) else None,
        effort=request.effort,
        split=store.experiment.rule,
        repeats=store.repeats,
        memory=store.state.quota.job_memory,
        on_trial=report,
    )
    job.stage, job.done = "Training the winners", 0.7
    # After Cancel, the best so far is still wanted.
    with cancellable(job.abandoned):
        stop_if_cancelled()
        for model in found.winners:
            if not store.has(store.key(TrainRequest(model))):
                _train(store, model, report_ranker if model is found.ranker else None)
    store.save(key, found)
