"""The steps of a command, with their progress and remarks on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from tqdm import tqdm

import recsys
from recsys.data.reading.meaning.options import options_from_text
from recsys.recommending.recommender import Recommender
from recsys.search import auto

_LONG_SECONDS = 30


def say(text: str) -> None:
    if text:
        print(text, file=sys.stderr)


@contextmanager
def progress(title: str) -> Iterator[Callable[[float], object]]:
    """A function that shows the share done. Nothing is drawn where the output is not a terminal."""
    with tqdm(desc=title, total=1, bar_format="{l_bar}{bar}| {elapsed}", leave=False, disable=None) as bar:
        yield lambda done: bar.update(done - bar.n)


@contextmanager
def optional(step: str) -> Iterator[None]:
    """A step whose failure must not cost the results so far."""
    try:
        yield
    except (recsys.TrainingError, MemoryError) as error:
        say(f"{step} failed. {str(error) or 'The memory ran out.'}")


def read_ratings(files: list[Path], corrections: list[str] | None) -> recsys.Ratings:
    ratings = recsys.read_ratings(files, **options_from_text(corrections or ()))
    say("\n".join([f"Read {repr(ratings)[1:-1]}", *(f"  {note}" for note in ratings.notes)]))
    return ratings


def with_names(ratings: recsys.Ratings, names: Path | None) -> recsys.Ratings:
    if not names:
        return ratings
    catalog = recsys.read_catalog(names, ratings)
    say(f"  Found names for {len(catalog):,} of {len(ratings.items):,} items")
    return ratings.with_catalog(catalog)


def suitable_models(experiment: recsys.Experiment, seed: int) -> list[recsys.Model]:
    """Every model that suits, but for one that would take longer than all the others together."""
    models = [
        kind().with_settings(seed=seed) for kind in recsys.MODELS.values() if experiment.can_use(kind())
    ]
    seconds = {model: model.estimated_seconds(experiment.train) for model in models}
    slowest = max(models, key=seconds.__getitem__)
    if seconds[slowest] > max(_LONG_SECONDS, sum(seconds.values()) / 2):
        say(f"Skipped {slowest.title}, at about {seconds[slowest]:,.0f} s. Ask for it with --model.")
        models.remove(slowest)
    return models


def search(
    ratings: recsys.Ratings,
    effort: auto.Effort,
    seed: int,
    cluster: str | None,
    repeats: bool,
    split: recsys.Split | None = None,
) -> auto.SearchResult:
    with progress("Searching") as show:
        found = auto.search(
            ratings,
            effort=effort,
            seed=seed,
            split=split,
            repeats=repeats,
            executor=cluster,
            on_trial=lambda _, done: show(done),
        )
    for reason in found.skipped:
        say(f"Skipped: {reason}")
    return found


def fit(model: recsys.Model, ratings: recsys.Ratings, repeats: bool) -> Recommender:
    with progress(f"Training {model.title}") as show:
        return model.fit(ratings, repeats=repeats, on_epoch=lambda row: show(row.epoch / model.epochs))


def fit_winners(
    found: auto.SearchResult, ratings: recsys.Ratings, repeats: bool
) -> tuple[Recommender, Recommender | None]:
    """Auto's ranker, and its rater if it has one."""
    assert found.ranker
    ranker = replace(fit(found.ranker, ratings, repeats), focus=True)
    return ranker, fit(found.rater, ratings, repeats) if found.rater else None
