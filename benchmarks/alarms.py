"""Alarms as a buyer would ask: the share found and false alarms an hour, by kind of view."""

import argparse
import itertools
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace

from scipy import stats

from coopd.api import View
from coopd.config.load import load
from testbed.body_scenes import FPS, walker_through
from testbed.clips import PETS09, on_every_core
from testbed.copies import CHANGES, ORIGINAL, Copy
from testbed.data import VIDEO, read_csv
from testbed.tracking_runs import Setup, analysed

KINDS = "person_down", "running"
ZONED = PETS09.with_name("pavement.toml")
VIEWS = {
    "Rooms, from a shelf": ("falls/", "views/le2i", "views/cdnet-office"),
    "Doors and close-ups": ("gate/", "face/", "zone/", "retail/"),
    "Overhead": ("views/overhead",),
    "High or distant": (
        *("tracking/pets", "cameras/caviar", "views/caviar", "views/umn", "views/ucsd"),
        *("views/mall", "views/montreal", "views/cdnet-highway"),
    ),
    "Outdoors, near eye level": ("",),
}
"""A clip is of the first kind that has a prefix of its path."""
LENSES = "Composed walkers, lenses of 40 to 110 degrees"
WALKS = (40, 60, 85, 110), ("toward", "away", "diagonal", "across"), (1.2, 1.7)
"""Every field of view, on every route, at every speed."""


@dataclass
class Score:
    seconds: float = 0.0
    false: int = 0
    wanted: Counter[str] = field(default_factory=Counter)
    found: Counter[str] = field(default_factory=Counter)

    def cells(self) -> list[str]:
        """With exact 95% intervals: Clopper-Pearson for shares, and Garwood for the rate."""
        hours = self.seconds / 3600
        low = stats.gamma.ppf(0.025, self.false) / hours if self.false else 0.0
        high = stats.gamma.ppf(0.975, self.false + 1) / hours
        rate = f"{self.false / hours:.1f} ({low:.1f} to {high:.1f})"
        return [f"{hours:.2f}", *map(self._share, KINDS), str(self.false), rate]

    def _share(self, kind: str) -> str:
        found, wanted = self.found[kind], self.wanted[kind]
        if not wanted:
            return ""
        low, high = stats.binomtest(found, wanted).proportion_ci()
        return f"{found} of {wanted} ({low:.0%} to {high:.0%})"


def events_of(setup: Setup, copy: Copy) -> Counter[str]:
    view = load(ZONED).view("campus") if copy.source == PETS09 else View()
    if copy.change.mirrored:
        zones = (replace(z, polygon=tuple((1 - x, y) for x, y in z.polygon)) for z in view.zones)
        view = replace(view, zones=tuple(zones))
    results = analysed(setup, copy, ["gait", "zones"], view)
    return Counter(event.kind for event in results.events.values())


def walk_events(fov_deg: float, route: str, speed_mps: float) -> tuple[int, float]:
    """How many events a composed walker gives, and in how many seconds."""
    frames = list(walker_through(fov_deg, route, speed_mps))
    return len(analysed(Setup(), frames, ["gait"]).events), len(frames) / FPS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", default=[""], help="such as falls/ or views/")
    parser.add_argument("--copies", nargs="+", default=[ORIGINAL, *CHANGES])
    options = parser.parse_args()
    labels = {
        VIDEO / row["path"]: row
        for row in read_csv(VIDEO / "clips.csv")
        if row["must_not"] and row["path"].startswith(tuple(options.folders))
    }
    copies = [Copy(clip, name) for clip in labels for name in options.copies]
    found = dict(zip(copies, on_every_core(events_of, [(Setup(), c) for c in copies]), strict=True))
    scores, total = defaultdict[str, Score](Score), Score()
    for copy, events in found.items():
        row = labels[copy.source]
        view = next(name for name, paths in VIEWS.items() if row["path"].startswith(paths))
        wanted = [kind for kind in KINDS if kind in row["must"].split()]
        false = Counter({kind: events[kind] for kind in KINDS if kind in row["must_not"].split()})
        for score in scores[view], total:
            score.seconds += copy.duration_s
            score.false += false.total()
            score.wanted.update(wanted)
            score.found.update(kind for kind in wanted if events[kind])
        for mistake in (
            *(f"missed {k}" for k in wanted if not events[k]),
            *(f"false {k}" for k in +false),
        ):
            print(f"{row['path']}, {copy.name}: {mistake}")
    walks = list(itertools.product(*WALKS))
    for walk, (count, seconds) in zip(walks, on_every_core(walk_events, walks), strict=True):
        for score in scores[LENSES], total:
            score.seconds += seconds
            score.false += count
        if count:
            print(f"composed walker {walk}: false alarm")

    print("| View | Hours | Falls found | Clips with runners found | False alarms | An hour |")
    for name, score in (*scores.items(), ("All", total)):
        print("|", " | ".join([name, *score.cells()]), "|")
    if PETS09 in labels:
        counts = (found[Copy(PETS09, name)]["out_of_zone"] for name in options.copies)
        print("out_of_zone on PETS09, where 2 is right:", *counts)


if __name__ == "__main__":
    main()
