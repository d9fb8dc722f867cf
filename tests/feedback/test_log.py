"""A gate's log gives the same attempts however it was exported."""

from zoneinfo import ZoneInfo

import pytest

from coopd.errors import CoopdError
from coopd.feedback.log import read_log

PARIS = ZoneInfo("Europe/Paris")
WANTED = [(1773489605.0, "gate", True), (1773493210.0, "gate", False)]
"""14 March 2026, at 13:00:05 and 14:00:10 in Paris."""
CLEAN = "time,source,accepted\n2026-03-14T13:00:05,gate,true\n2026-03-14T14:00:10,gate,false\n"


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", day_first=None):
        (tmp_path / "log").write_bytes(text.encode(encoding))
        attempts, unreadable = read_log(tmp_path / "log", PARIS, day_first)
        return [(a.moment, a.source, a.accepted) for a in attempts], unreadable

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends(read, encoding, end):
    named = CLEAN.replace("\n", ",Zoë\n")
    assert read(named.replace("\n", end), encoding) == (WANTED, [])


@pytest.mark.parametrize(
    "text",
    [
        "Time;Door;Result\n14.03.2026 13:00:05;gate;Granted\n14.03.2026 14:00:10;gate;DENIED\n;;\n",
        "sep=;\nTIMESTAMP; Source; Accepted\n1773489605; gate; 1\n1773493210000; gate; 0",
        "Gate report\n\nDate\tTime\tReader\tStatus\n3/14/2026\t1:00:05 PM\tgate\tAccess granted\n"
        "3/14/2026\t2:00:10 PM\tgate\tNo match\n",
        '"Name","Time (UTC)","Camera","Accepted"\n"Doe, J","2026-03-14 12:00:05Z","gate","Yes"\n'
        '"","14 Mar 2026 13:00:10 UTC","gate","No"\n',
        '{"time": 1773489605, "source": "gate", "accepted": true, "id": 7}\n\n'
        '{"Time": "2026-03-14T14:00:10+01:00", "Source": "gate", "Accepted": "no"}',
    ],
    ids=["German Excel", "Unix times", "a titled report", "quoted", "JSON Lines"],
)
def test_spellings(read, text):
    assert read(text) == (WANTED, [])


def test_a_date_that_could_be_two_is_refused_until_settled(read):
    text = "time,accepted\n03/04/2026 12:00:00,1\n"
    with pytest.raises(CoopdError, match="--day-first"):
        read(text)
    april, march = (read(text, day_first=choice)[0][0][0] for choice in (True, False))
    assert round((april - march) / 86400) == 30
    assert read(f"{text}13/04/2026 12:00:00,1\n")[0][0][0] == april


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("12:00:00,gate,true", "not a date"),
        ("2026-03-14 12:00,gate,true", "no seconds"),
        ("9" * 500 + ",gate,true", "not a date"),
        ("2026-03-14 12:00:00,gate,Jo Doe", "outcome"),
        ("2026-03-14 12:00:00,gate", "outcome"),
    ],
)
def test_a_bad_line_costs_only_itself_and_is_not_quoted(read, line, cause):
    attempts, [bad] = read(f"{CLEAN}{line}\n")
    assert (attempts, bad.line) == (WANTED, 4)
    assert cause in bad.why
    assert "Doe" not in bad.why


def test_another_kind_of_file_is_named_as_such(read):
    with pytest.raises(CoopdError, match="header time,source,accepted"):
        read("name,age\nJo,40\n")
