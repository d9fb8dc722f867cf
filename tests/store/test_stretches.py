"""However a timeline's files are analysed and stored, each visit is there exactly once."""

from dataclasses import replace
from itertools import count

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from coopd.config.privacy import PrivacyConfig
from coopd.store import queries
from coopd.store.entries import Erasure, Piece, Stretch
from coopd.store.retention import DAY_S
from tests.store.scenes import NOON, clip, event, passage, stored, stored_passages

FILES, FILE_S = 5, 10
_names = count()


def piece(source, number, role, first=0):
    file = clip(f"{source} {number}", source, f"/{number}.mp4", NOON + FILE_S * number)
    return Piece(replace(file, duration_s=FILE_S), FILE_S * (number - first), role)


def seen(visits, first, last):
    """What an analysis of those files finds: each visit's part within them, with an event."""
    since_s, until_s = FILE_S * first, FILE_S * (last + 1) - 0.1
    spans = [(max(a, since_s) - since_s, min(b, until_s) - since_s) for a, b in visits]
    numbered = list(enumerate((span for span in spans if span[0] <= span[1]), start=1))
    return [passage(n, *span) for n, span in numbered] + [
        event(n, n, *span) for n, span in numbered
    ]


def arrive(writer, source, visits, present, new):
    """A file comes, and is analysed with the stored ones that it touches."""
    present.add(new)
    first = min(n for n in present if present.issuperset(range(n, new)) and n <= new)
    last = max(n for n in present if present.issuperset(range(new, n)) and n >= new)
    roles = {
        n: "again" if n > new else "new" if n == new else "context"
        for n in range(max(first, new - 1), last + 1)
    }
    pieces = [piece(source, n, role, first) for n, role in roles.items()]
    since_s = max(FILE_S * (new - first) - 2, 0)
    records = [r for r in seen(visits, first, last) if r.end_s >= since_s - 10]
    writer.save(Stretch(pieces, records, since_s))


def spans(rows):
    starts = (FILE_S * int(row["file"][1]) + row["start_s"] for row in rows)
    return sorted(
        (a, a + row["end_s"] - row["start_s"]) for a, row in zip(starts, rows, strict=True)
    )


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.tuples(st.integers(0, 45), st.integers(1, 30)), max_size=5),
    st.permutations(range(FILES)),
)
def test_any_order_gives_each_visit_once(writer, state_dir, lengths, order):
    visits = sorted((a + 0.5, min(a + 0.5 + length, 49.5)) for a, length in lengths)
    source, present = f"source {next(_names)}", set()
    for number in order:
        arrive(writer, source, visits, present, number)
    assert spans(stored_passages(state_dir, sources=(source,))) == visits
    assert spans(stored(state_dir, sources=(source,))) == visits


def test_a_replay_that_begins_and_ends_within_a_visit_keeps_its_ends(writer, state_dir):
    visits = [(5, 45)]
    writer.save(Stretch([piece("s", n, "new") for n in range(FILES)], seen(visits, 0, 4)))
    writer.save(Stretch([piece("s", 2, "new", first=2)], seen(visits, 2, 2)))
    assert spans(stored_passages(state_dir)) == spans(stored(state_dir)) == visits
    assert stored(state_dir)[0]["id"] == 1


def test_a_companion_outlasts_an_erasure_as_both_go_on(writer, state_dir):
    visits, present = [(2, 35), (6, 48)], set()
    arrive(writer, "s", visits, present, 0)
    writer.erase(Erasure(passage=1))
    for number in range(1, FILES):
        arrive(writer, "s", visits, present, number)
    assert spans(stored_passages(state_dir)) == [(6, 48)]


def test_a_period_takes_a_visit_that_began_in_an_earlier_file(writer, state_dir):
    writer.save(Stretch([piece("s", n, "new") for n in range(FILES)], seen([(5, 45)], 0, 4)))
    assert writer.erase(Erasure(since=NOON + 32, until=NOON + 33)).passages == 1
    writer.save(Stretch([piece("s", 1, "new", first=1)], seen([(5, 45)], 1, 1)))
    assert stored_passages(state_dir) == []


def test_retention_takes_a_chain_whole(box, writer, state_dir):
    writer.save(Stretch([piece("s", n, "new") for n in range(FILES)], seen([(5, 45)], 0, 4)))
    box.wait(2 * DAY_S)
    writer.maintain(PrivacyConfig(retention_days=1.0))
    assert stored(state_dir, queries.stored_files) == stored_passages(state_dir) == []
