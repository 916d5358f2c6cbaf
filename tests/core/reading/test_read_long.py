"""Long tables in text, as people and data sets have them."""

import pytest

from recsys.data.reading.formats import delimited
from recsys.errors import InputError
from tests.core.reading.examples import NAMED, ROWS, lines, made_up, notes_of, reading, rows_of

PLAIN = lines("{u},{i},{v}", header="user,item,rating")
HALVES = made_up(values=(0.5, 1.5, 3, 3.5, 4, 5))
ASINS = made_up([f"A{n}XK29QZ7" for n in range(30)], [f"B00{n:07}" for n in range(20)])
COUNTS = made_up(values=(1, 1, 1, 2, 3, 7, 45, 1200))


@pytest.mark.parametrize(
    ("header", "form"),
    [
        ("UserID|MovieID|Rating", "{u}|{i}|{v}"),
        ('"User-ID";"ISBN";"Book-Rating"', '"{u}";"{i}";"{v}"'),
        ("rating,movie_id,user_id", "{v},{i},{u}"),
        ("id,user_id,book_id,stars,price", "{n},{u},{i},{v},9.99"),
        ("review_id,user_id,business_id,stars,useful,funny,date", "r{n},{u},{i},{v},0,1,2018-07-07 22:09:11"),
        ("Id,ProductId,UserId,ProfileName,HelpfulnessNumerator,Score,Time", "{n},{i},{u},P{u},1,{v},{t}"),
        ("user_id,item_id,avg_rating,rating_count,rating", "{u},{i},3.7,120,{v}"),
        ("userId,movieId,title,year,rating", "{u},{i},Film {i},1995,{v}"),
        ("Unnamed: 0,uid,iid,r", "{n},{u},{i},{v}"),
        ("用户ID，电影ID，评分", "{u}，{i}，{v}"),
        ("评分,商品编号,用户编号,时间戳", "{v},{i},{u},{t}"),
        ("Bewertung;Artikelnummer;Kundennummer", "{v};{i};{u}"),
        ("a,b,c", "{u},{i},{v}"),
        ("0,1,2", "{u},{i},{v}"),
        (",0,1,2", "{n},{u},{i},{v}"),
        ("member,wine,my opinion", "{u},{i},{v}"),
        ("user,item,rating,", "{u},{i},{v}"),
        ("user,item,rating", "{u},{i},{v},"),
        ("user, item, rating", "{u}, {i}, {v}"),
        ('"user" "item" "rating"', '"{n}" {u} {i} {v}'),
        ("user id   item id   rating", "{u:>7}   {i:>7}   {v:>6}"),
        ("sep=;\nuser;item;rating", "{u};{i};{v}"),
        ("# Exported ratings, all of them\n# user item rating", "{u} {i} {v}"),
        ("Report,Q1\nExported:,2024-01-31\n\nuser,item,rating", "{u},{i},{v}"),
        ("user,item,rating,comment", '{u},{i},{v},"Good, but\n""long"""'),
        ("user,item,comment,rating", '{u},{i},12" single,{v}'),
        ("user,item,rating", "{u},{i},{v} stars"),
        ("user,item,rating", "{u}.0,{i}.0,{v}.0"),
        (None, "{u},{i},{v}"),
        (None, "{u},{i},{v},{t}000"),
        (None, "{u},{i},{v},2005-09-06"),
        (None, "{u},{i},{t},{v}"),
        (None, "{t},{u},{i},{v}"),
        (None, "{n},{u},{i},{v}"),
        (None, "{u} {i} {v}\n"),
        (None, "{v},{u},{i}"),
        (None, "{u},{v},{i}"),
        ("%%MatrixMarket matrix coordinate real general\n%", "{u} {i} {v}"),
        ("user,item,Rating out of 5,seq", "{u},{i},{v},{n}"),
        ("username,anime_id,my_start_date,my_score,my_status", "{u},{i},0000-00-00,{v},2"),
        (",app_id,review_id,author.steamid,score,playtime", "{n},{i},8{n},{u},{v},1{v}09.0"),
    ],
)
def test_columns_are_found(header, form):
    found = reading(lines(form, header=header))
    assert rows_of(found) == ROWS
    assert (found.ratings.kind, found.layout, found.rows_in_file) == ("ratings", "long", len(ROWS))


@pytest.mark.parametrize(
    ("header", "form"),
    [
        (None, "{u},{i},{v}"),
        ("Name,Title,Score", "{u},{i},{v}"),
        ("Name,Movie,Rating", "{u},{i},{v}"),
        ("Title,Name,Rating", "{i},{u},{v}"),
        ("Friend,Dish,Verdict", "{u},{i},{v}"),
        ("姓名,电影,评分", "{u},{i},{v}"),
        ("user      item          rating", "{u:10}{i:14}{v}"),
        (None, '{u} "{i}" {v}'),
        (None, "{u},{v},{i}"),
    ],
)
def test_names_serve_as_ids(header, form):
    assert rows_of(reading(lines(form, NAMED, header))) == NAMED


@pytest.mark.parametrize("separator", [";", "\t", " ", "|"])
@pytest.mark.parametrize("header", [True, False])
def test_decimal_commas(separator, header):
    text = lines("{u} {i} {v:.1f}", HALVES, "user item rating" if header else None)
    assert rows_of(reading(text.replace(" ", separator).replace(".", ","))) == HALVES


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends(encoding, end):
    text = lines("{u};{i};{v}", NAMED, "user;item;rating").replace("\n", end)
    found = reading(text.encode(encoding))
    assert rows_of(found) == NAMED
    assert ("Read the text as" in notes_of(found)) == (encoding == "cp1252")


@pytest.mark.parametrize(
    "items",
    [
        ["🍕", "🍣", "🌮", "🍔"],
        ["★彡", "†‡§¶", "¯\\_(ツ)_/¯", "½±×÷"],
        ["Брат", "千と千尋", "기생충", "وجدة", "Ελλάδα"],
        ["charset=cp1252", "Léon", "Amélie"],
    ],
)
def test_any_script_in_utf8(items):
    rows = made_up(range(1, 9), items)
    assert rows_of(reading(lines("{u},{i},{v}", rows, "user,item,rating"))) == rows


@pytest.mark.parametrize("form", ["{u},{i},{v}.0,{t}", "{i},{u},{v}.0,{t}"])
def test_amazon_has_the_product_first_or_second(form):
    assert rows_of(reading(lines(form, ASINS))) == ASINS


@pytest.mark.parametrize(
    ("header", "form"),
    [("userID\tartistID\tweight", "{u}\t{i}\t{v}"), (None, "{u}\t{i}\t{v}"), ("u,i,value", "{u},{i},{v}")],
)
def test_counts_are_interactions(header, form):
    found = reading(lines(form, COUNTS, header))
    assert (found.ratings.kind, rows_of(found)) == ("interactions", COUNTS)


@pytest.mark.parametrize(
    ("header", "form"),
    [
        (None, "{u},{i}"),
        (None, "{u}\t{i}\t{t}"),
        (None, "{u},{i},25{i},pv,{t}"),
        ("订单号,会员卡号,商品名称,销售数量,下单时间", "{n},{u},{i},1,2024/1/5 10:00"),
        ("timestamp,visitorid,event,itemid,transactionid", "{t}123,{u},view,{i},"),
        ("t_dat,customer_id,article_id,price,sales_channel_id", "2018-09-20,{u},{i},0.0508,2"),
        ("Member_number,Date,itemDescription", "{u},21-07-2015,{i}"),
        ("user_id,item_id,age", "{u},{i},3{v}"),
        ("order_id,product_id,add_to_cart_order,reordered", "{u},{i},{v},1"),
        ("order_id,user_pseudo_id,product_id,add_to_cart_order", "{n},{u},{i},{v}"),
    ],
)
def test_rows_without_a_value_are_one_interaction_each(header, form):
    found = reading(lines(form, header=header))
    assert (found.ratings.kind, rows_of(found)) == ("interactions", [(u, i, 1) for u, i, _ in ROWS])


def test_steam_adds_the_purchase_to_the_hours():
    games = ["Dota 2", "Portal", "Warhammer 40,000", "Spore"]
    rows = made_up(range(151603712, 151603742), games, values=(0.5, 2, 14.5, 273))
    found = reading(lines('{u},"{i}",purchase,1.0,0\n{u},"{i}",play,{v},0', rows))
    assert (found.ratings.kind, rows_of(found)) == ("interactions", [(u, i, v + 1) for u, i, v in rows])


@pytest.mark.parametrize(
    ("values", "marker"),
    [
        ((0,) * 12 + (5, 7, 8, 8, 9, 10), 0),
        ((-1, -1, 1, 6, 7, 8, 9, 10), -1),
        ((99, -9.5, -2.25, 0, 4, 9.8), 99),
        ((0, 1, 2, 3, 4, 5), None),
        ((-2, -1, 0, 0, 0, 1, 2), None),
        ((-1, 0, 1), None),
        ((-1, 1), None),
        ((0, 0, 0, 1), None),
        ((35, 60, 75, 80, 99, 100), None),
    ],
)
def test_a_marker_is_seen_but_not_rated(values, marker):
    rows = made_up(values=values)
    text = lines("{u},{i},{v}", rows, "user_id,anime_id,rating")
    found = reading(text)
    assert (found.ratings.kind, found.missing) == ("ratings", marker)
    assert rows_of(found) == [(u, i, None if v == marker else v) for u, i, v in rows]
    assert rows_of(reading(text, missing=False)) == rows


def test_orders_add_up_and_every_row_is_counted():
    found = reading(
        "Order No,Customer,SKU,Product name,Qty,Unit price\n"
        "1,Ana,A1,Mug,2,3.50\n2,Ana,A1,Mug,3,3.50\n3,Ana,B2,Pen,4,1.00\n4,Ana,B2,Pen,-4,1.00\n"
        "5,Bo,B2,Pen,6,1.00\n6,Bo,B2,Pen,-1,1.00\n7,,A1,Mug,1,3.50\n,,,,,\n8,Bo,C3,Mug,99,2.00\n"
    )
    assert rows_of(found) == [("Ana", "A1", 5), ("Bo", "B2", 5), ("Bo", "C3", 99)]
    assert (found.rows_in_file, found.kept, found.merged, found.left_out) == (8, 3, 2, 3)
    assert (
        "1 row without a user, except from trends and what is bought together (line 8: 7, , A1"
        in notes_of(found)
    )
    assert list(found.ratings.catalog.names_of(["A1", "B2", "C3"])) == ["Mug [A1]", "Pen", "Mug [C3]"]


def test_a_return_in_words_cancels_its_purchase():
    found = reading("user,item,event\na,x,purchase\na,y,purchase\nb,x,purchase\na,x,return\n")
    assert rows_of(found) == [("a", "y", 1), ("b", "x", 1)]


def test_a_cancelled_order_does_not_count():
    found = reading("customer,sku,qty,Order status\na,x,2,Shipped\na,x,5,Cancelled\nb,x,1,Refunded\n")
    assert (rows_of(found), found.left_out) == ([("a", "x", 2)], 2)


def test_unused_columns_are_named():
    assert "Did not use “mood”" in notes_of(reading(lines("{u},{i},glad", header="user,item,mood")))


def test_the_last_rating_wins_without_times_and_a_gap_never_does():
    found = reading("user,item,rating\na,x,1\nb,x,2\na,x,5\na,x,\n")
    assert (rows_of(found), found.merged) == ([("a", "x", 5), ("b", "x", 2)], 2)


def test_slips_are_left_out_with_their_lines():
    found = reading(PLAIN + "user,item,rating\n90,1,oops\n91,1,4,5\n92,1,55\n93\n")
    last = len(ROWS) + 1
    assert rows_of(found) == ROWS
    assert sorted(n.lines[0] - last for n in found.ratings.notes if n.action == "left out") == [1, 2, 3, 4, 5]


def test_a_file_parsed_in_pieces_reads_the_same(monkeypatch):
    text = '"Ratings\nof ours"\n\n' + PLAIN + "91,1,4,5\n93\n" + lines("{u},x{i},{v}") + "92,1,4,5"
    whole = reading(text)
    monkeypatch.setattr(delimited, "_PIECE_BYTES", 700)
    assert (rows_of(found := reading(text)), notes_of(found)) == (rows_of(whole), notes_of(whole))


def test_a_first_row_without_a_user_is_not_the_header_of_a_matrix():
    found = reading(",102,3,978300000\n" + lines("{u},{i},{v},{t}"))
    assert (rows_of(found), found.left_out) == (ROWS, 1)


def test_dashes_are_no_id_and_full_width_digits_are_digits():
    assert rows_of(reading("user,item,rating\n-,-,\n１２,x,4\n12,y,2\n")) == [("12", "x", 4), ("12", "y", 2)]


def test_line_numbers_count_the_breaks_inside_cells():
    found = reading('user,item,rating,text\na,x,1,"one\ntwo"\nb,x,2,fine\n,y,3,fine\n')
    assert [note.lines for note in found.ratings.notes if note.action == "left out"] == [(5,)]


def test_a_cell_of_two_lines_is_not_taken_for_two_rows():
    found = reading('user,sku,note,qty,price\na,x,"Mug\nblue, big",2,3\nb,x,Pen,1,3\n')
    assert rows_of(found) == [("a", "x", 2), ("b", "x", 1)]


def test_stray_quotes_swallow_no_rows():
    found = reading('user\titem\trating\na\t"Weird Al\t4\nb\tHeat\t2\nc\tMix 12"\t5\nd\t"Hi" Ho\t3\n')
    assert list(found.ratings.items) == ['"Weird Al', "Heat", 'Mix 12"', '"Hi" Ho']


def test_minimums_hold_for_users_and_items_at_once():
    text = "user,item\na,x\na,y\nb,x\nb,y\nc,y\nc,z\nd,x\n"
    found = reading(text, min_user_ratings=2, min_item_ratings=2)
    assert (list(found.ratings.users), found.left_out) == (["a", "b"], 3)


def test_options_override_the_guesses():
    assert rows_of(reading(PLAIN, swap=True)) == [(i, u, v) for u, i, v in ROWS]
    assert rows_of(reading(PLAIN, user=1, item="USER")) == [(i, u, v) for u, i, v in ROWS]
    assert rows_of(reading(PLAIN, value=False)) == [(u, i, 1) for u, i, _ in ROWS]
    assert reading(PLAIN, kind="interactions").ratings.kind == "interactions"
    assert rows_of(reading(PLAIN, missing=3)) == [(u, i, None if v == 3 else v) for u, i, v in ROWS]


@pytest.mark.parametrize(("decimal", "value"), [(",", 1200), (".", 1.2)])
def test_a_doubtful_thousands_mark_needs_an_option(decimal, value):
    text = "user;item;quantity\na;x;1.200\na;y;35\nb;x;7\n"
    with pytest.raises(InputError, match=r"1\.200.*decimal mark"):
        reading(text)
    assert rows_of(reading(text, decimal=decimal))[0] == ("a", "x", value)


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (PLAIN, {"user": "nobody"}, "no column 'nobody'.*“user”"),
        (PLAIN, {"user": 0, "item": 0}, "two roles"),
        (PLAIN, {"kind": "stars"}, "kind can't be"),
        (PLAIN, {"min_user_ratings": 500}, "No ratings are left.*minimum"),
        (lines("{u},{i},good", header="user,item,rating"), {}, "not a number.*line 2"),
        (lines("{u},{i},{v},5", header="user,item,rating"), {}, "more cells"),
        (lines("{u},9.78014E+12,{v}", header="user,isbn,rating"), {}, "spreadsheet has rounded"),
        (lines("{u},{v}", header="user,rating"), {}, "which column is the item"),
        (lines("{u},{v},2024-01-31", header="movieId,rating,date"), {}, "which column is the user"),
        (lines("{n},Film {n},Drama", header="movieId,title,genres"), {}, "which column is the user"),
        (lines("{n}::Film {n} (1995)::Drama|War"), {}, "a list and not a log"),
        ("<!DOCTYPE html><html></html>", {}, "web page"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 9, {}, "not text"),
    ],
    ids=lambda given: given if isinstance(given, str) and len(given) < 40 else "",
)
def test_refusals_name_the_cause(text, options, cause):
    with pytest.raises(InputError, match=cause):
        reading(text, **options)


@pytest.mark.parametrize(
    ("heading", "role"),
    [
        *((heading, "order_id") for heading in ("InvoiceNo", "order_id", "Order No", "basket_id", "Order")),
        *((heading, "event") for heading in ("event_type", "action", "type")),
        *((heading, None) for heading in ("sort_order", "add_to_cart_order", "Order total")),
    ],
)
def test_orders_and_event_types_are_roles(heading, role):
    text = lines("{u},{i},{v},x{n}", header=f"user,item,quantity,{heading}")
    found = reading(text)
    assert list(found.roles)[3:] == list(found.ratings.events)[3:] == [role] * bool(role)
    assert len(reading(text, order_id=False, event=False).roles) == 3


def test_returns_stay_among_the_events_also_with_minimums():
    text = "user,item,event\na,x,buy\na,y,buy\nb,x,buy\nb,y,buy\nb,z,buy\nc,z,buy\n"
    text += "a,z,buy\na,z,return\nd,w,buy\n"
    found = reading(text, min_item_ratings=2)
    assert found.ratings.events["value"].tolist() == [1] * 7 + [-1]
    assert (found.kept, found.merged, found.left_out) == (6, 0, 3)
