"""One data set and split: its results, read through the memory cache, and the work that makes them."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from threading import Event
from typing import Any, TypeVar

from recsys.compute.parallel import cancellable
from recsys.data.ratings import Ratings
from recsys.data.samples import sample, worked_example
from recsys.data.splitting import Split
from recsys.embedding.maps import tsne_map
from recsys.errors import InputError
from recsys.evaluation.experiment import Experiment, Outcome
from recsys.evaluation.folds import cross_validate
from recsys.models.model import Model
from recsys.models.training import Epoch
from recsys.recommending.recommender import Recommender
from recsys.recommending.similarity import Side
from recsys.search.auto import SearchResult, search
from recsys.search.validation import Trial
from recsys.service.app_state import SAMPLES, Site
from recsys.service.jobs import Job
from recsys.service.plan import Wish
from recsys.storage.dataset import Dataset

Result = TypeVar("Result")


class Damaged(InputError):
    """A stored result could not be read, and has been removed."""


@dataclass(frozen=True)
class Bench:
    """Light enough to wait in a queue: the data is fetched when it is needed."""

    site: Site
    dataset: Dataset
    split: Split

    @property
    def is_sample(self) -> bool:
        return self.dataset.id in SAMPLES

    @property
    def ratings(self) -> Ratings:
        if self.is_sample:
            return sample()[0] if self.dataset.id == "sample" else worked_example()
        return self.site.reading(self.dataset).ratings

    @property
    def experiment(self) -> Experiment:
        return self.hold(
            "experiment", lambda: Experiment(self.ratings, self.split), lambda made: 60 * len(made.ratings)
        )

    def hold(
        self, name: Hashable, make: Callable[[], Result], size: Callable[[Result], float] | None = None
    ) -> Result:
        """Remember something that follows from this data, as it is read now, and this split."""
        held_as = self.dataset.about.reading, self.split, name
        return self.site.hold(
            self.dataset.id, held_as, make, size or (lambda _: 50 * sum(self.ratings.shape))
        )

    def name(self, wish: Wish) -> str:
        """The file whose presence says that a wish is fulfilled."""
        return f"{self.experiment.key(wish.fingerprint())}.{'search' if wish.effort else 'outcome'}"

    def part(self, model: Model, part: str) -> str:
        return f"{self.experiment.key(model.fingerprint())}.{part}"

    def load(self, name: str, expected: type[Result]) -> Result:
        results = self.dataset.results
        try:
            file = (results.folder / name).stat()
            return self.hold(
                (name, file.st_mtime_ns),
                lambda: results.read(name, expected, self.ratings),
                lambda _: 2 * file.st_size,
            )
        except (InputError, FileNotFoundError):
            results.remove(name.partition(".")[0])
            raise Damaged("A stored result was damaged or missing, so it is being computed again.") from None

    def outcome(self, model: Model) -> Outcome:
        return self.load(self.part(model, "outcome"), Outcome)

    def fitted(self, model: Model) -> Recommender:
        return self.load(self.part(model, "model"), Recommender)

    def fulfil(self, wish: Wish, job: Job) -> None:
        with self.dataset.results.working_on(self.name(wish)):
            if wish.effort:
                self._search(wish, job)
            elif wish.model:
                self._train(wish.model, job)

    def draw_tsne(self, model: Model, side: Side, name: str, job: Job) -> None:
        job.stage = "Laying out the map"
        self._keep(name, tsne_map(self.fitted(model).space, side))

    def cross_validate(
        self, models: Sequence[Model], folds: int, liked_above: float | None, name: str, job: Job
    ) -> None:
        job.stage = "Cross-validating"
        options: dict[str, Any] = {
            "liked_above": liked_above,
            "on_progress": lambda done: setattr(job, "done", done),
        }
        self._keep(name, cross_validate(models, self.ratings, folds, self.split.seed, **options))

    def _train(self, model: Model, job: Job) -> None:
        def report(stage: str, done: float, row: Epoch | None) -> None:
            job.stage, job.done = stage, done
            job.rows += [row] if row else []

        experiment = self.experiment
        self.site.make_room(model.estimated_bytes(experiment.ratings))
        run, key = experiment.run(model, report), experiment.key(model.fingerprint())
        # The outcome goes last, so a run that has one is whole.
        for part, content in (("model", run.fitted), ("outcome", run.outcome)):
            self.dataset.results.write(f"{key}.{part}", content, experiment.ratings)

    def _search(self, wish: Wish, job: Job) -> None:
        def report(trial: Trial, done: float) -> None:
            job.stage, job.done = "Searching", 0.85 * done
            job.rows.append(trial)

        assert wish.effort
        experiment, name = self.experiment, self.name(wish)
        options: dict[str, Any] = {
            "split": self.split,
            "memory": self.site.quota.job_memory,
            "on_trial": report,
        }
        found = search(experiment.train, model=wish.model, effort=wish.effort, **options)
        job.stage, job.done = "Training the winners", 0.9
        # After Cancel, the best so far is still wanted.
        with cancellable(Event()):
            for model in winners(found):
                if not self.dataset.results.has(self.name(Wish(model))):
                    self._train(model, Job(job.key, job.work, job.visitor, set()))
        self._keep(name, found)

    def _keep(self, name: str, content: object) -> None:
        self.dataset.results.write(name, content, self.ratings)


def winners(found: SearchResult) -> list[Model]:
    return [model for model in (found.ranker, found.rater) if model]
