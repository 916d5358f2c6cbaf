"""Each kernel against a slow, obvious NumPy twin."""

import numpy as np
import pytest
from scipy.sparse import csr_array, random_array

import recsys
from recsys.compute.products import dense_product, invert_in_place, leading_svd, overlaps, sparse_product
from recsys.compute.simd import as_rows
from recsys.compute.top_n import best_columns
from recsys.data.synthetic import synthetic
from recsys.models import gibbs, lfm
from tests.data import all_scores, changed, dense, planted

RATED = planted(users=24, items=18)
RATED = changed(RATED, values=np.where(np.arange(len(RATED)) % 11 == 5, np.nan, RATED.values))


def clicks(**shape):
    ratings = planted(**shape)
    return changed(ratings, values=np.ones(len(ratings)), kind="interactions")


def cells_of(grid, user):
    span = slice(grid.starts[user], grid.starts[user + 1])
    return grid.items[span], grid.values[span]


def close(ours, twin, tolerance=2e-4):
    np.testing.assert_allclose(ours, twin, rtol=tolerance, atol=tolerance)


def test_the_worked_example_matches_the_published_predictions():
    model = recsys.BiasedMF(**recsys.BiasedMF.presets["Worked example"]).fit(recsys.worked_example())
    assert model.predict([0, 2, 3, 4], [0, 2, 3, 2]) == pytest.approx([4.63, 3.90, 4.98, 1.69], abs=0.05)


def test_biased_mf():
    trainer = recsys.BiasedMF(factors=20, learning_rate=0.05, initial_spread=0.3).start(RATED)
    p, q = trainer.user_rows.astype(float), trainer.item_rows.astype(float)
    bu, bi = np.zeros(len(p)), np.zeros(len(q))
    for _ in range(3):
        errors = []
        for u in range(len(p)):
            for i, rating in zip(*cells_of(trainer.grid, u), strict=True):
                if not np.isnan(rating):
                    errors.append(e := rating - bu[u] - bi[i] - p[u] @ q[i])
                    bu[u], bi[i] = bu[u] + 0.05 * (e - 0.05 * bu[u]), bi[i] + 0.05 * (e - 0.05 * bi[i])
                    p[u], q[i] = (
                        p[u] + 0.05 * (e * q[i] - 0.08 * p[u]),
                        q[i] + 0.05 * (e * p[u] - 0.08 * q[i]),
                    )
        close(trainer.epoch(), trainer.unit * np.sqrt(np.mean(np.square(errors))))
    for ours, twin in zip(
        (trainer.user_rows, trainer.item_rows, trainer.user_biases, trainer.item_biases),
        (p, q, bu, bi),
        strict=True,
    ):
        close(ours, twin)


def test_svdpp_equals_redoing_the_sum_at_every_rating():
    rate, reg = 0.03, 0.05
    trainer = recsys.SVDpp(factors=5, learning_rate=rate, regularization=reg, initial_spread=0.3).start(RATED)
    p, q, y = (rows.astype(float) for rows in (trainer.user_rows, trainer.item_rows, trainer.implicit_rows))
    bu, bi = np.zeros(len(p)), np.zeros(len(q))
    for _ in range(3):
        trainer.epoch()
        for u in range(len(p)):
            has, ratings = cells_of(trainer.grid, u)
            for i, rating in zip(has[~np.isnan(ratings)], ratings[~np.isnan(ratings)], strict=True):
                taste = p[u] + y[has].sum(axis=0) / len(has) ** 0.5
                e = rating - bu[u] - bi[i] - q[i] @ taste
                bu[u], bi[i] = bu[u] + rate * (e - reg * bu[u]), bi[i] + rate * (e - reg * bi[i])
                p[u] += rate * (e * q[i] - reg * p[u])
                y[has] += rate * (e * q[i] / len(has) ** 0.5 - reg * y[has])
                q[i] += rate * (e * taste - reg * q[i])
    for ours, twin in zip(
        (trainer.user_rows, trainer.item_rows, trainer.implicit_rows, trainer.item_biases),
        (p, q, y, bi),
        strict=True,
    ):
        close(ours, twin)


def drawn(trainer, user, seed, group=0):
    scratch = trainer.scratch(user, user + 1, group)
    count = lfm._draw(user, group, trainer.cells, trainer.sampler, seed, scratch)
    return scratch[0][:count], scratch[1][:count]


def test_lfm_steps():
    trainer = recsys.LFM(factors=6, negatives=3, initial_spread=0.3).start(clicks(users=24, items=18))
    p, q = (rows.astype(float) for rows in trainer.rows)
    for u in range(len(p)):
        for i, target in zip(*drawn(trainer, u, seed=7), strict=True):
            e = target - p[u] @ q[i]
            p[u], q[i] = p[u] + 0.05 * (e * q[i] - 0.01 * p[u]), q[i] + 0.05 * (e * p[u] - 0.01 * q[i])
    rates, scratch = np.float32([0.05, 0.01]), trainer.scratch(0, len(p), 0)
    lfm._descend(0, len(p), 0, trainer.cells, trainer.sampler, trainer.rows, rates, 7, scratch)
    close(trainer.rows[0], p)
    close(trainer.rows[1], q)


@pytest.mark.parametrize("exponent", [0, 0.5, 1])
def test_lfm_negatives_are_unseen_items_in_proportion_to_popularity(exponent):
    trainer = recsys.LFM(negatives=60, popularity_exponent=exponent).start(synthetic(9000, 600, 40))
    grid, groups = trainer.grid, len(trainer.grid.item_groups) - 1
    user = int(np.argmax(np.diff(grid.starts) == 15))
    draws = [drawn(trainer, user, seed, group) for seed in range(200) for group in range(groups)]
    items, targets = (np.concatenate(column) for column in zip(*draws, strict=True))
    has = cells_of(grid, user)[0]
    expected = grid.item_counts.astype(float) ** exponent
    expected[has] = 0
    counts = np.bincount(items, minlength=40)
    assert groups > 1 and (counts[has] == 200).all() and not targets[~np.isin(items, has)].any()
    counts[has] = 0
    np.testing.assert_allclose(counts, 200 * 60 * 15 * expected / expected.sum(), rtol=0.08)


def test_the_grid_visits_every_cell_once_in_blocks_that_share_no_row():
    ratings = synthetic(300_000, 1500, 900)
    grid, visits = recsys.BiasedMF().start(ratings).grid, []

    def visit(first, stop, group):
        items = np.concatenate(
            [grid.items[slice(*grid.cuts[user, group : group + 2])] for user in range(first, stop)]
        )
        assert grid.item_groups[group] <= items.min() and items.max() < grid.item_groups[group + 1]
        visits.append((first, group))
        return len(items)

    assert grid.sweep(visit) == len(ratings)
    for diagonal in np.reshape(visits, (4, 4, 2)):
        assert len(set(diagonal[:, 0])) == len(set(diagonal[:, 1])) == 4


def test_als_reaches_the_exact_alternating_solution():
    ratings, ridge = clicks(), 8.0
    model = recsys.ALS(factors=3, epochs=6, regularization=ridge, confidence=3, frequency_scaling=0)
    x, p = dense(ratings), model.start(ratings).users.rows[:, :3].astype(float)

    def solve(table, other):
        return np.array(
            [
                np.linalg.solve((other.T * (1 + 3 * row)) @ other + ridge * np.eye(3), other.T @ (4 * row))
                for row in table
            ]
        )

    for _ in range(6):
        q = solve(x.T, p)
        p = solve(x, q)
    fitted = model.fit(ratings)
    close(all_scores(fitted), p @ q.T, 0.02)
    loss = ((1 + 3 * x) * (x - p @ q.T) ** 2).sum() + ridge * ((p**2).sum() + (q**2).sum())
    close(fitted.history["training"].iloc[-1], loss / len(ratings), 2e-3)


@pytest.mark.parametrize("shape", [{}, {"users": 30, "items": 90}], ids=["items x items", "users x users"])
def test_ease(shape):
    ratings = clicks(**shape)
    x = dense(ratings)
    inverse = np.linalg.inv(x.T @ x + 12 * np.eye(x.shape[1]))
    links = np.eye(x.shape[1]) - inverse / inverse.diagonal()
    fitted = recsys.EASE(regularization=12).fit(ratings)
    close(all_scores(fitted), x @ links)
    newcomer = fitted.recommend_for(ratings.items[x[0] > 0], n=5)
    close(newcomer["score"], fitted.recommend(ratings.users[:1], n=5)["score"])


def nearest(rows, k, shrinkage):
    lengths = np.linalg.norm(rows, axis=1)
    cosines = rows @ rows.T / (np.outer(lengths, lengths) + shrinkage)
    np.fill_diagonal(cosines, 0)
    return np.where(cosines >= np.sort(cosines, axis=1)[:, [-k]], cosines, 0)


def test_neighbourhood_lists():
    ratings = clicks()
    ratings = changed(ratings, values=np.random.default_rng(0).uniform(1, 50, len(ratings)))
    w = np.log1p(dense(ratings)) / np.log1p(ratings.values).mean()
    close(all_scores(recsys.ItemCF(neighbours=7, shrinkage=3).fit(ratings)), w @ nearest(w.T, 7, 3))
    close(all_scores(recsys.UserCF(neighbours=7, shrinkage=3).fit(ratings)), nearest(w, 7, 3) @ w)


@pytest.mark.parametrize("kind", [recsys.UserCF, recsys.ItemCF])
def test_neighbourhood_predictions(kind):
    ratings = planted(users=30, items=24)
    has, (users, items) = dense(ratings) > 0, np.indices(ratings.shape).reshape(2, -1)
    pairs = ratings.users[users], ratings.items[items]
    base = (
        recsys.Baseline()
        .fit(ratings)
        .breakdown(*pairs)[["average", "user", "item"]]
        .sum(axis=1)
        .to_numpy()
        .reshape(has.shape)
    )
    residuals = np.where(has, dense(ratings) - base, 0)
    if kind is recsys.UserCF:
        near = nearest(has * 1.0, 30, 2)
        taste = near @ residuals / (near @ has + 0.3)
    else:
        near = nearest(has.T * 1.0, 24, 2)
        taste = residuals @ near.T / (has @ near.T + 0.3)
    close(
        kind(neighbours=100, weighted=False).fit(ratings).predict(*pairs), (base + taste).clip(1, 5).ravel()
    )


def test_baseline_is_ridge_regression():
    ratings = planted()
    design = np.hstack([np.eye(120)[ratings.user_codes], np.eye(60)[ratings.item_codes]])
    biases = np.linalg.solve(design.T @ design + 4 * np.eye(180), design.T @ (ratings.values - ratings.mean))
    frame = ratings.to_frame()
    close(
        recsys.Baseline().fit(ratings).predict(frame["user"], frame["item"]),
        ratings.mean + design @ biases,
        2e-3,
    )


def test_gibbs_draws_a_row_from_its_gaussian_conditional():
    """Four thousand users with the same ratings are four thousand draws from one conditional."""
    random, values = np.random.default_rng(0), np.float32([0.5, -1.2, np.nan, 0.3, 1.4, -0.2])
    cells = csr_array(np.tile(values, (4000, 1)))
    users, items = (
        gibbs.Side(cells, cells.T.tocsr(), 2, random),
        gibbs.Side(cells.T.tocsr(), cells, 2, random),
    )
    items.rows[:, :3], items.precisions[:] = random.normal(size=(6, 3)), random.uniform(0.5, 2, 6)
    users.prior_means[:, :3], users.prior_precision[:3], users.precisions[:] = (
        (0.3, -0.2, 0.1),
        (2, 3, 4),
        1.5,
    )
    rated = ~np.isnan(values)
    design, weights = np.c_[items.rows[rated, :2], np.ones(5)], 1.5 * items.precisions[rated]
    covariance = np.linalg.inv(np.diag([2, 3, 4]) + (design.T * weights) @ design)
    mean = covariance @ (
        np.array([0.6, -0.6, 0.4]) + (design.T * weights) @ (values[rated] - items.rows[rated, 2])
    )
    users.draw_rows(items)
    close(users.rows[:, :3].mean(axis=0), mean, 0.02)
    close(np.cov(users.rows[:, :3].T), covariance, 0.015)


def test_gibbs_implicit_rows():
    random = np.random.default_rng(0)
    shares = random_array((5, 9), density=0.5, rng=random, dtype=np.float32).tocsr()
    implicit, residuals, normals = (random.normal(size=(n, 2)).astype(np.float32) for n in (5, 9, 5))
    ours = as_rows(implicit), as_rows(residuals)
    precisions = as_rows(np.array([[3.0, 5.0]]))[0], as_rows(np.array([[7.0, 2.0]]))[0]
    parts = shares.indptr, shares.indices, shares.data
    gibbs._draw_implicit(
        parts, shares.power(2).sum(axis=1), *ours, precisions, normals, as_rows(np.zeros((1, 2)))
    )
    for j, share in enumerate(shares.toarray()):
        without = residuals + np.outer(share, implicit[j])
        certainty = np.array([3, 5]) * (share @ share) + [7, 2]
        implicit[j] = np.array([3, 5]) * (share @ without) / certainty + normals[j] / certainty**0.5
        residuals = without - np.outer(share, implicit[j])
    close(ours[0][:, :2], implicit)
    close(ours[1][:, :2], residuals)


def test_the_bayesian_plus_minus_covers_about_two_thirds():
    train, test = recsys.split(synthetic(30_000, 400, 200), method="random")
    frame = test.to_frame().query("user in @train.users and item in @train.items")
    parts = recsys.BayesianSVDpp(epochs=80).fit(train).breakdown(frame["user"], frame["item"])
    assert 0.62 < (abs(parts["predicted"] - frame["value"].to_numpy()) < parts["plus_minus"]).mean() < 0.78


@pytest.mark.parametrize("width", [1, 7, 64, 201])
def test_best_columns(width):
    random = np.random.default_rng(width)
    scores, offsets = (
        random.integers(20, size=(9, width)).astype(np.float32),
        random.integers(3, size=width).astype(np.float32),
    )
    columns, _ = best_columns(scores, offsets, min(width, 10))
    assert (columns == np.argsort(-scores - offsets, axis=1, kind="stable")[:, :10]).all()


@pytest.mark.parametrize("density", [0.01, 0.6])
def test_products_and_the_inverse(density):
    left = random_array((600, 90), density=density, rng=0, dtype=np.float32).tocsr()
    table = left.toarray().astype(float)
    gram = table @ table.T
    close(overlaps(left)(slice(5, 40)), gram[5:40])
    close(sparse_product(left, left.T.tocsr()), gram)
    close(dense_product(left, as_rows(table.T))[:, :600], gram)
    invert_in_place(square := (gram + 20 * np.eye(600)).astype(np.float32))
    close(square, np.linalg.inv(gram + 20 * np.eye(600)), 2e-5)


@pytest.mark.parametrize("shape", [(300, 80), (80, 300), (3, 5)])
def test_the_sketched_svd_is_close_to_lapacks(shape):
    random = np.random.default_rng(0)
    planted = random.random((shape[0], 6)) @ random.random((6, shape[1])) + 0.01 * random.random(shape)
    rank = min(6, *shape)
    left, strengths, right = leading_svd(csr_array(planted.astype(np.float32)), rank)
    true_left, true_strengths, true_right = np.linalg.svd(planted)
    best = true_left[:, :rank] * true_strengths[:rank] @ true_right[:rank]
    assert strengths == pytest.approx(true_strengths[:rank], rel=0.01)
    assert left * strengths @ right == pytest.approx(best, abs=0.01)
