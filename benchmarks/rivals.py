"""Each peer through its public API, at settings equal to one of our models'.

An adapter gets the data into the peer's own format first, which is not timed.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from recsys.compute.arrays import Array
from recsys.compute.parallel import thread_count
from recsys.recommending.metrics import Evaluator
from recsys.recommending.scorer import Scorer, UserBatch


@dataclass(frozen=True)
class Competitor:
    """`work` is timed, and `accuracy` judges what it returned."""

    name: str
    work: Callable[[], Any]
    accuracy: Callable[[Any], float]


@dataclass(frozen=True)
class _Foreign(Scorer):
    score: Callable[[Array], Any]

    def scores(self, batch: UserBatch) -> Array:
        scores = self.score(batch.rows)
        return np.array(scores.toarray() if sparse.issparse(scores) else scores, dtype=np.float32, order="C")


def _ndcg(evaluator: Evaluator, score: Callable[[Array], Any]) -> float:
    return evaluator.ndcg(evaluator.lists(_Foreign(score)))


def _factor_ndcg(evaluator: Evaluator) -> Callable[[Any], float]:
    return lambda peer: _ndcg(evaluator, lambda users: peer.user_factors[users] @ peer.item_factors.T)


def _rmse(evaluator: Evaluator, predict: Callable[[Array, Array], Any]) -> float:
    """Cold pairs get the training mean."""
    users, items = evaluator.codes
    warm = (users >= 0) & (items >= 0)
    predicted = np.full(len(users), evaluator.train.mean)
    predicted[warm] = predict(users[warm], items[warm])
    return evaluator.rmse(predicted.clip(*evaluator.train.scale))


def _matrix(evaluator: Evaluator) -> sparse.csr_matrix:
    return sparse.csr_matrix(evaluator.train.matrix, copy=True)


def surprise(evaluator: Evaluator, model: Any) -> Competitor:
    import surprise

    train = evaluator.train
    frame = train.to_frame()[["user", "item", "value"]]
    trainset = surprise.Dataset.load_from_df(
        frame, surprise.Reader(rating_scale=train.scale)
    ).build_full_trainset()
    kind = surprise.SVDpp if type(model).__name__ == "SVDpp" else surprise.SVD
    settings = {"n_factors": model.factors, "n_epochs": model.epochs, "random_state": 0}
    settings |= {
        "lr_all": model.learning_rate,
        "reg_all": model.regularization,
    }
    pairs = evaluator.test.to_frame()[["user", "item"]].to_numpy()

    def accuracy(peer: Any) -> float:
        return evaluator.rmse(np.array([peer.predict(*pair).est for pair in pairs]))

    return Competitor("Surprise", lambda: kind(**settings).fit(trainset), accuracy)


def cornac_mf(evaluator: Evaluator, model: Any) -> Competitor:
    import cornac

    train = evaluator.train
    maps = ({code: code for code in range(count)} for count in train.shape)
    columns = train.user_codes.astype(np.int64), train.item_codes.astype(np.int64), train.values.copy()
    dataset = cornac.data.Dataset(*train.shape, *maps, columns)
    settings = {"k": model.factors, "max_iter": model.epochs, "learning_rate": model.learning_rate}

    def accuracy(peer: Any) -> float:
        def predict(users: Array, items: Array) -> Array:
            taste = np.einsum("ij,ij->i", peer.u_factors[users], peer.i_factors[items])
            return peer.global_mean + peer.u_biases[users] + peer.i_biases[items] + taste

        return _rmse(evaluator, predict)

    # Cornac uses every core only when it has no seed.
    return Competitor(
        "Cornac", lambda: cornac.models.MF(**settings, lambda_reg=model.regularization).fit(dataset), accuracy
    )


def rusket_mf(evaluator: Evaluator, model: Any) -> Competitor:
    import rusket

    matrix, settings = (
        _matrix(evaluator),
        (model.factors, model.learning_rate, model.regularization, model.epochs),
    )
    return Competitor(
        "rusket",
        lambda: rusket.SVD(*settings).fit(matrix),
        lambda peer: _rmse(
            evaluator, lambda users, items: list(map(peer.predict, users.tolist(), items.tolist()))
        ),
    )


def myfm_svdpp(evaluator: Evaluator, model: Any) -> Competitor:
    """With implicit features on both sides, in relation blocks, which is myFM's fast form."""
    import myfm
    from sklearn.preprocessing import normalize

    train, has = evaluator.train, _matrix(evaluator).astype(float)
    has.data[:] = 1
    sides = [sparse.hstack([sparse.eye(each.shape[0]), normalize(each)]).tocsr() for each in (has, has.T)]

    def blocks(*codes: Array) -> list[Any]:
        return [myfm.RelationBlock(rows.tolist(), side) for rows, side in zip(codes, sides, strict=True)]

    given, groups = blocks(train.user_codes, train.item_codes), [*train.shape, *train.shape[::-1]]
    settings = {"X_rel": given, "group_shapes": groups, "n_iter": model.epochs}
    return Competitor(
        "myFM",
        lambda: myfm.MyFMRegressor(rank=model.factors).fit(None, train.values.copy(), **settings),
        lambda peer: _rmse(evaluator, lambda users, items: peer.predict(None, blocks(users, items))),
    )


def implicit_als(evaluator: Evaluator, model: Any) -> Competitor:
    from implicit.cpu.als import AlternatingLeastSquares
    from threadpoolctl import threadpool_limits

    matrix, settings = _matrix(evaluator), (model.factors, model.regularization, 1 + model.confidence)

    def work() -> Any:
        with threadpool_limits(1, "blas"):  # as its manual asks
            peer = AlternatingLeastSquares(*settings, iterations=model.epochs, random_state=0)
            peer.fit(matrix, show_progress=False)
        return peer

    return Competitor("implicit", work, _factor_ndcg(evaluator))


def rusket_als(evaluator: Evaluator, model: Any) -> Competitor:
    import rusket

    matrix, settings = (
        _matrix(evaluator),
        (model.factors, model.regularization, model.confidence, model.epochs),
    )
    return Competitor(
        "rusket", lambda: rusket.ALS(*settings, cg_iters=3).fit(matrix), _factor_ndcg(evaluator)
    )


def irspack(evaluator: Evaluator, model: Any) -> Competitor:
    import irspack

    matrix, threads = _matrix(evaluator), thread_count()
    match type(model).__name__:
        case "ALS":
            # Its loss is ours divided by the confidence.
            unit = 1 / model.confidence
            kind = irspack.IALSRecommender
            settings = {
                "n_components": model.factors,
                "alpha0": unit,
                "reg": unit * model.regularization,
                "nu": 0,
            }
            settings |= {"train_epochs": model.epochs, "loss_type": "ORIGINAL", "n_threads": threads}
        case "EASE":
            kind, settings = irspack.DenseSLIMRecommender, {"reg": model.regularization}
        case name:
            kind = irspack.CosineKNNRecommender if name == "ItemCF" else irspack.CosineUserKNNRecommender
            settings = {
                "shrinkage": model.shrinkage,
                "normalize": True,
                "top_k": model.neighbours,
                "n_threads": threads,
            }
    return Competitor(
        "irspack", lambda: kind(matrix, **settings).learn(), lambda peer: _ndcg(evaluator, peer.get_score)
    )


def implicit_knn(evaluator: Evaluator, model: Any) -> Competitor:
    from implicit.nearest_neighbours import CosineRecommender

    matrix = _matrix(evaluator)

    def work() -> Any:
        peer = CosineRecommender(K=model.neighbours + 1)  # it counts the item itself
        peer.fit(matrix, show_progress=False)
        return peer

    return Competitor(
        "implicit", work, lambda peer: _ndcg(evaluator, lambda users: matrix[users] @ peer.similarity)
    )


def implicit_lists(evaluator: Evaluator, model: Any) -> Competitor:
    peer, matrix = implicit_als(evaluator, model).work(), _matrix(evaluator)
    everyone = np.arange(matrix.shape[0])
    return Competitor(
        "implicit",
        lambda: peer.recommend(everyone, matrix),
        lambda top: evaluator.ndcg(top[0][evaluator.users]),
    )


def rusket_lists(evaluator: Evaluator, model: Any) -> Competitor:
    peer = rusket_als(evaluator, model).work()

    def accuracy(frame: Any) -> float:
        return evaluator.ndcg(frame["item_id"].to_numpy().reshape(-1, evaluator.n)[evaluator.users])

    return Competitor("rusket", lambda: peer.batch_recommend(format="pandas"), accuracy)
