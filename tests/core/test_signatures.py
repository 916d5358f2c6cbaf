"""Public functions spell out their keywords, so that editors and help() show them."""

import inspect
from dataclasses import asdict

import pytest

import recsys
from recsys.data import reading
from recsys.recommending.rules import Rules


def defaults_of(function):
    return {name: each.default for name, each in inspect.signature(function).parameters.items()}


def test_no_public_function_hides_its_keywords():
    public = [
        each
        for owner in (recsys, reading, recsys.Recommender)
        for name, each in inspect.getmembers(owner, inspect.isfunction)
        if not name.startswith("_") and name != "storable"  # its keywords are the caller's own field names
    ]
    assert len(public) > 20 and [each for each in public if inspect.getfullargspec(each).varkw] == []


@pytest.mark.parametrize("function", [reading.read, reading.read_ratings])
def test_the_readers_take_every_option(function):
    assert defaults_of(function) == {"source": inspect.Parameter.empty, **vars(reading.Options())}


@pytest.mark.parametrize(
    "function", [recsys.Recommender.recommend, recsys.Recommender.recommend_for, recsys.export_lists]
)
def test_every_list_takes_every_rule(function):
    assert asdict(Rules()).items() <= defaults_of(function).items()


@pytest.mark.parametrize(
    "function", [recsys.Recommender.together, recsys.Recommender.similar, recsys.export_item_lists]
)
def test_lists_for_items_take_every_rule_that_needs_no_user(function):
    assert asdict(Rules()).keys() - defaults_of(function).keys() == {"repeats", "order"}
