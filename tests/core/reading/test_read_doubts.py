"""A doubtful reading is refused with its cause, and the keywords that the error offers settle it."""

import random

import pytest

import recsys
from tests.core.reading.examples import NAMED, grid, joined, made_up, reading, rows_of

ROWS = made_up(range(101, 161), range(501, 541))


def table(row, header=None):
    """`row(u, i, v, n, rng)` gives the cells."""
    rng = random.Random(0)
    return joined(
        [[header]] * bool(header) + [row(int(u), int(i), v, n, rng) for n, (u, i, v) in enumerate(ROWS)]
    )


users, items, cells = grid(NAMED)
DOUBTFUL = {
    "only 3 users": table(lambda u, i, v, n, rng: ["xyz"[n % 3], u, i]),
    "only one item": table(lambda u, i, v, n, rng: [u, "Shop floor", f"thing {i}"], "Email,Location,Ware"),
    "only one user": table(lambda u, i, v, n, rng: [7, n, v], "user,item,rating"),
    "like ids": table(lambda u, i, v, n, rng: [u, i, rng.randrange(9000)], "user,item,rating"),
    "never varies for one user": table(lambda u, i, v, n, rng: [u, i, u % 5 + 1], "user,item,rating"),
    "never varies for one item": table(lambda u, i, v, n, rng: [u, i, i % 20 / 4], "user,item,rating"),
    "“Column 4” could be the value": table(
        lambda u, i, v, n, rng: [u, i, rng.randint(1, 6), v, 978300000 + n]
    ),
    "could be the value": table(
        lambda u, i, v, n, rng: [u, i, round(30 + rng.random(), 6), round(-97 - rng.random(), 6)]
    ),
    "could be the user": table(lambda u, i, v, n, rng: [f"s{n % 50}", f"u{u}", f"i{i}"]),
    "“99999” has 50% of the rows": table(
        lambda u, i, v, n, rng: [u if n % 2 else 99999, i], "customer,product"
    ),
    "Most rows could not be used": table(
        lambda u, i, v, n, rng: [u, i if n % 5 == 0 else ""], "customer,product"
    ),
    "marks most rows": table(
        lambda u, i, v, n, rng: [u, i, "Returned" if n % 9 else "Out"], "member,book,status"
    ),
    "“Card” might name the customer": table(
        lambda u, i, v, n, rng: [u * 2 + n % 2, i, f"K{u}"], "receipt,product,Card"
    ),
    "lists of items": table(lambda u, i, v, n, rng: [u, "|".join(rng.sample("abcdefgh", v))], "user,item"),
    "each row could be one rating": joined(
        [u, i, v, 1 + u % 2] for u, i, v in ((int(u), i, v) for u, i, v in made_up(range(1, 6), range(1, 6)))
    ),
    "comes twice": table(lambda u, i, v, n, rng: [n, f"{i} {n}"], "user_id,items"),
    "does not say that it is a rating": table(
        lambda u, i, v, n, rng: [u, i, v + 0.5], "user,item,order_value"
    ),
    "They could be items": joined(
        [["", *items], *([user, *row] for user, row in zip(users, cells, strict=True))]
    ),
    "could be a user or an item": "a,b,c\nb,c\nc,d,a,b\nd\n",
}


@pytest.mark.parametrize("cause", DOUBTFUL)
def test_the_cause_is_named_and_the_offered_keywords_confirm_the_guess(cause):
    with pytest.raises(recsys.UnclearError, match=cause) as raised:
        reading(DOUBTFUL[cause])
    unclear = raised.value
    assert all(f"{name}=" in str(unclear) for name in unclear.keywords)
    assert reading(DOUBTFUL[cause], **unclear.keywords).ratings.digest == unclear.reading.ratings.digest


@pytest.mark.parametrize(
    ("row", "has_values"),
    [
        (lambda u, i, v, n, rng: [u, i, i % 7 + 1, v, 978300000 + n], True),
        (lambda u, i, v, n, rng: [u, "2010-10-19T23:55:27Z", 30 + i / 997, -97 - i / 991, i], False),
        (lambda u, i, v, n, rng: [rng.choice(["view", "star"]), u, i], False),
    ],
    ids=["a category before the rating", "check-ins", "event types first"],
)
def test_facts_about_the_item_and_event_types_are_passed_over_without_a_question(row, has_values):
    found = reading(table(row))
    assert ("value" in found.roles) == has_values
    assert [each[: 2 + has_values] for each in rows_of(found)] == [each[: 2 + has_values] for each in ROWS]
