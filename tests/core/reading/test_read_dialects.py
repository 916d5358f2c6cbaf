"""Random tables, written in random dialects, read back as they were."""

import csv
import gzip
import io
import random
from datetime import UTC, datetime, timedelta

import pytest

from tests.core.reading.examples import made_up, reading, rows_of, zipped

HEADINGS = {
    "user": ["user", "userId", "User ID", "CUSTOMER_ID", "reviewerID", "member"],
    "item": ["item", "movieId", "Product ID", "ISBN", "sku", "book_id"],
    "value": ["rating", "Score", "STARS", "overall"],
    "time": ["timestamp", "Date", "rated_at"],
    "extra": ["comment", "Country", "device"],
}
AWKWARD = ["Amélie", "Björn", "Good, bad; ugly", "The “AutoResult”", 'Say "hi"']
IDS = [
    lambda n: str(100 + 7 * n),
    lambda n: f"{n:05}",
    lambda n: f"A{n:X}-{n}",
    lambda n: ["NA", "null", "007", "7", "1e5", "None"][n] if n < 6 else f"id{n}",
    lambda n: f"{AWKWARD[n % len(AWKWARD)]} {n}",
]
SCALES = [
    (1, 2, 3, 4, 5),
    (0.5, 2, 3.5, 4, 5),
    (0, 2, 4, 6, 8, 10),
    (-9.5, -1, 0, 3.25, 10),
    (20, 55, 70, 100),
]
TIMES = [
    lambda time: int(time.replace(tzinfo=UTC).timestamp()),
    lambda time: int(time.replace(tzinfo=UTC).timestamp()) * 1000,
    datetime.isoformat,
    lambda time: time.strftime("%d/%m/%Y %H:%M"),
    lambda time: time.strftime("%m/%d/%Y %I:%M %p"),
]


def written(rng, rows, times):
    separator, has_header = rng.choice(",;\t| "), rng.random() < 0.75
    roles = [
        "user",
        "item",
        "value",
        *["time"] * bool(times),
        *["extra"] * (has_header and rng.random() < 0.5),
    ]
    if has_header:
        rng.shuffle(roles)
    decimal, write_time = rng.choice(".,"), rng.choice(TIMES)
    table = [[rng.choice(HEADINGS[role]) for role in roles]] * has_header
    for n, (user, item, value) in enumerate(rows):
        cells = {"user": user, "item": item, "value": str(value).replace(".", decimal)}
        cells |= {"time": times and write_time(times[n]), "extra": rng.choice(["fine", "so, so", "a\nb"])}
        table.append([cells[role] for role in roles])
    if has_header and separator != " " and rng.random() < 0.3:
        table = [[n - 1 if n else "", *row] for n, row in enumerate(table)]
    padding = [""] * (len(table[0]) - 1) * (separator != " ") * rng.randrange(2)
    titles = [["Export of ratings", *padding], padding] * (has_header and rng.random() < 0.3)
    text = io.StringIO()
    quoting, end = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]), rng.choice(["\n", "\r\n"])
    writer = csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=end)
    writer.writerows([*titles, *table, *[padding] * rng.randrange(3)])
    content = text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    return rng.choice([bytes, bytes, gzip.compress, lambda plain: zipped({"data.txt": plain})])(content)


@pytest.mark.parametrize("seed", range(150))
def test_a_random_table_reads_back(seed):
    rng = random.Random(seed)
    users, items = (map(rng.choice(IDS), range(rng.randint(6, 20))) for _ in range(2))
    rows = made_up(users, items, rng.choice(SCALES), share=rng.uniform(0.3, 0.9), seed=seed)
    rng.shuffle(rows)
    start = datetime(2021, 3, 25)
    times = [start + timedelta(minutes=7919 * n) for n in range(len(rows))] if rng.random() < 0.6 else None
    found = reading(written(rng, rows, times))
    assert (found.ratings.kind, found.rows_in_file, rows_of(found)) == ("ratings", len(rows), rows)
    assert times == (None if found.ratings.times is None else found.ratings.times.tolist())
