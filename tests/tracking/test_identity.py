"""Swaps that the first views after a crossing let pass."""

import numpy as np
import pytest

from coopd.api import Box
from coopd.config.load import from_table
from coopd.perception import appearance
from coopd.tracking.identity import Identities
from coopd.tracking.parameters import FITTED
from coopd.tracking.reid import ReidModel
from coopd.tracking.scorer import Descriptor
from coopd.tracking.track import Identity

GREY, BROWN = (90, 90, 95), (110, 70, 50)


def view(colour):
    shape = appearance.PATCH_SIZE[::-1]
    patch = np.full((*shape, 3), colour, np.uint8)
    return Descriptor(appearance.describe(patch, np.ones(shape, np.float32)), True, {}, 0.0)


@pytest.mark.parametrize(
    ("lately", "were_near", "strayed"),
    [((BROWN, GREY), True, True), ((BROWN, GREY), False, False), ((GREY, BROWN), True, False)],
)
def test_two_who_were_near_and_wear_each_others_usual_clothes(lately, were_near, strayed):
    config = from_table({})
    one, other = (
        Identity(n, Box(0, 0, 1, 3), 0.0, False, [view(now)] * 6, usual=view(usual), usual_views=9)
        for n, now, usual in zip((1, 2), lately, (GREY, BROWN), strict=True)
    )
    one.near_s = {other.id: 0.0} if were_near else {}
    identities = Identities(config.tracking, ReidModel(config, [], FITTED), FITTED)
    assert identities.have_strayed(one, other) == strayed
