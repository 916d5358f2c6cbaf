"""Times, in the ways that programs and people write them."""

from datetime import UTC, datetime

import pytest

from recsys.errors import InputError
from tests.core.reading.examples import notes_of, reading, rows_of

DAYS = [datetime(2024, 1, 5), datetime(2024, 3, 2), datetime(2024, 11, 23)]
MOMENTS = [day.replace(hour=14, minute=30) for day in DAYS]


def dated(texts, heading="date"):
    return f"user\titem\trating\t{heading}\n" + "".join(f"a\tx{n}\t4\t{t}\n" for n, t in enumerate(texts))


@pytest.mark.parametrize(
    "form",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%y", "%m/%d/%y", "%Y%m%d"),
        *("%d %b %Y", "%d-%b-%y", "%B %d, %Y", "%m %d, %Y", "%Y年%m月%d日"),
        *("%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%d %H:%M:%S UTC", "%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M:%S %p"),
        "%a %b %d %H:%M:%S +0000 %Y",
    ],
)
def test_dates(form):
    expected = MOMENTS if "%M" in form else DAYS
    assert reading(dated(time.strftime(form) for time in expected)).ratings.times.tolist() == expected


@pytest.mark.parametrize("unit", [1, 1.0, 10**3, 10**6, 10**9])
def test_epoch_times(unit):
    numbers = [int(time.replace(tzinfo=UTC).timestamp()) * unit for time in MOMENTS]
    assert reading(dated(numbers, "timestamp")).ratings.times.tolist() == MOMENTS


def test_zones_become_utc():
    found = reading(dated(["2024-01-05T16:30:00+02:00", "2024/03/02 4:30:00 PM GMT+2"]))
    assert found.ratings.times.tolist() == MOMENTS[:2]


def test_a_spreadsheets_day_numbers():
    assert reading(dated([45296, 45353, 45619])).ratings.times.tolist() == DAYS


def test_one_late_date_settles_the_order_for_the_column():
    found = reading(dated(["05/01/2024"] * 3000 + ["23/11/2024"]), user=0)
    assert found.ratings.times[0] == DAYS[0]
    assert "day first" not in notes_of(found)


def test_a_doubtful_order_is_said_aloud():
    text = dated(["05/01/2024", "02/03/2024"])
    assert "could be day first or month first" in notes_of(reading(text))
    assert reading(text, day_first=True).ratings.times.tolist() == DAYS[:2]


def test_a_doubtful_order_never_picks_the_rating():
    text = "user,item,rating,date\na,x,1,01/02/2024\na,x,5,02/01/2024\nb,x,3,03/03/2024\n"
    with pytest.raises(InputError, match="Set the date order"):
        reading(text)
    assert [rows_of(reading(text, day_first=first))[0][2] for first in (True, False)] == [1, 5]


def test_a_row_with_an_unreadable_time_is_kept():
    found = reading(dated(["2024-01-05"] * 3 + ["soon"]))
    assert found.ratings.times.tolist() == [DAYS[0]] * 3 + [None]
    assert "1 row with no readable time" in notes_of(found)


def test_a_duration_is_not_a_time():
    assert reading(dated([12, 340, 55], "time")).ratings.times is None


def test_a_spreadsheets_day_and_time_under_a_heading_that_says_time():
    found = reading("user,item,event_time\na,x,45323.25\nb,y,45323.5\n")
    assert str(found.ratings.times[0]) == "2024-02-01T06:00:00.000"
