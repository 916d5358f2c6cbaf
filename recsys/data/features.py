"""Items as TF-IDF vectors of the words in their names, categories and details."""

import re

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from recsys.data.catalog import CATEGORY_SEPARATOR, Catalog

# Chinese and Japanese have no spaces, so each of their characters is a word.
_WORD = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]|[^\W\u3040-\u30ff\u4e00-\u9fff]+")
_MOST_WORDS = 3000


def item_features(catalog: Catalog, items: pd.Index) -> csr_array:
    """Items × words, in rows of length 1 or 0. A category is one word. Words of a single item say nothing."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    documents = [
        _WORD.findall(f"{name} {details}".casefold())
        + [f"#{each}" for each in categories.split(CATEGORY_SEPARATOR) if each]
        for name, categories, details in catalog.texts_of(items).to_numpy(object)
    ]
    vectorizer = TfidfVectorizer(
        analyzer=list, binary=True, min_df=2, max_features=_MOST_WORDS, dtype=np.float32
    )
    try:
        return csr_array(vectorizer.fit_transform(documents))
    except ValueError:  # no two items share a word
        return csr_array((len(items), 1), dtype=np.float32)
