"""Wide tables: a row for each user or item."""

import pytest

from tests.core.reading.examples import FILMS, NAMED, PEOPLE, ROWS, grid, joined, made_up, reading, rows_of


def labelled(rows, corner, gap=""):
    users, items, cells = grid(rows, gap)
    return [[corner, *items], *([user, *row] for user, row in zip(users, cells, strict=True))]


def numbered(cells, gap):
    return [(str(u), str(i), v) for u, row in enumerate(cells) for i, v in enumerate(row) if v != gap]


def assert_reads(content, rows, **options):
    found = reading(content, **options)
    assert (found.layout, sorted(rows_of(found))) == ("matrix", sorted(rows))
    return found


@pytest.mark.parametrize("corner", ["user", "Name", "userId", "user\\item"])
@pytest.mark.parametrize("gap", ["", 0, "NA", "?", -1])
@pytest.mark.parametrize("rows", [NAMED, ROWS], ids=["names", "numbers"])
def test_labelled(rows, corner, gap):
    assert assert_reads(joined(labelled(rows, corner, gap)), rows).ratings.kind == "ratings"


@pytest.mark.parametrize("films", [FILMS[:2], FILMS[:3], ["Her", "The Game", "1917", "Time", "The Player"]])
def test_few_or_awkward_items(films):
    rows = made_up(PEOPLE, films)
    assert_reads(joined(labelled(rows, "Name")), rows)


@pytest.mark.parametrize(("corner", "options"), [("Movie", {}), ("title", {}), ("", {"swap": True})])
def test_items_in_rows(corner, options):
    assert_reads(joined(labelled([(i, u, v) for u, i, v in NAMED], corner)), NAMED, **options)


@pytest.mark.parametrize(("gap", "separator"), [(0, " "), (0, "\t"), ("", ","), ("nan", " ")])
@pytest.mark.parametrize("items", [4, 30])
def test_bare(gap, separator, items):
    cells = grid(made_up(items=range(items), share=0.7), gap)[2]
    assert_reads(joined(cells, separator), numbered(cells, gap))


def test_as_numpy_saves_it():
    cells = grid(ROWS, 0)[2]
    assert_reads(joined([[f"{cell:.18e}" for cell in row] for row in cells], " "), numbered(cells, 0))


def test_item_names_above_rows_without_labels():
    _, items, cells = grid(NAMED)
    assert_reads(joined([items, *cells]), [(u, items[int(i)], v) for u, i, v in numbered(cells, "")])


@pytest.mark.parametrize("jokes", [8, 100])
def test_jester_leads_with_a_count(jokes):
    cells = grid(made_up(items=range(jokes), values=(-9.66, -7.82, -0.29, 0, 4.17, 8.79)), 99)[2]
    counted = [[len(row) - row.count(99), *row] for row in cells]
    assert assert_reads(joined(counted), numbered(cells, 99)).missing == 99


def test_headings_can_show_that_users_are_in_columns():
    rows = made_up([f"User {n}" for n in range(4)], FILMS)
    assert_reads(joined(labelled([(i, u, v) for u, i, v in rows], "")), rows)


def test_zero_is_a_rating_where_gaps_are_empty():
    rows = made_up(PEOPLE, FILMS, values=(0, 1, 2, 3, 4, 5))
    assert_reads(joined(labelled(rows, "Name")), rows)


def test_ones_and_zeros_are_interactions():
    rows = made_up(PEOPLE, FILMS, values=(1,))
    assert assert_reads(joined(labelled(rows, "customer", 0)), rows).ratings.kind == "interactions"


@pytest.mark.parametrize("who", ["Name", "What is your name?", "Your name", "1、您的姓名"])
@pytest.mark.parametrize("gap", ["", "Haven't seen it"])
def test_survey_sheet(who, gap):
    users, items, cells = grid(NAMED, gap)
    header = ["Timestamp", who, "Age", *(f"Rate these films [{item}]" for item in items), "Any comments?"]
    answers = [
        [f"3/{14 + n}/2024 10:15:00", user, 20 + n, *row, "Fun" * (n % 2)]
        for n, (user, row) in enumerate(zip(users, cells, strict=True))
    ]
    assert str(assert_reads(joined([header, *answers]), NAMED).ratings.times[0]).startswith("2024-03-14")


def test_a_later_answer_replaces_an_earlier_one():
    text = "Time,Name,Heat,Up,Big\n2024-01-02,Ana,5,,1\n2024-01-01,Ana,2,3,\n2024-01-01,Bo,4,4,2\n"
    rows = [("Ana", "Heat", 5), ("Ana", "Up", 3), ("Ana", "Big", 1)]
    assert_reads(text, [*rows, ("Bo", "Heat", 4), ("Bo", "Up", 4), ("Bo", "Big", 2)])


def test_totals_are_not_ratings():
    header, *body = labelled(NAMED, "Name")
    table = [[*header, "Average"], *([*row, 3.25] for row in body), ["Total", *[27] * len(FILMS), ""]]
    assert assert_reads(joined([["Film club"], [], *table]), NAMED).left_out == len(FILMS)


def test_the_layout_can_be_chosen():
    text = "1 2 3\n4 5 1\n"
    assert rows_of(reading(text, layout="long")) == [("1", "2", 3), ("4", "5", 1)]
    assert_reads(text, numbered([[1, 2, 3], [4, 5, 1]], None), layout="matrix")
