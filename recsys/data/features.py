"""Items as TF-IDF vectors of the words in their names, categories and details."""

import re
from itertools import chain

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from recsys.compute.arrays import with_values
from recsys.data.catalog import CATEGORY_SEPARATOR, Catalog

# Chinese and Japanese have no spaces, so each of their characters is a word.
_WORD = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]|[^\W\u3040-\u30ff\u4e00-\u9fff]+")
_MOST_WORDS = 3000


def item_features(catalog: Catalog, items: pd.Index) -> csr_array:
    """Items × words, in rows of length 1 or 0. A category is one word. Words of a single item say nothing."""
    documents = [
        _WORD.findall(f"{name} {details}".casefold())
        + [f"#{each}" for each in categories.split(CATEGORY_SEPARATOR) if each]
        for name, categories, details in catalog.texts_of(items).to_numpy(object)
    ]
    # scikit-learn's vectorizer gives the same, but importing it would hold a click up for a second.
    codes, words = pd.factorize(np.array(list(chain.from_iterable(documents)), dtype=object), sort=True)
    rows = np.repeat(np.arange(len(items)), list(map(len, documents)))
    has = csr_array((np.ones(len(rows), dtype=bool), (rows, codes)), (len(items), len(words)))
    counts = np.bincount(has.indices, minlength=len(words))
    commonest = np.argsort(-counts, kind="stable")[:_MOST_WORDS]
    if not len(kept := np.sort(commonest[counts[commonest] > 1])):
        return csr_array((len(items), 1), dtype=np.float32)
    has = has[:, kept]
    weights = (1 + np.log((1 + len(items)) / (1 + counts[kept])))[has.indices]
    lengths = np.sqrt(with_values(has, np.square(weights)).sum(axis=1))
    return with_values(has, (weights / np.repeat(lengths, np.diff(has.indptr))).astype(np.float32))
