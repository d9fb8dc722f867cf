"""Every face figure, beside the original method's: `python -m benchmarks.faces`.

A face that is not found, or a reading that is unknown, counts as a miss.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from statistics import fmean

from rich.console import Console
from rich.table import Table

from coopd.api import Image
from testbed.face_sets import Labels, Method, Reading, at_a_door, backlit, dark, grey
from testbed.london import is_held_out

Figures = dict[str, float]

ORIGINAL = {
    "head_pose": {"method": "pnp"},
    "gaze": {"method": "aspect_ratio", "allow_for_head": False},
    "occlusion": {"method": "skin"},
}
ORIGINAL_EYES = {
    "head_pose": ORIGINAL["head_pose"],
    "gaze": ORIGINAL["gaze"],
    "disable": ["occlusion"],
}
"""The skin method calls many bare eyes covered, which would be held against the eye readings."""
CREDIT = (
    "AFLW2000-3D: Zhu et al. 2016. Face-Mask-Detection: Deb; RMFD: Wang et al. 2020. "
    "Selfies-with-sunglasses: shreyas0906. CEW: Song et al. 2014. UTKFace: Zhang et al. 2017. "
    "London Set: DeBruine & Jones. Gaze, open eyes, hands, beards and glasses are model-labelled."
)


def percent(flags: Iterable[object]) -> float:
    return 100 * fmean(map(bool, flags))


def head_pose(method: Method, every: int = 1) -> Figures:
    readings = list(method.read("pose/aflw2000", every))
    found = [(r.labels, r.pose) for r in readings if r.pose and r.pose.pitch_deg is not None]
    return {
        "Head pose: found, %": 100 * len(found) / len(readings),
        **{
            f"Head pose: {angle} error, degrees": fmean(
                abs(getattr(pose, f"{angle}_deg") - float(labels[f"{angle}_deg"]))
                for labels, pose in found
            )
            for angle in ("yaw", "pitch")
        },
        "Head pose: 25/20 decision right, %": percent(
            (abs(pose.yaw_deg) <= 25 and abs(pose.pitch_deg or 0) <= 20)
            == (labels["within_25_20"] == "1")
            for labels, pose in found
        ),
    }


def eyes(method: Method, every: int = 1) -> Figures:
    closed, opened = (
        method.read(f"eyes/{name}", every) for name in ("cew_closed", "aflw2000_open")
    )
    right = defaultdict(list)
    for reading in method.read("gaze/aflw2000_gaze", every):
        truth = reading.labels["on_camera"] == "1"
        right[truth].append(reading.eyes and reading.eyes.gaze_on_camera is truth)
    return {
        "Closed eyes, %": percent(r.eyes and r.eyes.open is False for r in closed),
        "Open eyes, %": percent(r.eyes and r.eyes.open for r in opened),
        "Gaze: balanced accuracy, %": fmean(map(percent, right.values())),
    }


def covers(method: Method, every: int = 1) -> Figures:
    masks, sunglasses, things = (
        list(method.read(f"occlusion/{name}", every))
        for name in ("face_mask", "sunglasses", "hand_object")
    )
    return {
        "Masks, %": percent(_covers(r, "nose", "mouth") for r in masks if r.labels["mask"] == "1"),
        "Bare faces of the mask set called covered, %": percent(
            _covers(r, "eyes", "nose", "mouth") for r in masks if r.labels["mask"] == "0"
        ),
        "Sunglasses, %": percent(_covers(r, "eyes") for r in sunglasses),
        "Hands and objects, in a labelled zone, %": percent(
            _covers(r, *(zone for zone, flag in r.labels.items() if flag == "1"))
            for r in things
            if r.labels["extent"] != "edge_touch"
        ),
    }


def false_alarms(
    method: Method, every: int = 1, spoil: Callable[[Image], Image] | None = None
) -> Figures:
    """The share of clear faces called covered (eyes, nose or mouth) or closed, by group."""
    groups = defaultdict(list)
    for folder in ("groups/utkface", "groups/london"):
        for reading in method.read(folder, every, spoil):
            closed = reading.eyes and reading.eyes.open is False
            for group in _groups(reading.labels):
                groups[group].append(closed or _covers(reading, "eyes", "nose", "mouth"))
    return {
        f"False alarms: {group} ({len(alarms)}), %": percent(alarms)
        for group, alarms in sorted(groups.items())
    }


def spoiled(method: Method, every: int = 1) -> Figures:
    return {
        f"False alarms, {spoil.__name__}: worst group, %": max(
            false_alarms(method, every, spoil).values()
        )
        for spoil in (grey, dark, backlit)
    }


def at_door_quality(method: Method, every: int = 1) -> Figures:
    masks, sunglasses, closed = (
        list(method.read(folder, every, at_a_door))
        for folder in ("occlusion/face_mask", "occlusion/sunglasses", "eyes/cew_closed")
    )
    masked = (r for r in masks if r.labels["mask"] == "1")
    return {
        "At door quality: masks, %": percent(_covers(r, "nose", "mouth") for r in masked),
        "At door quality: sunglasses, %": percent(_covers(r, "eyes") for r in sunglasses),
        "At door quality: closed eyes, %": percent(r.eyes and r.eyes.open is False for r in closed),
    }


def _covers(reading: Reading, *zones: str) -> bool:
    return bool(reading.covered and reading.covered.intersection(zones))


def _groups(labels: Labels) -> list[str]:
    if "subject" in labels:
        return (
            [f"London held out, {labels['group']}"]
            if is_held_out(labels)
            else ["London trained on"]
        )
    looks = [look for look in ("facial_hair", "glasses") if labels[f"model_{look}"] == "1"]
    return [f"UTKFace {group}" for group in (labels["group"], labels["gender"], *looks)]


def main() -> None:
    default, original, original_eyes = map(Method, ({}, ORIGINAL, ORIGINAL_EYES))
    table = Table("Figure", "coopd", "Original", caption=CREDIT)
    for measure in (head_pose, eyes, covers, at_door_quality, false_alarms, spoiled):
        theirs = measure(original_eyes if measure is eyes else original)
        for name, value in measure(default).items():
            table.add_row(name, f"{value:.1f}", f"{theirs[name]:.1f}")
    Console().print(table)


if __name__ == "__main__":
    main()
