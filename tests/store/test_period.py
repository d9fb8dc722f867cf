from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from coopd.cli.terminal.period import moment, period
from coopd.errors import CoopdError

NOW = datetime.fromisoformat("2026-03-30 10:00+02:00")


@pytest.fixture(autouse=True)
def paris(time_zone):
    time_zone("Europe/Paris")


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("now", "2026-03-30 10:00+02:00"),
        ("2h", "2026-03-30 08:00+02:00"),
        ("90 minutes ago", "2026-03-30 08:30+02:00"),
        ("2d", "2026-03-28 09:00+01:00"),
        ("today", "2026-03-30 00:00+02:00"),
        ("Yesterday", "2026-03-29 00:00+01:00"),
        ("yesterday 14:30", "2026-03-29 14:30+02:00"),
        ("9:05", "2026-03-30 09:05+02:00"),
        ("2026-01-02", "2026-01-02 00:00+01:00"),
        ("2026-01-02 03:04", "2026-01-02 03:04+01:00"),
        ("2026-10-25T02:30:00Z", "2026-10-25 02:30+00:00"),
    ],
)
def test_spellings(text, meant):
    assert moment(text, NOW) == datetime.fromisoformat(meant).timestamp()


@pytest.mark.parametrize(
    "text", ["01/02/2026", "1.2.26", "2", "20260102", "1M", "3mo", "monday", "", "25:00", "999999w"]
)
def test_an_unclear_time_is_refused_with_examples(text):
    with pytest.raises(CoopdError, match="2h, 7d, today"):
        moment(text, NOW)


@pytest.mark.parametrize("text", ["2026-10-25 02:30", "2026-03-29 02:30"])
def test_a_time_that_the_clocks_repeat_or_skip_is_refused(text):
    with pytest.raises(CoopdError, match=r"clocks changed.*\+0[12]:00 or .*\+0[12]:00"):
        moment(text, NOW)


def test_an_empty_period_is_refused():
    with pytest.raises(CoopdError, match="the day's start"):
        period("2026-03-01", "2026-03-01")


@given(st.text("0123456789-:+ Tdhw.", max_size=24) | st.datetimes().map(str))
def test_any_text_gives_a_moment_or_a_message(text):
    try:
        outcome = moment(text, NOW)
    except CoopdError as error:
        outcome = str(error)
    assert isinstance(outcome, float | str)
