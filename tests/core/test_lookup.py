import numpy as np
import pandas as pd
import pytest

import recsys
from recsys.data.lookup import Lookup
from recsys.data.reading.id_lists import read_id_list

SAMPLE = recsys.sample()[0]
FILMS = Lookup(SAMPLE.items, SAMPLE.item_names, SAMPLE.item_counts)


@pytest.mark.parametrize(
    ("typed", "first"),
    [
        ("Les Miserables", "Misérables, Les"),
        ("wall-e", "WALL·E"),
        ("walle", "WALL·E"),
        ("Up", "Up (2009)"),
        ("300", "300 (2007)"),
        ("the matrix", "Matrix, The"),
        ("schindlers list", "Schindler's List"),
        ("story TOY", "Toy Story (1995)"),
        ("alien", "Alien (1979)"),
        ("3114", "Toy Story 2"),
        ("", "Forrest Gump"),
    ],
)
def test_the_title_that_was_meant_comes_first(typed, first):
    assert SAMPLE.catalog.names_of(FILMS.find(typed, 1))[0].startswith(first)


def test_ids_are_found_in_any_script_and_the_exact_one_leads():
    ids = pd.Index(["José", "jose", "Łukasz", "***", "千と千尋", "17", "7"], dtype="str")
    lookup = Lookup(ids, ids, np.arange(7, 0, -1))
    found = {text: lookup.find(text).tolist() for text in ("jose", "LUKASZ", "*", "千尋", "7", "zebra")}
    assert list(found.values()) == [["jose", "José"], ["Łukasz"], ["***"], ["千と千尋"], ["7", "17"], []]


@pytest.mark.parametrize(
    ("text", "found", "unknown"),
    [
        ("1,2\n3,4", "1234", []),
        ("1, 2,\n3; 99", "123", ["99"]),
        ("1 2 3", "123", []),
        ("sku,stock\n1,2\n3,4", "13", []),
        ("1\t2\n3\t4\n", "13", []),
        ("1.0\nx\n2", "12", ["x"]),
        ("a, b\n1", ["1", "a, b"], []),
    ],
)
def test_pasted_ids_all_count_unless_they_are_a_table(text, found, unknown):
    listed = read_id_list(text.encode(), pd.Index([*"1234", "a, b"], dtype="str"), pasted=True)
    assert (listed.found.tolist(), listed.unknown) == (list(found), unknown)


def test_a_file_of_ids_and_quantities_gives_its_first_column():
    assert read_id_list(b"1,2\n3,4", pd.Index([*"1234"], dtype="str")).found.tolist() == ["1", "3"]
