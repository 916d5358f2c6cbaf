"""Stochastic gradient descent along one user's items: the inner loop of LFM, biased MF and SVD++."""

from typing import Any

import numpy as np

from recsys.compute.arrays import Array
from recsys.compute.jit import inline
from recsys.compute.rows import dot, fetch
from recsys.compute.simd import LANES, load, splat, store, total


@inline
def _step(
    users: Array, user: int, user_step: Any, items: Array, three: Any, item_step: Any, keep: Any
) -> Any:
    """Move the user's row and the first item's, each from the other's old value.

    Returns the new user row's and the second item's products with the third item.
    """
    width, (now, second, third) = users.shape[1], three
    with_user = with_second = splat(0)
    for f in range(0, width, LANES):
        p, q = load(users, user * width + f), load(items, now * width + f)
        store(items, now * width + f, splat(item_step) * p + splat(keep) * q)
        p = splat(user_step) * q + splat(keep) * p
        store(users, user * width + f, p)
        ahead = load(items, third * width + f)
        with_user, with_second = with_user + p * ahead, with_second + load(items, second * width + f) * ahead
    return total(with_user), total(with_second)


@inline
def descend(taste: Any, cells: Any, item_rows: Array, biases: Any, rates: Any) -> Any:
    """Step through the cells. Returns the user's bias, the squared error and the total shrinkage.

    `taste` is an array, the user's row in it, and how many steps at once that row takes. `biases` is whether
    there are any, the user's and the items'. A NaN target is passed over.

    A step would have to wait for the one before it to know its score. So the score is put together from
    two products that were taken a step earlier. docs/performance.md has what that gains.
    """
    (users, user, pace), (items, targets, start, stop) = taste, cells
    (biased, user_bias, item_biases), (rate, keep_rows, keep_biases) = biases, rates
    squared_error, kept, last = np.float32(0), np.float32(1), stop - 1
    if start == stop:
        return user_bias, squared_error, kept
    item, second = items[start], items[min(start + 1, last)]
    score = dot(users, user, item_rows, item)
    with_user, with_item = dot(users, user, item_rows, second), dot(item_rows, item, item_rows, second)
    for k in range(start, stop):
        third = items[min(k + 2, last)]
        fetch(item_rows, items[min(k + 5, last)])
        error, keep, keep_bias = targets[k] - score, keep_rows, keep_biases
        if biased:
            error -= user_bias + item_biases[np.uint32(item)]
            if np.isnan(targets[k]):
                error, keep, keep_bias = np.float32(0), np.float32(1), np.float32(1)
            user_bias = keep_bias * user_bias + rate * error
            item_biases[np.uint32(item)] = keep_bias * item_biases[np.uint32(item)] + rate * error
        step = rate * error
        score = keep * with_user + pace * step * with_item
        with_user, with_item = _step(users, user, pace * step, item_rows, (item, second, third), step, keep)
        if not biased and second == item:  # a negative drawn twice running has moved since its products
            score = dot(users, user, item_rows, item)
        squared_error += error * error
        kept *= keep
        item, second = second, third
    return user_bias, squared_error, kept
