"""Tracking figures, each as the mean and standard deviation over six changed copies of a clip."""

import argparse
import itertools
import statistics
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from coopd.cli.setup.models import ensure_models
from testbed.clips import DOORS, POOLS, QUEUE, SCENES, on_every_core
from testbed.copies import CHANGES, ORIGINAL, Copy
from testbed.tracking_metrics import pooled
from testbed.tracking_runs import Outcome, Setup, run

NAMES = [ORIGINAL, *CHANGES]
Outcomes = Mapping[tuple[Setup, Copy], Outcome]


def spread(values: Iterable[float | None]) -> str:
    """Of the changed copies. The first value is the clip's own, and follows in brackets."""
    original, *changed = (value or 0 for value in values)
    return f"{statistics.mean(changed):.1f} ± {statistics.stdev(changed):.1f} ({original:.0f})"


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def body_row(title: str, clips: Sequence[Path], setup: Setup, outcomes: Outcomes) -> None:
    copies = [[outcomes[setup, Copy(clip, name)] for clip in clips] for name in NAMES]
    counts = [pooled(each.counts for each in copy if each.counts) for copy in copies]
    cost = statistics.mean(each.megapixels_per_s for copy in copies for each in copy)
    figures = (spread(getattr(c, name) for c in counts) for name in ("idf1", "hota", "switches"))
    row(title, *figures, f"{cost:.2f}")


def door_row(title: str, clip: Path, setup: Setup, outcomes: Outcomes) -> None:
    copies = [outcomes[setup, Copy(clip, name)] for name in NAMES]
    own = spread(each.own_tracks for each in copies) if clip == QUEUE else ""
    cost = statistics.mean(each.megapixels_per_s for each in copies)
    row(title, own, spread(each.passages for each in copies), f"{cost:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tracker", default=Setup.tracker)
    parser.add_argument("--people", default=Setup.people, help="the detector")
    parser.add_argument("--live", action="store_true", help="take frames as from a camera")
    setup = Setup(**vars(parser.parse_args()))
    ensure_models(setup.config)
    faceless, masked = replace(setup, body_only=True), replace(setup, masked=True)
    runs = [(setup, clip) for clip in (*itertools.chain(*SCENES.values()), QUEUE, *DOORS)]
    runs += [(faceless, QUEUE), (masked, QUEUE)]
    jobs = [(each, Copy(clip, name)) for each, clip in runs for name in NAMES]
    on_every_core(Copy.file, {(copy,) for _, copy in jobs})
    outcomes = dict(zip(jobs, on_every_core(run, jobs), strict=True))

    row("Scene", "IDF1", "HOTA", "Switches", "Detector Mpx/s")
    for title, clips in (SCENES | POOLS).items():
        body_row(title, clips, setup, outcomes)
    row("Door", "Own track", "Passages", "Detector Mpx/s")
    door_row("The queue", QUEUE, setup, outcomes)
    door_row("The queue, `body_only`", QUEUE, faceless, outcomes)
    door_row("The queue, with masks drawn on", QUEUE, masked, outcomes)
    for clip, people in DOORS.items():
        door_row(f"`{clip.stem}`, of {people}", clip, setup, outcomes)


if __name__ == "__main__":
    main()
