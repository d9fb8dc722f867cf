from coopd_loitering import Loitering

from coopd.testing import Actor, play


def test_only_the_one_who_stays_gives_an_event():
    outcome = play(Loitering, Actor(end_s=4), Actor(end_s=12), settings={"after_s": 5})
    [event] = outcome.events
    assert (event.kind, event.passage, event.details) == ("loitering", 2, {"stayed_s": 12})


def test_a_poster_does_not_loiter():
    assert play(Loitering, Actor(end_s=60, scenery=True)).events == []
