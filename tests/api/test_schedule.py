from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from coopd.schedule import DAYS, Schedule

MONDAY = datetime(2026, 3, 2, tzinfo=UTC)


def at(day, hour, minute=0):
    return MONDAY + timedelta(days=day, hours=hour, minutes=minute)


def test_a_night_belongs_to_the_day_on_which_it_starts():
    nights = Schedule.parse(["Mon-Fri 18:00-07:00"])
    inside = at(0, 18), at(1, 6, 59), at(4, 23), at(5, 3)
    outside = at(0, 3), at(0, 17, 59), at(1, 7), at(5, 18), at(6, 3)
    assert all(map(nights.contains, inside))
    assert not any(map(nights.contains, outside))


@pytest.mark.parametrize(
    "spelling",
    ["sat-sun", "Saturday \u2013 Sunday", "SAT, SUN", " Sa-Su 0-24 ", "Sat Sun 0.00-24:00"],
)
def test_spellings_of_the_weekend(spelling):
    assert Schedule.parse([spelling]) == Schedule.parse(["Sat-Sun"])


@pytest.mark.parametrize("text", ["", "Mon-", "Mo-Fx", "25-3", "9-9", "9am-5pm", "18:00", "T 1-2"])
def test_what_cannot_be_read_is_refused(text):
    with pytest.raises(ValueError, match=r"write days|two different times"):
        Schedule.parse([text])


def test_it_goes_by_the_wall_clock_when_summer_time_starts_and_ends():
    paris, night = ZoneInfo("Europe/Paris"), Schedule.parse(["22:00-06:00"])
    for noon, hours in (
        (datetime(2026, 3, 28, 12, tzinfo=UTC), 7),
        (datetime(2026, 10, 24, 12, tzinfo=UTC), 9),
    ):
        moments = ((noon + timedelta(hours=n)).astimezone(paris) for n in range(24))
        assert sum(map(night.contains, moments)) == hours


@given(st.integers(0, 6), st.integers(0, 6), st.integers(0, 23), st.integers(1, 23))
def test_each_day_of_a_range_gets_the_windows_length(first, last, start, length):
    window = f"{DAYS[first]}-{DAYS[last]} {start}-{(start + length) % 24}"
    hours = sum(Schedule.parse([window]).contains(at(0, hour)) for hour in range(7 * 24))
    assert hours == ((last - first) % 7 + 1) * length
