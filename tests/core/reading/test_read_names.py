"""Zips as data sets are published, and item names."""

import gzip

import pytest

from recsys.data.reading import read_catalog
from recsys.errors import InputError
from tests.core.reading.examples import ROWS, file, lines, made_up, notes_of, reading, rows_of, zipped

EACH = [(n, n, 0) for n in range(1, 41)]
MORE = made_up(share=0.9, seed=1)
RATINGS = reading(lines("{u},{i},{v}")).ratings
MOVIES = lines('{i},"Léon, part {i}",Action|War', EACH, "movieId,title,genres")
FLAGS = "|0|1" + "|0" * 15 + "|1|0"

PUBLISHED = {
    "MovieLens 100K": {
        "ml-100k/README": "SUMMARY & USAGE LICENSE\n",
        "ml-100k/u1.base": lines("{u}\t{i}\t{v}\t{t}", ROWS[:400]),
        "ml-100k/ua.test": lines("{u}\t{i}\t{v}\t{t}", ROWS[400:]),
        "ml-100k/u.data": lines("{u}\t{i}\t{v}\t{t}"),
        "ml-100k/u.genre": "unknown|0\nAction|1\nAdventure|2\n",
        "ml-100k/u.info": "943 users\n1682 items\n",
        "ml-100k/u.item": lines("{i}|Léon, part {i}|01-Jan-1995||http://x/{i}" + FLAGS, EACH).encode(
            "cp1252"
        ),
        "ml-100k/u.user": lines("{u}|24|M|technician|85711", EACH),
    },
    "MovieLens 1M": {
        "ml-1m/movies.dat": lines("{i}::Léon, part {i}::Action|War", EACH).encode("cp1252"),
        "ml-1m/ratings.dat": lines("{u}::{i}::{v}::{t}"),
        "ml-1m/users.dat": lines("{u}::F::1::10::48067", EACH),
    },
    "MovieLens latest": {
        "ml/genome-scores.csv": lines("{u},{i},0.02{v}", MORE, "movieId,tagId,relevance"),
        "ml/genome-tags.csv": lines("{i},tag {i}", EACH, "tagId,tag"),
        "ml/links.csv": lines("{i},011470{i},86{i}", EACH, "movieId,imdbId,tmdbId"),
        "ml/movies.csv": MOVIES,
        "ml/ratings.csv": lines("{u},{i},{v}.0,{t}", header="userId,movieId,rating,timestamp"),
        "ml/tags.csv": lines("{u},{i},funny,{t}", MORE, "userId,movieId,tag,timestamp"),
        "__MACOSX/ml/._ratings.csv": b"\0\5\26\7",
    },
    "HetRec MovieLens": {
        "movie_actors.dat": lines("{i}\ta{u}\tActor {u}\t{v}", MORE, "movieID\tactorID\tactorName\tranking"),
        "movie_genres.dat": lines("{i}\tAction\n{i}\tWar", EACH, "movieID\tgenre"),
        "movies.dat": lines("{i}\tLéon, part {i}\t01147{i}\tEl {i}", EACH, "id\ttitle\timdbID\tspanishTitle"),
        "user_ratedmovies.dat": lines(
            "{u}\t{i}\t{v}\t29\t10", header="userID\tmovieID\trating\tdate_day\tdate_month"
        ),
        "user_taggedmovies.dat": lines("{u}\t{i}\t7\t{t}", MORE, "userID\tmovieID\ttagID\ttimestamp"),
    },
    "HetRec Last.fm": {
        "artists.dat": lines("{i}\tLéon, part {i}\thttp://x/{i}", EACH, "id\tname\turl"),
        "tags.dat": lines("{i}\tmetal {i}", EACH, "tagID\ttagValue"),
        "user_artists.dat": lines("{u}\t{i}\t{v}", header="userID\tartistID\tweight"),
        "user_friends.dat": lines("{u}\t{i}", MORE, "userID\tfriendID"),
        "user_taggedartists.dat": lines("{u}\t{i}\t13\t1\t4", MORE, "userID\tartistID\ttagID\tday\tmonth"),
    },
    "Book-Crossing": {
        "BX-Book-Ratings.csv": lines('"{u}";"{i}";"{v}"', header='"User-ID";"ISBN";"Book-Rating"'),
        "BX-Books.csv": lines(
            '"{i}";"Léon, part {i}";"A \\"B\\"; C"', EACH, '"ISBN";"Book-Title";"Book-Author"'
        ),
        "BX-Users.csv": lines('"{u}";"nyc, usa";NULL', EACH, '"User-ID";"Location";"Age"'),
    },
    "Goodbooks": {
        "book_tags.csv": lines("{u},{i},{v}00", MORE, "goodreads_book_id,tag_id,count"),
        "books.csv": lines(
            '{i},2{i},Ann,Old {i},"Léon, part {i}",4.3',
            EACH,
            "book_id,goodreads_book_id,authors,original_title,title,average_rating",
        ),
        "ratings.csv": lines("{u},{i},{v}", header="user_id,book_id,rating"),
        "samples/ratings.csv": lines("{u},{i},{v}", ROWS[:99], "user_id,book_id,rating"),
        "samples/books.csv": lines('{i},"Léon, part {i}"', EACH[:3], "book_id,title"),
        "to_read.csv": lines("{u},{i}", MORE, "user_id,book_id"),
    },
    "anime": {
        "anime.csv": lines(
            '{i},"Léon, part {i}","Action, War",TV,9.3', EACH, "anime_id,name,genre,type,rating"
        ),
        "rating.csv.gz": gzip.compress(lines("{u},{i},{v}", header="user_id,anime_id,rating").encode()),
    },
}
WITHOUT_GENRES = {"HetRec Last.fm", "Book-Crossing", "Goodbooks"}


@pytest.mark.parametrize("name", PUBLISHED)
def test_a_zip_gives_ratings_and_names(name):
    found = reading(zipped(PUBLISHED[name]))
    catalog = found.ratings.catalog
    assert rows_of(found) == ROWS
    assert list(catalog.names_of(["7"])) == ["Léon, part 7"]
    assert list(catalog.categories_of(["7"])) == ["" if name in WITHOUT_GENRES else "Action|War"]
    assert "30 of 30 items" in notes_of(found)
    assert read_catalog(file(zipped(PUBLISHED[name])), RATINGS).to_frame().equals(catalog.to_frame())


def test_another_file_of_the_zip_can_be_chosen():
    assert rows_of(reading(zipped(PUBLISHED["MovieLens 100K"]), sheet="u1.base")) == ROWS[:400]


def test_broken_ratings_are_reported_and_not_replaced():
    members = PUBLISHED["MovieLens latest"] | {"ml/ratings.csv": "userId,movieId,rating\n"}
    with pytest.raises(InputError, match="no rows"):
        reading(zipped(members))


@pytest.mark.parametrize(
    ("header", "form"),
    [
        ("genres;title;id", "Action, War;Film {i};{i}"),
        (",sku,Product name,Category", "{n},{i}.0,Film {i},Action|War"),
        ("id,title,genres", "{i},Film {i},\"[{{'id': 1, 'name': 'Action'}}, {{'id': 2, 'name': 'War'}}]\""),
        ("movie,title,Action,Comedy,War", "{i},Film {i},1,0,1"),
        ("item_id:token\tmovie_title:token_seq\tclass:token_seq", "{i}\tFilm {i}\tAction War"),
        ("电影ID,电影名称,类型", "{i},Film {i},Action/War"),
        (None, '{{"asin": "{i}", "title": "Film {i}", "categories": [["Action", "War"]]}}'),
        (None, "{i},1995,Film {i},Action|War"),
    ],
)
def test_any_table_with_the_id(header, form):
    catalog = read_catalog(file(lines(form, EACH[4:], header)), RATINGS)
    assert len(catalog) == 26
    assert list(catalog.names_of(["7", "2"])) == ["Film 7", "2"]
    assert list(catalog.categories_of(["7"])) == ["Action|War"]


def test_a_title_cut_by_an_unquoted_comma_is_not_used():
    text = lines("{i},Film {i}", EACH[1:], "id,title") + "1,Good, Bad and Ugly\n"
    assert list(read_catalog(file(text), RATINGS).names_of(["1", "2"])) == ["1", "Film 2"]


def test_names_in_the_ratings_file():
    found = reading(lines("{u},P{u},{i},Film {i},War,{v}", header="user_id,name,movie_id,title,genre,rating"))
    assert found.ratings.catalog.to_frame().iloc[0].tolist() == ["1", "Film 1", "War"]


def test_a_persons_name_is_not_an_items():
    assert not len(reading(lines("{u},P{u},{i},{v}", header="user_id,name,item_id,rating")).ratings.catalog)


def test_other_ids_are_refused_with_an_example():
    with pytest.raises(InputError, match=r"ids like “1”.*“tt1”"):
        read_catalog(file(lines("tt{i},Film {i}", EACH, "id,title")), RATINGS)


def test_the_catalogue_keeps_items_that_nobody_has():
    ratings = reading("user,item\na,1\nb,2\n").ratings
    catalog = read_catalog(
        file("item,title,genre\n3,Heat,Crime\n1,Heat,Drama\n2,Up,Drama\n4,Jaws,Horror\n"), ratings
    )
    assert len(catalog) == 2 and catalog.category_names == ["Drama", "Crime", "Horror"]
    assert catalog.names_of(["1", "3", "4"]).tolist() == ["Heat", "Heat [3]", "Jaws"]
