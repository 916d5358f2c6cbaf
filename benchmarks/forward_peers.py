"""The peers of the forward benchmark. RecTools needs older libraries, so this imports nothing of ours.

python benchmarks/forward_peers.py PEER FOLDER reads train.parquet and task.json in FOLDER, and writes
lists.parquet there. It prints the seconds taken, without importing and without its conversion of the data.
"""

import json
import sys
import time
import warnings
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

Work = Callable[[], pd.DataFrame]
SASREC_SECONDS = 60


def _dataset(events: pd.DataFrame) -> Any:
    from rectools.dataset import Dataset

    names = {"user": "user_id", "item": "item_id", "time": "datetime"}
    return Dataset.construct(events.rename(columns=names)[list(names.values())].assign(weight=1.0))


def _listing(model: Any, dataset: Any, task: dict[str, Any]) -> Work:
    def work() -> pd.DataFrame:
        model.fit(dataset)
        lists = model.recommend(
            task["users"], dataset, 10, not task["repeats"], on_unsupported_targets="ignore"
        )
        return lists.rename(columns={"user_id": "user", "item_id": "item"})

    return work


def two_stage(events: pd.DataFrame, task: dict[str, Any]) -> Work:
    """Recent bestsellers, ALS and item neighbours, reranked by CatBoost on the last window."""
    from catboost import CatBoostClassifier
    from implicit.als import AlternatingLeastSquares
    from implicit.nearest_neighbours import CosineRecommender
    from rectools import model_selection, models
    from rectools.models import ranking

    days, new_only = task["days"], not task["repeats"]
    members = [
        models.PopularModel(period=timedelta(days=days) if days else None),
        models.ImplicitALSWrapperModel(AlternatingLeastSquares(64, 20, alpha=2, random_state=0)),
        models.ImplicitItemKNNWrapperModel(CosineRecommender(100)),
    ]
    splitter = (
        model_selection.TimeRangeSplitter(f"{days}D", filter_already_seen=new_only)
        if days
        else model_selection.LastNSplitter(task["last"], filter_already_seen=new_only)
    )

    class Features(ranking.CandidateFeatureCollector):
        """The item's popularity and age, the user's activity, and their past with the item."""

        def _counts(self, dataset: Any, keys: list[str]) -> pd.DataFrame:
            rows, name = dataset.get_raw_interactions(), "_".join(keys)
            age = (rows["datetime"].max() - rows["datetime"]) / timedelta(days=1)
            grouped = rows.assign(age=age, recent=0.5 ** (age / (days or 28))).groupby(keys)
            table = grouped.agg(
                count=("age", "size"), last=("age", "min"), first=("age", "max"), recent=("recent", "sum")
            )
            return table.add_prefix(f"{name}_").reset_index()

        def _get_user_features(self, users: Any, dataset: Any, fold_info: Any) -> pd.DataFrame:
            return self._counts(dataset, ["user_id"])

        def _get_item_features(self, items: Any, dataset: Any, fold_info: Any) -> pd.DataFrame:
            return self._counts(dataset, ["item_id"])

        def _get_user_item_features(self, useritem: Any, dataset: Any, fold_info: Any) -> pd.DataFrame:
            return self._counts(dataset, ["user_id", "item_id"])

    trees = CatBoostClassifier(300, verbose=False, random_seed=0, allow_writing_files=False)
    model = ranking.CandidateRankingModel(
        [ranking.CandidateGenerator(member, 50, True, True, -1, 51) for member in members],
        splitter,
        ranking.CatBoostReranker(trees),
        ranking.PerUserNegativeSampler(30, 0),
        Features(),
    )
    return _listing(model, _dataset(events), task)


def sasrec(events: pd.DataFrame, task: dict[str, Any]) -> Work:
    from pytorch_lightning import Trainer, seed_everything
    from rectools.models import SASRecModel

    def trainer() -> Trainer:
        quiet = {"logger": False, "enable_checkpointing": False, "enable_progress_bar": False}
        return Trainer(
            max_epochs=1000, max_time=timedelta(seconds=SASREC_SECONDS), enable_model_summary=False, **quiet
        )

    seed_everything(0, verbose=False)
    # Small, so that it makes many steps in its time.
    size = {
        "n_factors": 64,
        "n_heads": 2,
        "session_max_len": int(np.clip(2 * len(events) / events["user"].nunique(), 10, 50)),
    }
    loss = {"loss": "sampled_softmax", "n_negatives": 64} if events["item"].nunique() > 5000 else {}
    return _listing(SASRecModel(lr=0.005, get_trainer_func=trainer, **size, **loss), _dataset(events), task)


def tifu_knn(events: pd.DataFrame, task: dict[str, Any]) -> Work:
    import cornac

    events = events.sort_values("time", kind="stable")
    rows = zip(
        events["user"],
        events["order_id"],
        events["item"],
        events["time"].astype("int64") // 10**6,
        strict=True,
    )
    dataset = cornac.data.BasketDataset.from_ubit(list(rows))
    items, codes = np.array(list(dataset.iid_map)), events["item"].map(dataset.iid_map)
    baskets = (
        codes.groupby([events["user"], events["order_id"]], sort=False).agg(list).groupby(level=0).agg(list)
    )

    def work() -> pd.DataFrame:
        model, lists = cornac.models.TIFUKNN().fit(dataset), []
        for user in task["users"]:
            best = np.argsort(-model.score(dataset.uid_map[user], baskets[user]))[:10]
            lists.append(pd.DataFrame({"user": user, "rank": np.arange(1, 11), "item": items[best]}))
        return pd.concat(lists)

    return work


def main() -> None:
    warnings.simplefilter("ignore")
    peer, folder = (
        {each.__name__: each for each in (two_stage, sasrec, tifu_knn)}[sys.argv[1]],
        Path(sys.argv[2]),
    )
    work = peer(pd.read_parquet(folder / "train.parquet"), json.loads((folder / "task.json").read_text()))
    started = time.perf_counter()
    lists = work()
    seconds = time.perf_counter() - started
    lists[["user", "rank", "item"]].to_parquet(folder / "lists.parquet")
    print(seconds)


if __name__ == "__main__":
    main()
