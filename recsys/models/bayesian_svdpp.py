"""Bayesian SVD++ by Gibbs sampling."""

from dataclasses import dataclass

import numpy as np

from recsys.compute.arrays import Array, entry_rows
from recsys.compute.parallel import parallel_map
from recsys.compute.products import row_dots
from recsys.data.ratings import Ratings
from recsys.data.storable import storable
from recsys.models.gibbs import Side
from recsys.models.model import Model
from recsys.models.settings import shared
from recsys.models.sgd import standardised
from recsys.models.training import Trainer
from recsys.recommending.factors import Draws, FactorScorer
from recsys.recommending.scorer import Biases

_STRETCHES = 6
_KEPT_DRAWS = 12
_CURVE_CELLS = 10_000


@storable("BayesianSVDpp")
@dataclass(frozen=True, kw_only=True)
class BayesianSVDpp(Model):
    """r ~ N(μ + b_u + b_i + p_u · q_i, 1 / (τ_u τ_i)), with SVD++'s implicit term as each row's prior mean.

    After Rendle, Zhang, Koren 2019, On the Difficulty of Evaluating Baselines. Every precision has a Gamma
    prior, so there is nothing to tune but the rank. An epoch is one sweep of the sampler.
    """

    title = "Bayesian SVD++"
    task = "rating"
    version = 2
    summary = "Averages many plausible SVD++ models. The most accurate predictor, with a ± for each rating."
    equation = (
        r"r_{ui} \sim \mathcal N(\mu + b_u + b_i + p_u \cdot q_i,\; \sigma_u^2 \sigma_i^2), \qquad "
        r"p_u \sim \mathcal N\Big(|N(u)|^{-1/2} \sum_{j \in N(u)} y_j,\; \Lambda^{-1}\Big)"
    )
    starting_points = ({"epochs": 100}, {"epochs": 50})

    factors: int = shared("factors", 14, (6, 30))
    epochs: int = shared("epochs", 200)
    seed: int = shared("seed", 0)

    def start(self, train: Ratings) -> Trainer:
        return _Trainer(self, train)

    def estimated_bytes(self, train: Ratings) -> float:
        return 60 * len(train) + 160 * (self.factors + 2) * sum(train.shape)

    def estimated_seconds(self, train: Ratings) -> float:
        width = self.factors + 2
        return (
            1e-9
            * self.epochs
            * (len(train) * (25 + 0.05 * width**2) + sum(train.shape) * (300 + 3 * width**2))
        )


class _Trainer(Trainer):
    """Rows drift too slowly to matter within a stretch of sweeps, so each stretch is kept as its mean."""

    def __init__(self, model: BayesianSVDpp, train: Ratings) -> None:
        self.train, self.factors = train, model.factors
        cells = standardised(train, train.spread)
        by_item = cells.T.tocsr()
        randoms = np.random.default_rng(model.seed).spawn(2)
        self.users = Side(cells, by_item, model.factors, randoms[0])
        self.items = Side(by_item, cells, model.factors, randoms[1])
        self.sweeps, self.burn_in = 0, min(20, model.epochs // 10)
        self.stretch_length = -(-(model.epochs - self.burn_in) // _STRETCHES)
        self.thinning = -(-(model.epochs - self.burn_in) // _KEPT_DRAWS)
        self.stretches: list[tuple[Array, Array]] = []
        self.draws: list[tuple[Array, ...]] = []
        watched = np.flatnonzero(~np.isnan(cells.data))
        watched = watched[:: len(watched) // _CURVE_CELLS + 1]
        self.watched = entry_rows(cells)[watched], cells.indices[watched], cells.data[watched]

    def epoch(self) -> float:
        sides, k = (self.users, self.items), self.factors
        self.users.draw_rows(self.items)
        self.items.draw_rows(self.users)
        parallel_map(Side.draw_priors, sides)
        self.sweeps += 1
        if self.sweeps <= self.burn_in + 1:
            self.stretches, self.draws = [], []
        kept = max(0, self.sweeps - self.burn_in - 1)
        if kept % self.stretch_length == 0:
            self.stretches.append((np.zeros_like(self.users.rows), np.zeros_like(self.items.rows)))
        for total, side in zip(self.stretches[-1], sides, strict=True):
            total += side.rows
        if kept % self.thinning == 0:
            rows = (side.rows[:, : k + 1].astype(np.float16) for side in sides)
            self.draws.append((*rows, *(1 / side.precisions for side in sides)))
        users, items, values = self.watched
        user_bias, item_bias = self.users.rows[users, k], self.items.rows[items, k]
        taste = row_dots(self.users.rows, users, self.items.rows, items) - user_bias * item_bias
        return self.train.spread * float(np.square(values - user_bias - item_bias - taste).mean()) ** 0.5

    def scorer(self) -> FactorScorer:
        k, unit = self.factors, np.float32(self.train.spread)
        kept = max(1, self.sweeps - self.burn_in)
        lengths = np.minimum(kept - self.stretch_length * np.arange(len(self.stretches)), self.stretch_length)
        scales = ((lengths * kept) ** -0.5).astype(np.float32)
        factors, biases, centres = [], [], []
        for index, side in enumerate((self.users, self.items)):
            totals = [stretch[index] for stretch in self.stretches]
            rows = np.hstack([scale * total[:, :k] for scale, total in zip(scales, totals, strict=True)])
            centres.append(side.novelty @ rows)
            factors.append(rows - centres[-1])
            biases.append(sum(total[:, k] for total in totals) / np.float32(kept))
        # With factors measured from those of a typical newcomer, an unseen id needs only a bias.
        user_biases = unit * (biases[0] + factors[0] @ centres[1] + centres[0] @ centres[1])
        item_biases = unit * (biases[1] + factors[1] @ centres[0])
        level = np.average(item_biases, weights=self.train.item_counts).astype(np.float32)
        user_biases, item_biases = user_biases + level, item_biases - level
        user_draws, item_draws, user_noise, item_noise = zip(*self.draws, strict=True)
        noises = np.mean(user_noise, axis=0), np.mean(item_noise, axis=0)
        draws = Draws(np.stack(user_draws, axis=1), np.stack(item_draws, axis=1), *noises, float(unit))
        noise = float(unit * (noises[0].mean() * noises[1].mean()) ** 0.5)
        newcomers = float(self.users.novelty @ user_biases), float(self.items.novelty @ item_biases)
        offsets = Biases(self.train.mean, user_biases, item_biases, noise, *newcomers)
        return FactorScorer(unit * factors[0], factors[1], offsets, draws=draws)
