import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer

import recsys
from recsys.data import features


def named(names):
    rows = {"user": "a", "item": [f"i{k}" for k in range(len(names))], "name": names}
    return recsys.read_ratings(pd.DataFrame(rows), user="user", item="item", name="name")


def test_the_words_weigh_what_scikit_learn_gives():
    random = np.random.default_rng(0)
    ratings = named([" ".join(f"w{k}" for k in random.zipf(1.5, random.integers(1, 6))) for _ in range(300)])
    expected = TfidfVectorizer(binary=True, min_df=2).fit_transform(ratings.item_names)
    assert np.allclose(ratings.features.toarray(), expected.toarray(), atol=1e-6)


def test_only_the_commonest_words_count(monkeypatch):
    monkeypatch.setattr(features, "_MOST_WORDS", 1)
    assert named(["oak desk", "oak lamp", "oak", "desk"]).features.toarray().tolist() == [[1], [1], [1], [0]]


def test_items_that_share_no_word_have_empty_rows():
    assert named(["desk", "lamp"]).features.toarray().tolist() == [[0], [0]]
