"""Cross-validates the tracker's fitted numbers, leaving one scene out at a time.

It tries the shipped values and random neighbours of them. For each scene it chooses the set that is
best on all the other scenes, and reports that set's score on the one left out.
"""

import argparse
import random
import statistics
from dataclasses import replace

from coopd.tracking.parameters import FITTED, Parameters
from testbed.clips import QUEUE, QUEUE_PEOPLE, SCENES, on_every_core
from testbed.copies import CHANGES, Copy
from testbed.tracking_metrics import pooled
from testbed.tracking_runs import Outcome, Setup, run

STEPS = {
    "acceleration": 1.3,
    "vertical_share": 1.4,
    "velocity_memory_s": 2.0,
    "shape_drift": 1.3,
    "match_cost": 2.0,
    "exception_cost": 1.3,
    "exclusive_log_odds": 1.3,
    "appearance_weight": 1.3,
    "confirm_score": 1.15,
    "miss_cost": 1.3,
    "overlap_cost": 1.3,
    "swap_log_odds": 2.0,
    "border_cost": 1.5,
    "absence_cost": 1.5,
}
"""The factor by which a neighbour may differ in each."""
ALL_SCENES = SCENES | {"The queue": [QUEUE]}


def neighbour(chance: random.Random) -> Parameters:
    values = {
        name: getattr(FITTED, name) * step ** chance.uniform(-1, 1) for name, step in STEPS.items()
    }
    return replace(FITTED, **values)


def score(outcomes: list[Outcome]) -> float:
    """Of one copy of a scene: IDF1, or the percentage of a queue with a track of their own."""
    if outcomes[0].own_tracks is not None:
        return 100 * outcomes[0].own_tracks / QUEUE_PEOPLE
    return pooled(each.counts for each in outcomes if each.counts).idf1


def scores_of(parameters: Parameters) -> dict[str, float]:
    """Each scene's mean over the changed copies."""
    setup = Setup(parameters=parameters)
    copies = [Copy(c, name) for clips in ALL_SCENES.values() for c in clips for name in CHANGES]
    outcomes = dict(zip(copies, on_every_core(run, [(setup, c) for c in copies]), strict=True))
    return {
        scene: statistics.mean(score([outcomes[Copy(c, name)] for c in clips]) for name in CHANGES)
        for scene, clips in ALL_SCENES.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--neighbours", type=int, default=8)
    chance = random.Random(0)
    sets = [FITTED, *(neighbour(chance) for _ in range(parser.parse_args().neighbours))]
    table = {parameters: scores_of(parameters) for parameters in sets}

    def best(without: str | None) -> Parameters:
        return max(sets, key=lambda p: sum(v for scene, v in table[p].items() if scene != without))

    print("| Scene | Shipped | Left out | All the sets |")
    for scene in ALL_SCENES:
        values = [table[parameters][scene] for parameters in sets]
        spread = f"{statistics.mean(values):.1f} ± {statistics.stdev(values):.1f}"
        print(f"| {scene} | {values[0]:.1f} | {table[best(scene)][scene]:.1f} | {spread} |")
    print("Best on all scenes:", {name: round(getattr(best(None), name), 3) for name in STEPS})


if __name__ == "__main__":
    main()
