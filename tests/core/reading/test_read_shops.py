"""Shop exports and event logs. Each file in shops-and-logs/ reads as its expected.json says."""

import io
import json
from pathlib import Path

import pytest

import recsys
from recsys.data.reading import UnclearError, read
from recsys.data.reading.reader import best_reading
from tests.core.reading.examples import ROWS, file, lines, made_up, notes_of, reading, rows_of, zipped

FILES = Path(__file__).parent / "shops-and-logs"
EXPECTED = json.loads((FILES / "expected.json").read_text(encoding="utf-8"))


def pairs_of(ratings):
    return sorted(ratings.to_frame()[["user", "item"]].to_numpy().tolist())


@pytest.mark.parametrize("name", [name for name, expected in EXPECTED.items() if "pairs" in expected])
def test_reads_with_no_options(name):
    ratings, expected = recsys.read_ratings(FILES / name), EXPECTED[name]
    first = int(expected.get("any_user_ids", False))
    wanted = [[str(int(user) + 1) if first else user, item] for user, item in expected["pairs"]]
    assert (ratings.kind, pairs_of(ratings)) == (expected["kind"], sorted(wanted))


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("one-readers-library.csv", "“Author” was read as the user.*a list"),
        ("times-as-ratings.csv", "like times"),
    ],
)
def test_is_refused_with_the_cause(name, cause):
    with pytest.raises(UnclearError, match=cause):
        recsys.read_ratings(FILES / name)


def orders(form, header):
    """Each customer's rows as orders of up to three lines: {o} is the order and {k} the line in it."""
    body = [
        form.format(
            u=u,
            i=100 + int(i),
            o=5000 + 100 * int(u) + n // 3 % 50,
            k=n % 3 + 1,
            n=n,
            t=f"2024-03-{1 + n // 3 % 28:02}",
        )
        for n, (u, i, _) in enumerate(ROWS)
    ]
    return "\n".join([header, *body])


@pytest.mark.parametrize(
    ("header", "form", "roles"),
    [
        (
            "Order Number,Order Status,Order Date,Customer Note,Email (Billing),SKU,Item #,Item Name,"
            "Quantity (- Refund)",
            "{o},Completed,{t},,{u},{i},{k},Thing {i},2",
            {"user": "Email (Billing)", "item": "SKU", "order_id": "Order Number", "name": "Item Name"},
        ),
        (
            "order_item_id,order_id,product_id,variation_id,customer_id,date_created,product_qty",
            "{n},{o},{i},0,{u},{t},1",
            {"user": "customer_id", "item": "product_id", "order_id": "order_id", "time": "date_created"},
        ),
        (
            "Name,Email,Created at,Lineitem quantity,Lineitem name,Lineitem sku,Billing Name,Location,Id",
            "#{o},{u},{t},1,Thing {i},{i},Person {u},Shop,",
            {"user": "Email", "item": "Lineitem sku", "order_id": "Name", "name": "Lineitem name"},
        ),
        (
            "household_key,BASKET_ID,DAY,PRODUCT_ID,QUANTITY,SALES_VALUE,STORE_ID,TRANS_TIME,WEEK_NO",
            "{u},{o},{n},{i},1,1.39,364,1631,1",
            {"user": "household_key", "order_id": "BASKET_ID", "value": "QUANTITY", "time": "DAY"},
        ),
        (
            "event_time,event_type,product_id,category_id,category_code,brand,price,user_id,user_session",
            "{t} 00:00:00 UTC,view,{i},20{i},home.c{i},acme,3.5,{u},s-{o}",
            {"event": "event_type", "session": "user_session", "category": "category_code"},
        ),
        (
            "order_id,user_id,order_number,order_dow,product_id,add_to_cart_order,reordered,product_name",
            "{o},{u},{k},3,{i},{k},1,Thing {i}",
            {"user": "user_id", "order_id": "order_id"},
        ),
    ],
    ids=["woocommerce", "woocommerce tables", "shopify", "complete journey", "rees46", "instacart"],
)
def test_shop_layouts_need_no_options(header, form, roles):
    found = reading(orders(form, header))
    assert roles.items() <= found.roles.items() and found.ratings.kind == "interactions"
    assert [row[:2] for row in rows_of(found)] == [(u, str(100 + int(i))) for u, i, _ in ROWS]


def test_order_lines_get_their_customers_and_their_sequence_from_the_table_of_orders():
    files = {
        "order_products__prior.csv": "order_id,product_id,add_to_cart_order\n1,70,1\n2,80,1\n3,70,1\n",
        "orders.csv": "order_id,user_id,order_number,order_dow\n2,a,1,3\n1,a,2,4\n3,b,1,0\n",
        "products.csv": "product_id,product_name,aisle_id\n70,Tea,1\n80,Jam,2\n",
    }
    for source in (file(zipped(files)), {name: file(text) for name, text in files.items()}):
        ratings = recsys.read_ratings(source)
        assert ratings.events[["user", "order_id"]].to_numpy().tolist() == [
            ["a", "2"],
            ["a", "1"],
            ["b", "3"],
        ]
        assert ratings.item_names.tolist() == ["Jam", "Tea"]


def test_a_status_on_an_orders_first_line_is_that_of_all_its_lines_and_can_be_turned_off():
    text = "Name,Email,Financial Status,Lineitem name,Lineitem sku\n"
    text += "#1001,a,refunded,Mug,M\n#1001,a,,Pen,\n#1002,a,paid,Cup,C\n#1002,a,,Ink,\n#1003,b,paid,Mug,M\n"
    found = reading(text)
    assert rows_of(found) == [("a", "C", 1), ("a", "Ink", 1), ("b", "M", 1)]
    assert found.roles["status"] == "Financial Status" and "Did not use" not in notes_of(found)
    assert len(reading(text, status=False).ratings) == 5


def test_returned_loans_count_unless_the_status_is_chosen():
    assert len(recsys.read_ratings(FILES / "library-loans.csv", status="status").events) < 5


def test_guests_are_no_user_but_count_for_trends():
    found = read(FILES / "guests-share-id-zero.csv")
    assert sorted(found.ratings.users) == ["7", "8", "9"] and found.left_out == 4 and found.rows_in_file == 20
    assert "0" in recsys.read_ratings(FILES / "guests-share-id-zero.csv", guest=False).users

    text = "customer,product,order,date\na,old,1,2024-01-08\nb,old,2,2024-01-08\nc,hot,3,2024-01-08\n"
    text += "guest,hot,4,2024-01-08\nguest,hot,4,2024-01-08\n,hot,5,2024-01-01\n,hot,6,2024-02-01\n"
    train, _ = recsys.Split(date="2024-01-09").parts(reading(text).ratings)
    assert recsys.Trending(half_life=7).fit(train).scorer.counts.tolist() == [2, 1 + 1 + 0.5]


def test_event_types_have_weights_and_removals_take_back():
    found = read(FILES / "event-types.csv")
    assert rows_of(found) == [
        ("v1", "p1", pytest.approx(0.3)),
        ("v1", "p2", 1),
        ("v2", "p3", 1),
        ("v3", "p3", 0.5),
        ("v3", "p4", 0.1),
        ("v4", "p2", 0.1),
    ]
    effects = dict(found.event_types[["event", "effect"]].to_numpy())
    assert (effects["refund"], effects["dislike"], found.rows_in_file) == ("takes back", "dislike", 13)
    assert rows_of(read(FILES / "event-types.csv", weights={"view": 0}))[0] == ("v1", "p2", 1)
    assert recsys.read_ratings(found.ratings.events).digest == found.ratings.digest
    with pytest.raises(recsys.InputError, match="No event has the type “veiw”"):
        read(FILES / "event-types.csv", weights={"veiw": 2})


def test_emptying_a_cart_takes_back_only_what_was_put_in():
    events = ["remove_from_cart", "cart", "purchase", *["remove_from_cart"] * 5]
    found = reading("user,item,event\n" + "".join(f"a,x,{event}\n" for event in events) + "b,y,cart\n")
    assert found.ratings.events["value"].tolist() == [0, 0.3, 1, -0.3, 0, 0, 0, 0, 0.3]


@pytest.mark.parametrize(
    ("name", "user", "item"), [("event-types.csv", "v3", "p2"), ("negative-weights.csv", "u1", "c")]
)
@pytest.mark.parametrize("model", [recsys.Popularity(), recsys.ItemCF(), recsys.ALS(factors=2)])
def test_a_disliked_item_is_never_listed_and_never_a_reason(name, user, item, model):
    fitted = model.fit(recsys.read_ratings(FILES / name))
    for repeats in (False, True):
        listed = fitted.recommend([user], reasons=3, repeats=repeats)
        assert len(listed) and item not in {*listed["item"], *listed["because"].explode()}
    assert item in fitted.recommend(repeats=True)["item"].tolist()


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1250", ["Żółta łódź", "Święty gaj", "Młode wilki", "Człowiek z żelaza"]),
        ("cp949", ["기생충", "올드보이", "살인의 추억", "괴물"]),
    ],
)
def test_more_encodings_are_detected_and_any_can_be_named(encoding, words):
    rows = made_up(range(1, 9), words)
    text = lines("{u},{i},{v}", rows, "user,item,rating")
    assert rows_of(reading(text.encode(encoding))) == rows
    assert rows_of(reading(text.encode("utf-16-le"), encoding="utf-16-le")) == rows
    with pytest.raises(recsys.InputError, match="can't be read as utf-8"):
        reading(text.encode(encoding), encoding="utf-8")
    assert "Read the text" not in notes_of(reading("user,item\na,b\nc,d\n"))


def test_lists_of_related_items_are_not_names():
    ratings = reading("user,item\na,B01\nb,B02\nc,B03\n").ratings
    table = "asin,also_bought,brand\nB01,B02|B09,Acme\nB02,B01|B03|B07,Bolt\nB03,B01,Crow\n"
    assert recsys.read_catalog(file(table), ratings).names.tolist() == ["Acme", "Bolt", "Crow"]


def test_a_stored_file_loses_no_user_to_a_doubt():
    rows = [f"busy,{item},4" for item in range(200)] + [f"u{user},{user % 7},3" for user in range(40)]
    file = io.BytesIO("\n".join(["user,item,rating", *rows]).encode())
    with pytest.raises(recsys.UnclearError, match="busy"):
        read(file)
    found = best_reading(file)
    assert found.kept == 240 and "“busy” has far more rows" in found.ratings.notes[-1].text
