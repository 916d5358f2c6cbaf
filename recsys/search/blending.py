"""Weights for a blend, by greedy selection with replacement (Caruana et al. 2004)."""

from collections.abc import Callable, Sequence

import numpy as np

from recsys.compute.arrays import Array
from recsys.compute.parallel import parallel_map, spans
from recsys.compute.products import block_size
from recsys.compute.top_n import NOTHING, best_columns, mask_seen
from recsys.models.blend import Blend
from recsys.models.model import Model
from recsys.recommending.metrics import Evaluator
from recsys.recommending.ranking import item_offsets
from recsys.recommending.scorer import Scorer, UserBatch, inverse_norms
from recsys.search.validation import Trial, ValidationExperiment

_ROUNDS = 8
_CANDIDATES = 25


def best_blend(validation: ValidationExperiment, models: Sequence[Model]) -> Trial | None:
    """The best mix of `models` on the validation part, or None where that is one model alone."""
    if models[0].predicts_ratings:
        evaluator = validation.validation_scorer(True).evaluator
        member_scores = np.array(parallel_map(validation.fit_and_predict, models))
        votes, objective = _select_greedily(member_scores, lambda mixed: -evaluator.rmse(mixed))
    else:
        evaluator = validation.validation_scorer(False).evaluator
        items, member_scores = _candidate_scores(evaluator, parallel_map(validation.fit_scorer, models))
        votes, objective = _select_greedily(
            member_scores, lambda mixed: evaluator.ndcg(_top(items, mixed, evaluator.n))
        )
    chosen = np.flatnonzero(votes).tolist()
    if len(chosen) < 2:
        return None
    weights = votes[chosen] // np.gcd.reduce(votes)
    return Trial(Blend(members=tuple(models[k] for k in chosen), weights=tuple(weights)), abs(objective))


def _select_greedily(member_scores: Array, objective_of: Callable[[Array], float]) -> tuple[Array, float]:
    """Each round gives a vote to the member that helps the mean most. The best round's votes count."""
    votes, total = np.zeros(len(member_scores), dtype=np.int64), np.zeros_like(member_scores[0])
    best_votes, best_objective = votes.copy(), -np.inf
    for count in range(1, _ROUNDS + 1):
        objectives = [objective_of((total + scores) / count) for scores in member_scores]
        winner = int(np.argmax(objectives))
        votes[winner] += 1
        total += member_scores[winner]
        if objectives[winner] > best_objective:
            best_votes, best_objective = votes.copy(), objectives[winner]
    return best_votes, best_objective


def _candidate_scores(evaluator: Evaluator, scorers: Sequence[Scorer]) -> tuple[Array, Array]:
    """For each user, every member's favourite items; and each member's scores for all of them."""
    offsets = item_offsets(scorers[0], evaluator.train)

    def block(span: slice) -> tuple[Array, Array]:
        batch = UserBatch(evaluator.train, evaluator.users[span])
        each = [scorer.scores(batch) for scorer in scorers]
        for scores in each:
            scores *= inverse_norms(scores)[:, None]
            for seen in evaluator.seen:
                mask_seen(scores, batch.rows, seen)
        items = np.sort(np.hstack([best_columns(scores, offsets, _CANDIDATES)[0] for scores in each]))
        items[:, 1:][items[:, 1:] == items[:, :-1]] = NOTHING
        member_scores = np.array(
            [np.take_along_axis(scores, items, axis=1) + offsets[items] for scores in each]
        )
        return items, np.where(items == NOTHING, np.float32(-np.inf), member_scores)

    items, member_scores = zip(
        *parallel_map(block, spans(len(evaluator.users), block_size(len(offsets)))), strict=True
    )
    return np.vstack(items), np.concatenate(member_scores, axis=1)


def _top(items: Array, scores: Array, n: int) -> Array:
    places = best_columns(scores, np.zeros(items.shape[1], dtype=np.float32), n)[0]
    return np.where(places == NOTHING, NOTHING, np.take_along_axis(items, places, axis=1))
