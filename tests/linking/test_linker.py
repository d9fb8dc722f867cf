"""The linker, on made-up people: coloured coats, and paths on a floor that two cameras see."""

import math

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coopd.config.load import from_table
from coopd.errors import CoopdError
from coopd.linking.groups import Group
from coopd.linking.linker import Linker
from coopd.linking.tracklet import Tracklet, packed
from coopd.perception import appearance

CONFIG = from_table({})
COATS = (200, 40, 40), (40, 60, 190), (50, 160, 70), (225, 220, 210), (190, 170, 40), (20, 20, 25)
SQUARE = np.float32([[0, 0], [1, 0], [1, 1], [0, 1]])
FLOORS = {
    "gate": np.float32([[0.4, 0.5], [1.0, 0.5], [1.3, 0.95], [0.1, 0.95]]),
    "lobby": np.float32([[1.2, 0.9], [0.9, 0.45], [0.3, 0.5], [0.05, 0.85]]),
}


def tracklet(coat, start_s, end_s, *, tint=(1, 1, 1), path=(), face=None, in_colour=True):
    shape = appearance.PATCH_SIZE[::-1]
    noise = np.random.default_rng(round(start_s * 10)).normal(0, 6, (*shape, 3))
    patch = (np.multiply(coat, tint) + noise).clip(0, 255).astype(np.uint8)
    vectors = {"colours": appearance.describe(patch, np.ones(shape, np.float32)).bands ** 2}
    vectors |= {} if face is None else {"face": np.eye(8, dtype=np.float32)[face]}
    texts = {name: packed(vector) for name, vector in vectors.items()}
    return Tracklet(
        1, f"{coat} {start_s} {path[:1]}", start_s, end_s, 12, in_colour, texts, list(path)
    )


def wander(seed, camera, seconds=40):
    times, phases = np.arange(0, seconds, 0.4), np.random.default_rng(seed).uniform(0, 1, (2, 2))
    floor = 0.5 + 0.45 * np.sin(np.outer(times, 0.3 + 0.5 * phases[0]) + math.tau * phases[1])
    feet = cv2.perspectiveTransform(
        floor[None], cv2.getPerspectiveTransform(SQUARE, FLOORS[camera])
    )
    return [(t, x, y, 0.6 * (y - 0.1)) for t, (x, y) in zip(times, feet[0], strict=True)]


def anchors(heard, config=CONFIG):
    linker = Linker(config)
    for passage_id, (source, each) in heard.items():
        linker.hear(passage_id, source, each)
    latest = {link.passage: link.anchor for link in linker.advance(math.inf)}
    return {passage: anchor for passage, anchor in latest.items() if anchor}


def test_people_are_found_again_under_another_light():
    heard = {n + 1: ("gate", tracklet(c, 5 * n, 5 * n + 4)) for n, c in enumerate(COATS)}
    for n, coat in enumerate(COATS):
        heard[n + 11] = "lobby", tracklet(coat, 5 * n + 40, 5 * n + 44, tint=(0.9, 0.85, 0.8))
    found = anchors(heard)
    assert len(found) >= 5
    assert all(anchor == passage - 10 for passage, anchor in found.items())


@pytest.mark.parametrize(
    ("coat", "start_s", "in_colour", "linked"),
    [(0, 30, True, True), (1, 30, True, False), (0, 200, True, False), (0, 30, False, False)],
    ids=["the same", "another", "too late", "under infrared"],
)
def test_one_person_at_each_camera(coat, start_s, in_colour, linked):
    later = tracklet(COATS[coat], start_s, start_s + 5, in_colour=in_colour)
    assert bool(anchors({1: ("gate", tracklet(COATS[0], 0, 5)), 2: ("lobby", later)})) == linked


def test_of_two_dressed_alike_neither_is_chosen_unless_a_face_tells():
    def heard(*faces):
        cameras, starts = ("gate", "gate", "lobby"), (0, 1, 20)
        return {
            n + 1: (cameras[n], tracklet(COATS[0], starts[n], starts[n] + 5, face=face))
            for n, face in enumerate(faces)
        }

    assert anchors(heard(None, None, None)) == {}
    assert anchors(heard(0, 1, 1)) == {3: 2}


def test_the_usual_time_between_cameras_tells_uniforms_apart():
    heard = {}
    for n in range(40):
        heard[2 * n + 1] = "gate", tracklet(COATS[n % 6], 200 * n, 200 * n + 4)
        heard[2 * n + 2] = "lobby", tracklet(COATS[n % 6], 200 * n + 14, 200 * n + 18)
    twins = {
        101: ("gate", tracklet(COATS[0], 9000, 9004)),
        102: ("gate", tracklet(COATS[0], 9003, 9064)),
        103: ("lobby", tracklet(COATS[0], 9074, 9078)),
    }
    assert anchors(twins) == {}
    assert anchors(heard | twins)[103] == 102


@pytest.mark.parametrize("shared", [True, False])
def test_views_that_overlap_link_people_in_uniform_and_others_do_not(shared):
    heard = {}
    for n in range(1, 5):
        heard[n] = "gate", tracklet(COATS[5], 0, 40, path=wander(n, "gate"))
        heard[n + 10] = (
            "lobby",
            tracklet(COATS[5], 0.1, 40, path=wander(n + 9 * (not shared), "lobby")),
        )
    assert anchors(heard) == ({n + 10: n for n in range(1, 5)} if shared else {})


def test_a_link_is_taken_back_when_a_better_candidate_comes():
    linker = Linker(CONFIG)
    linker.hear(1, "gate", tracklet(COATS[0], 0, 5))
    linker.hear(2, "lobby", tracklet(COATS[0], 20, 25))
    [link] = linker.advance(math.inf)
    assert (link.passage, link.anchor, link.confidence > 0.9) == (2, 1, True)
    assert linker.advance(math.inf) == []
    linker.hear(2, "lobby", tracklet(COATS[1], 20, 30))
    linker.hear(3, "lobby", tracklet(COATS[0], 22, 30))
    assert [(each.passage, each.anchor) for each in linker.advance(math.inf)] == [(2, None), (3, 1)]


@settings(derandomize=True, max_examples=40, deadline=None)
@given(
    st.lists(
        st.tuples(
            st.sampled_from("abc"), st.integers(0, 1), st.integers(0, 400), st.integers(1, 90)
        ),
        max_size=14,
        unique_by=lambda visit: visit[2],
    )
)
def test_two_in_one_view_at_one_time_are_never_one(visits):
    found = anchors(
        {n + 1: (s, tracklet(COATS[c], t, t + d)) for n, (s, c, t, d) in enumerate(visits)}
    )
    for n, (source, _, start_s, length_s) in enumerate(visits, start=1):
        for m, (other, _, other_s, _) in enumerate(visits, start=1):
            if m != n and other == source and start_s <= other_s <= start_s + length_s:
                assert found.get(n, n) != found.get(m, m)


def test_a_folder_is_waited_for_and_descriptors_expire():
    group, idle = Group(CONFIG, ["gate", "lobby"]), {"gate": False, "lobby": False}
    far_ahead = {1: tracklet(COATS[0], 0, 5), 2: tracklet(COATS[1], 900, 905)}
    group.hear("gate", far_ahead, until=1000, now_s=0)
    assert group.step(set(), idle | {"lobby": True}, now_s=500) == []
    group.hear("lobby", {3: tracklet(COATS[0], 20, 25)}, until=1000, now_s=500)
    assert [(link.passage, link.anchor) for link in group.step(set(), idle, now_s=501)] == [(3, 1)]
    group.hear("lobby", {4: tracklet(COATS[2], 990, 995)}, until=1000, now_s=510)
    group.step(set(), idle, now_s=629)
    assert group.remembered == {4}
    group.step(set(), idle, now_s=631)
    assert not group.remembered


def test_an_erased_passage_is_linked_to_nobody():
    group = Group(CONFIG, ["gate", "lobby"])
    group.hear("gate", {1: tracklet(COATS[0], 0, 5)}, until=30, now_s=0)
    group.hear("lobby", {2: tracklet(COATS[0], 20, 25)}, until=30, now_s=0)
    assert (group.step({1}, {}, now_s=1), group.remembered) == ([], {2})


@pytest.mark.parametrize(
    ("groups", "cause"),
    [([["gate", "loby"]], "loby, which has no"), ([["gate"], ["gate"]], "twice")],
)
def test_a_wrong_group_is_named(groups, cause):
    with pytest.raises(CoopdError, match=cause):
        from_table({"sources": {"gate": {"folder": "."}}, "tracking": {"linked_sources": groups}})
