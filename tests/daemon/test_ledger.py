from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from coopd.daemon.folders.ledger import reconcile
from coopd.engine.budget import SLOWEST, Budget
from coopd.sources.folder import Listing
from coopd.sources.scan import DENIED, Stamp
from coopd.store.entries import FileEntry

DONE = FileEntry("s", "a", "done", 1, 1, "content", 1)
WAITING = FileEntry("s", "a", "waiting", 1, 1)

names = st.sampled_from("abcde")
stamps = st.builds(Stamp, st.integers(0, 2), st.integers(0, 2))
states = st.sampled_from(["waiting", "running", "done", "failed"])


@given(
    st.dictionaries(names, st.tuples(states, stamps)),
    st.dictionaries(names, stamps),
    st.sets(names),
    st.dictionaries(names, st.just(DENIED)),
)
def test_a_second_look_changes_nothing_and_no_new_content_is_passed_over(
    lines, present, changing, unreadable
):
    before = {name: FileEntry("s", name, state, *stamp) for name, (state, stamp) in lines.items()}
    settled = {name: stamp for name, stamp in present.items() if name not in changing}
    listing = Listing(settled, {n: s for n, s in present.items() if n in changing}, unreadable)
    first = reconcile("s", before.values(), listing)
    after = before | {entry.file: entry for entry in first.noted}
    second = reconcile("s", (e for e in after.values() if e.file not in first.forgotten), listing)

    assert (second.noted, second.forgotten, second.ready) == ([], [], first.ready)
    finished = {
        (name, stamp) for name, (state, stamp) in lines.items() if state in ("done", "failed")
    }
    due = {name for name, stamp in settled.items() - finished} - set(unreadable)
    assert {entry.file for entry in first.ready} == due


def test_a_grown_file_remembers_the_results_that_it_will_replace():
    [entry] = reconcile("s", [DONE], Listing({"a": Stamp(2, 2)})).ready
    assert (entry.content, entry.attempts) == ("content", 0)


def test_a_waiting_file_is_lost_if_deleted_but_not_if_renamed():
    assert reconcile("s", [WAITING], Listing()).lost == ["a"]
    assert reconcile("s", [WAITING], Listing(changing={"b": Stamp(1, 1)})).lost == []


def test_a_bare_mount_point_does_not_wipe_the_ledger():
    assert reconcile("s", [DONE], Listing()).forgotten == []


def test_an_unreadable_file_runs_once_it_is_readable():
    [failed] = reconcile("s", [], Listing({"a": Stamp(1, 1)}, unreadable={"a": DENIED})).noted
    assert failed == replace(WAITING, state="failed", error=DENIED)
    assert reconcile("s", [failed], Listing({"a": Stamp(1, 1)})).ready == [WAITING]


def test_pace_falls_under_overload_and_recovers():
    budget = Budget()
    for _ in range(100):
        budget.note(worked_s=0.2, waited_s=0.0, dropped=3)
    assert budget.pace == SLOWEST
    for _ in range(200):
        budget.note(worked_s=0.02, waited_s=0.08, dropped=0)
    assert budget.pace == 1
