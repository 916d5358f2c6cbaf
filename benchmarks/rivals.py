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
from recsys.recommending.metrics import Exam
from recsys.recommending.scorer import People, Scorer


@dataclass(frozen=True)
class Entrant:
    """`work` is timed, and `accuracy` judges what it returned."""

    name: str
    work: Callable[[], Any]
    accuracy: Callable[[Any], float]
    share: float = 1.0  # the share of the job that `work` does, where the whole would take too long


@dataclass(frozen=True)
class _Foreign(Scorer):
    score: Callable[[Array], Any]

    def scores(self, people: People) -> Array:
        scores = self.score(people.rows)
        return np.array(scores.toarray() if sparse.issparse(scores) else scores, dtype=np.float32, order="C")


def _ndcg(exam: Exam, score: Callable[[Array], Any]) -> float:
    return exam.ndcg(exam.lists(_Foreign(score)))


def _factor_ndcg(exam: Exam) -> Callable[[Any], float]:
    return lambda peer: _ndcg(exam, lambda users: peer.user_factors[users] @ peer.item_factors.T)


def _rmse(exam: Exam, predict: Callable[[Array, Array], Any]) -> float:
    """Cold pairs get the training mean."""
    users, items = exam.codes
    warm = (users >= 0) & (items >= 0)
    predicted = np.full(len(users), exam.train.mean)
    predicted[warm] = predict(users[warm], items[warm])
    return exam.rmse(predicted.clip(*exam.train.scale))


def _matrix(exam: Exam) -> sparse.csr_matrix:
    return sparse.csr_matrix(exam.train.matrix, copy=True)


def surprise(exam: Exam, model: Any, epochs: int | None = None) -> Entrant:
    import surprise

    train = exam.train
    frame = train.to_frame()[["user", "item", "value"]]
    trainset = surprise.Dataset.load_from_df(
        frame, surprise.Reader(rating_scale=train.scale)
    ).build_full_trainset()
    kind = surprise.SVDpp if type(model).__name__ == "SVDpp" else surprise.SVD
    settings = {"n_factors": model.factors, "n_epochs": epochs or model.epochs, "random_state": 0}
    settings |= {
        "lr_all": model.learning_rate,
        "reg_all": model.regularization,
    }
    pairs = exam.test.to_frame()[["user", "item"]].to_numpy()

    def accuracy(peer: Any) -> float:
        return exam.rmse(np.array([peer.predict(*pair).est for pair in pairs]))

    share = (epochs or model.epochs) / model.epochs
    return Entrant("Surprise", lambda: kind(**settings).fit(trainset), accuracy, share)


def cornac_mf(exam: Exam, model: Any) -> Entrant:
    import cornac

    train = exam.train
    maps = ({code: code for code in range(count)} for count in train.shape)
    columns = train.user_codes.astype(np.int64), train.item_codes.astype(np.int64), train.values.copy()
    dataset = cornac.data.Dataset(*train.shape, *maps, columns)
    settings = {"k": model.factors, "max_iter": model.epochs, "learning_rate": model.learning_rate}

    def accuracy(peer: Any) -> float:
        def predict(users: Array, items: Array) -> Array:
            taste = np.einsum("ij,ij->i", peer.u_factors[users], peer.i_factors[items])
            return peer.global_mean + peer.u_biases[users] + peer.i_biases[items] + taste

        return _rmse(exam, predict)

    # Cornac uses every core only when it has no seed.
    return Entrant(
        "Cornac", lambda: cornac.models.MF(**settings, lambda_reg=model.regularization).fit(dataset), accuracy
    )


def rusket_mf(exam: Exam, model: Any) -> Entrant:
    import rusket

    matrix, settings = _matrix(exam), (model.factors, model.learning_rate, model.regularization, model.epochs)
    return Entrant(
        "rusket",
        lambda: rusket.SVD(*settings).fit(matrix),
        lambda peer: _rmse(
            exam, lambda users, items: list(map(peer.predict, users.tolist(), items.tolist()))
        ),
    )


def myfm_svdpp(exam: Exam, model: Any) -> Entrant:
    """With implicit features on both sides, in relation blocks, which is myFM's fast form."""
    import myfm
    from sklearn.preprocessing import normalize

    train, has = exam.train, _matrix(exam).astype(float)
    has.data[:] = 1
    sides = [sparse.hstack([sparse.eye(each.shape[0]), normalize(each)]).tocsr() for each in (has, has.T)]

    def blocks(*codes: Array) -> list[Any]:
        return [myfm.RelationBlock(rows.tolist(), side) for rows, side in zip(codes, sides, strict=True)]

    given, groups = blocks(train.user_codes, train.item_codes), [*train.shape, *train.shape[::-1]]
    settings = {"X_rel": given, "group_shapes": groups, "n_iter": model.epochs}
    return Entrant(
        "myFM",
        lambda: myfm.MyFMRegressor(rank=model.factors).fit(None, train.values.copy(), **settings),
        lambda peer: _rmse(exam, lambda users, items: peer.predict(None, blocks(users, items))),
    )


def implicit_bpr(exam: Exam, model: Any) -> Entrant:
    """One iteration is one triple for each row, as is one of our epochs with one negative."""
    from implicit.cpu.bpr import BayesianPersonalizedRanking

    matrix = _matrix(exam)

    def work() -> Any:
        peer = BayesianPersonalizedRanking(
            model.factors, model.learning_rate, iterations=model.epochs, random_state=0
        )
        peer.fit(matrix, show_progress=False)
        return peer

    return Entrant("implicit BPR", work, _factor_ndcg(exam))


def implicit_als(exam: Exam, model: Any) -> Entrant:
    from implicit.cpu.als import AlternatingLeastSquares
    from threadpoolctl import threadpool_limits

    matrix, settings = _matrix(exam), (model.factors, model.regularization, 1 + model.confidence)

    def work() -> Any:
        with threadpool_limits(1, "blas"):  # as its manual asks
            peer = AlternatingLeastSquares(*settings, iterations=model.epochs, random_state=0)
            peer.fit(matrix, show_progress=False)
        return peer

    return Entrant("implicit", work, _factor_ndcg(exam))


def rusket_als(exam: Exam, model: Any) -> Entrant:
    import rusket

    matrix, settings = _matrix(exam), (model.factors, model.regularization, model.confidence, model.epochs)
    return Entrant("rusket", lambda: rusket.ALS(*settings, cg_iters=3).fit(matrix), _factor_ndcg(exam))


def irspack(exam: Exam, model: Any) -> Entrant:
    import irspack

    matrix, threads = _matrix(exam), thread_count()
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
    return Entrant(
        "irspack", lambda: kind(matrix, **settings).learn(), lambda peer: _ndcg(exam, peer.get_score)
    )


def implicit_knn(exam: Exam, model: Any) -> Entrant:
    from implicit.nearest_neighbours import CosineRecommender

    matrix = _matrix(exam)

    def work() -> Any:
        peer = CosineRecommender(K=model.neighbours + 1)  # it counts the item itself
        peer.fit(matrix, show_progress=False)
        return peer

    return Entrant("implicit", work, lambda peer: _ndcg(exam, lambda users: matrix[users] @ peer.similarity))


def implicit_lists(exam: Exam, model: Any) -> Entrant:
    peer, matrix = implicit_als(exam, model).work(), _matrix(exam)
    everyone = np.arange(matrix.shape[0])
    return Entrant(
        "implicit", lambda: peer.recommend(everyone, matrix), lambda top: exam.ndcg(top[0][exam.users])
    )


def rusket_lists(exam: Exam, model: Any) -> Entrant:
    peer = rusket_als(exam, model).work()

    def accuracy(frame: Any) -> float:
        return exam.ndcg(frame["item_id"].to_numpy().reshape(-1, exam.n)[exam.users])

    return Entrant("rusket", lambda: peer.batch_recommend(format="pandas"), accuracy)
