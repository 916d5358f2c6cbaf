"""Weights for a blend, by greedy selection with replacement (Caruana et al. 2004)."""

from collections.abc import Callable, Sequence

import numpy as np

from recsys.compute.arrays import Array
from recsys.compute.parallel import parallel_map, spans
from recsys.compute.products import block_size
from recsys.compute.top_n import NOTHING, best_columns
from recsys.models.blend import Blend, equalisers
from recsys.models.model import Model
from recsys.recommending.metrics import Exam
from recsys.recommending.ranking import item_offsets, strike_out
from recsys.recommending.scorer import People, Scorer
from recsys.search.validation import Trial, Tryout

_ROUNDS = 8
_CANDIDATES = 25


def best_blend(tryout: Tryout, models: Sequence[Model]) -> Trial | None:
    """The best mix of `models` on the validation part, or None where that is one model alone."""
    if models[0].rates:
        exam = tryout.judge(True).exam
        opinions = np.array(parallel_map(tryout.predictions, models))
        votes, merit = _elect(opinions, lambda mixed: -exam.rmse(mixed))
    else:
        exam = tryout.judge(False).exam
        items, opinions = _shortlists(exam, parallel_map(tryout.scorer, models))
        votes, merit = _elect(opinions, lambda mixed: exam.ndcg(_top(items, mixed, exam.n)))
    chosen = np.flatnonzero(votes).tolist()
    if len(chosen) < 2:
        return None
    weights = votes[chosen] // np.gcd.reduce(votes)
    return Trial(Blend(members=tuple(models[k] for k in chosen), weights=tuple(weights)), abs(merit))


def _elect(opinions: Array, merit_of: Callable[[Array], float]) -> tuple[Array, float]:
    """Each round gives a vote to the member that helps the mean most. The best round's votes count."""
    votes, total = np.zeros(len(opinions), dtype=np.int64), np.zeros_like(opinions[0])
    best_votes, best_merit = votes.copy(), -np.inf
    for count in range(1, _ROUNDS + 1):
        merits = [merit_of((total + opinion) / count) for opinion in opinions]
        winner = int(np.argmax(merits))
        votes[winner] += 1
        total += opinions[winner]
        if merits[winner] > best_merit:
            best_votes, best_merit = votes.copy(), merits[winner]
    return best_votes, best_merit


def _shortlists(exam: Exam, scorers: Sequence[Scorer]) -> tuple[Array, Array]:
    """For each user, every member's favourite items; and each member's scores for all of them."""
    offsets = item_offsets(scorers[0], exam.train)

    def block(span: slice) -> tuple[Array, Array]:
        people = People(exam.train.matrix, exam.users[span])
        each = [scorer.scores(people) for scorer in scorers]
        for scores in each:
            scores *= equalisers(scores)[:, None]
            strike_out(scores, people.rows, people.matrix)
        items = np.sort(np.hstack([best_columns(scores, offsets, _CANDIDATES)[0] for scores in each]))
        items[:, 1:][items[:, 1:] == items[:, :-1]] = NOTHING
        opinions = np.array([np.take_along_axis(scores, items, axis=1) + offsets[items] for scores in each])
        return items, np.where(items == NOTHING, np.float32(-np.inf), opinions)

    items, opinions = zip(*parallel_map(block, spans(len(exam.users), block_size(len(offsets)))), strict=True)
    return np.vstack(items), np.concatenate(opinions, axis=1)


def _top(items: Array, scores: Array, n: int) -> Array:
    places = best_columns(scores, np.zeros(items.shape[1], dtype=np.float32), n)[0]
    return np.where(places == NOTHING, NOTHING, np.take_along_axis(items, places, axis=1))
