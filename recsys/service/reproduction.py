"""The Python that reproduces a run."""

import math

from recsys.evaluation.comparison import Comparison
from recsys.service.run_store import RunStore
from recsys.service.samples import SAMPLES


def reproduction(store: RunStore, comparison: Comparison, label: str) -> str:
    metadata, evaluator = store.dataset.metadata, comparison.evaluator
    model = comparison.outcomes[label].stopped
    options = "".join(f", {name}={value!r}" for name, value in metadata.options.items())
    judging = "" if comparison.liked_above is None else f", liked_above={_number(comparison.liked_above)}"
    judging += f", most_users={evaluator.most_users}" if evaluator.is_sampled else ""
    repeats = ", repeats=True" * evaluator.repeats
    files = [metadata.name, *metadata.later_files.values()] if metadata.later_files else metadata.name
    read = f"ratings = recsys.read_ratings({files!r}{options})"
    lines = [
        "import recsys\n",
        SAMPLES[store.dataset.id].code if store.is_sample else read,
        *(
            f"ratings = ratings.with_catalog(recsys.read_catalog({name!r}, ratings))"
            for name in metadata.item_files.values()
            if model.reads_catalog
        ),
        f"train, test = recsys.split(ratings, {store.experiment.rule.describe()})",
        f"model = {model.code()}",
        f"print(recsys.evaluate(model.fit(train{repeats}), test{judging}{repeats}))",
    ]
    return "\n".join(lines)


def _number(value: float) -> str:
    return repr(value) if math.isfinite(value) else f"float({str(value)!r})"
