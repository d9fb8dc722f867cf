"""The labelled clips, by scene, and a way to run many of them."""

import multiprocessing
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from coopd.cli.main import configure_libraries
from coopd.models.cpus import available_cpus
from testbed.data import VIDEO

PETS09 = VIDEO / "tracking/pets09/PETS09-S2L1.mp4"
TUD_CAMPUS = VIDEO / "tracking/mot15/TUD-Campus.mp4"
ETH_SUNNYDAY = VIDEO / "tracking/mot15/ETH-Sunnyday.mp4"
ONE_BY_ONE = VIDEO / "zone/intel/one-by-one-person-detection.mp4"
QUEUE = VIDEO / "gate/chokepoint-queue.mp4"
QUEUE_PEOPLE = 13
"""Those of it who come near."""
TERRACE = [VIDEO / f"cameras/terrace-c{camera}.mp4" for camera in (0, 1)]
CAVIAR_CORRIDOR, CAVIAR_FRONT = (VIDEO / f"cameras/caviar-{v}.mp4" for v in ("corridor", "front"))

SCENES: dict[str, list[Path]] = {
    "Terrace": TERRACE,
    "CAVIAR": [CAVIAR_CORRIDOR, CAVIAR_FRONT],
    "PETS09": [PETS09],
    "TUD-Campus": [TUD_CAMPUS],
    "ETH-Sunnyday": [ETH_SUNNYDAY],
}
"""Those with labelled bodies. Views of one place are one scene."""
POOLS: dict[str, list[Path]] = {
    "Terrace with CAVIAR's corridor": [*TERRACE, CAVIAR_CORRIDOR],
    "PETS09 with TUD-Campus": [PETS09, TUD_CAMPUS],
}
DOORS = {
    VIDEO / "gate/intel-pause-three.mp4": 3,
    VIDEO / "gate/intel-pause-man.mp4": 1,
    VIDEO / "gate/intel-walk-man.mp4": 1,
    VIDEO / "gate/wisenet-corridor.mp4": 1,
}
"""Those with only a model-labelled count of people."""


def on_every_core[T](work: Callable[..., T], jobs: Iterable[Sequence[Any]]) -> list[T]:
    configure_libraries()
    with multiprocessing.get_context("spawn").Pool(available_cpus()) as pool:
        return pool.starmap(work, jobs, chunksize=1)
