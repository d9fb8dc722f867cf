from hypothesis import given
from hypothesis import strategies as st

from coopd.engine.handoff import MAX_EARLY, Handoff
from coopd.records import ShotOffer, ShotRecord


def sent(scores):
    handoff = Handoff()
    offers = (ShotOffer(1, ShotRecord(0, (0, 0, 1, 1), score), False) for score in scores)
    early = [each for offer in offers for each in handoff.take(offer)]
    return [(each.shot.score, each.final) for each in early + handoff.final(1)]


def test_only_clearly_better_shots_follow_the_first():
    assert sent([40, 45, 80, 82, 85]) == [(40, False), (80, False), (85, True)]
    assert sent([]) == []


@given(st.lists(st.floats(0, 100), min_size=1, unique=True).map(sorted))
def test_the_first_goes_at_once_and_the_best_is_final(scores):
    *early, last = sent(scores)
    assert (early[0], last) == ((scores[0], False), (scores[-1], True))
    assert len(early) <= MAX_EARLY
    assert not any(final for _, final in early)
