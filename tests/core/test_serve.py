import threading

import pytest

import recsys
from recsys.service.http.api import serve
from tests.data import write_planted
from tests.serving import ask, serving


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    ratings_file, names = write_planted(tmp_path_factory.mktemp("data"))
    ratings = recsys.read_ratings(ratings_file)
    return recsys.ALS(factors=4).fit(ratings.with_catalog(recsys.read_catalog(names, ratings)))


@pytest.fixture(scope="module")
def port(fitted, tmp_path_factory):
    fitted.save(path := tmp_path_factory.mktemp("model") / "model.recsys")
    with serving(path) as port:
        yield port


def items_of(reply):
    assert reply[0] == 200, reply
    return [entry["item"] for entry in reply[1]["items"]]


def test_a_users_list_is_that_of_python_under_the_same_rules(port, fitted):
    rules = {"categories": ["Drama", "Horror"], "block": ["1", "4"], "niche": 0.5}
    expected = fitted.recommend(["43"], 7, reasons=3, **rules)
    reply = ask(port, "/recommend?user=43&n=7&categories=Drama&categories=Horror&block=1&block=4&niche=0.5")[
        1
    ]
    names = fitted.ratings.catalog.names_of(expected["item"])
    assert reply["items"] == expected.assign(name=names).drop(columns=["user", "rank"]).to_dict("records")
    assert not (reply["trending"] or reply["unknown_user"]) and any(
        entry["because"] for entry in reply["items"]
    )


def test_visitors_and_items_get_pythons_lists(port, fitted):
    for path, body, expected in [
        ("/recommend", {"items": [2, "5"]}, fitted.recommend_for(["2", "5"])),
        (
            "/recommend",
            {"items": {"2": 5, "0": 1}, "user": 1},
            fitted.recommend_for({"2": 5, "0": 1}, user="1"),
        ),
        ("/together?item=2", None, fitted.together("2")),
        ("/together?item=2&item=3&n=4", None, fitted.together(["2", "3"], 4, basket=True)),
        ("/similar?item=2&block=5", None, fitted.similar("2", block=["5"])),
    ]:
        assert items_of(ask(port, path, body)) == expected["item"].tolist()


@pytest.mark.parametrize(
    ("path", "body", "happened"),
    [
        ("/recommend?user=stranger", None, (True, True, [])),
        ("/recommend", {}, (True, False, [])),
        ("/recommend", {"items": ["gone"], "user": "stranger"}, (True, True, ["gone"])),
        ("/recommend", {"items": ["gone", "2"], "user": "stranger"}, (False, True, ["gone"])),
        ("/recommend", {"items": ["gone"], "user": "1"}, (False, False, ["gone"])),
        ("/together?item=gone", None, (True, False, ["gone"])),
        ("/similar?item=gone&item=2", None, (False, False, ["gone"])),
        ("/similar?item=gone&item=lost", None, (True, False, ["gone", "lost"])),
    ],
)
def test_a_list_never_goes_empty_and_the_reply_says_why(port, path, body, happened):
    reply = ask(port, path, body)[1]
    assert (
        len(reply["items"]) == 10
        and (reply["trending"], reply["unknown_user"], reply["unknown_items"]) == happened
    )


@pytest.mark.parametrize(
    ("path", "body", "name"),
    [
        *(
            (f"/recommend?user=1&{pair}", None, pair.partition("=")[0])
            for pair in ("n=0", "n=101", "niche=nan", "blok=1", "categories=Jazz", "order=rating")
        ),
        ("/recommend", None, "user"),
        ("/together", None, "item"),
        ("/recommend", {"items": {"1": 77}}, "items"),
        ("/recommend", {"items": ["1"] * 501}, "items"),
        ("/recommend", b'{"niche": NaN}', "niche"),
    ],
)
def test_a_bad_parameter_is_named(port, path, body, name):
    status, reply = ask(port, path, body)
    assert status == 422 and name in reply["detail"][0]["loc"]


def test_other_host_names_and_large_bodies_are_refused(port):
    assert [
        ask(port, "/health", headers={"Host": host})[0] for host in ("localhost:1", "[::1]:1", "other.test")
    ] == [200, 200, 400]
    assert ask(port, "/recommend", b"", {"Content-Length": "1000001"})[0] == 413


def test_a_key_is_needed_beyond_loopback_and_then_for_every_list(fitted, tmp_path):
    with pytest.raises(recsys.InputError, match="needs an API key"):
        serve(tmp_path / "missing.recsys", "shop.test", 0, None)
    fitted.save(path := tmp_path / "model.recsys")
    with serving(path, key := "k" * 16) as port:
        given = [
            {},
            {"X-API-Key": "wrong é"},
            {"X-API-Key": key, "Host": "shop.test"},
            {"Authorization": f"Bearer {key}"},
        ]
        assert [ask(port, "/recommend?user=1", headers=headers)[0] for headers in given] == [
            401,
            401,
            200,
            200,
        ]
        assert ask(port, "/health")[0] == 200


def test_a_new_file_is_swapped_in_and_a_damaged_one_is_not_with_no_failed_request(fitted, tmp_path):
    fitted.save(path := tmp_path / "model.recsys")
    newer, done, statuses = recsys.Popularity().fit(fitted.ratings), threading.Event(), set()
    with serving(path) as port:

        def keep_asking():
            while not done.is_set():
                statuses.add("unanswered")
                statuses.add(ask(port, "/recommend?user=1")[0])
                statuses.remove("unanswered")

        def wait_for(is_so):
            while not is_so(ask(port, "/health")[1]):
                assert asker.is_alive() and not done.wait(0.05)

        (asker := threading.Thread(target=keep_asking)).start()
        path.write_bytes(path.read_bytes()[:2000])
        wait_for(lambda health: health["problem"])
        assert items_of(ask(port, "/recommend?user=1")) == fitted.recommend(["1"])["item"].tolist()
        newer.save(path)
        wait_for(lambda health: health["model"] == "Popularity" and not health["problem"])
        assert items_of(ask(port, "/recommend?user=1")) == newer.recommend(["1"])["item"].tolist()
        done.set()
        asker.join()
    assert statuses == {200}
