"""The installer's walk test: what the camera makes of a face, and what to change."""

import itertools
import statistics
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from coopd.api import Analyzer, Camera, Frame, Scene, Settings
from coopd.api.readings import FACE, FACE_QUALITY, HEAD_POSE, UTILITY, FaceQuality
from coopd.calibration.summary import Estimate, estimates
from coopd.engine.pipeline import Pipeline
from coopd.engine.plan import PlannedAnalyzer
from coopd.records import PassageRecord, Results

PLUGINS = "face_quality", "head_pose"
JUDGE = "cooperation"
NEAREST_SHARE = 0.8
"""The views that count have a face at least this share of the largest size reached."""
AMPLE_EYE_DISTANCE_PX = 32.0
"""Eyes and gaze can be read from here on. Most recognisers want more still."""
MAX_PITCH_DEG = 15.0
MAX_YAW_DEG = 20.0
BURNT_OUT = 250.0
MIN_RATE_HZ = 5.0
AMPLE_UTILITY = 70.0
MIN_ASSESSED_SHARE = 2 / 3
REMEDIES = {
    "face_too_small": "Zoom in or move closer, or draw a checkpoint zone where faces are large.",
    "too_brief": "Aim further along the approach, so that a face is in view for longer.",
    "head_out_of_view": "Aim higher, or use a wider lens.",
    "facing_away": "Face the way in, or draw a checkpoint zone that those who leave do not cross.",
    "hidden": "Raise the camera, or move it a little to one side of the queue.",
}
"""For each reason that no other check covers."""


@dataclass(frozen=True)
class FaceSample:
    """One view of a face."""

    time_s: float
    quality: FaceQuality
    yaw_deg: float | None
    pitch_deg: float | None
    utility: float | None


@dataclass(frozen=True)
class WalkFinding:
    """One line of the walk test's result."""

    check: str
    value: float | None
    unit: str
    advice: str | None = None
    """What to change; none if all is well."""


def collect(
    pipeline: Pipeline, frames: Iterable[Frame], source: str | None
) -> tuple[list[FaceSample], list[PassageRecord], list[Estimate]]:
    """Every view of a face, every passage, and the camera as last known. Nothing is stored."""
    looks: list[FaceSample] = []
    camera: Camera | None = None

    class Probe(Analyzer[Settings]):
        name = "walktest"
        needs = FACE, FACE_QUALITY, HEAD_POSE, UTILITY

        def analyze(self, scene: Scene) -> None:
            nonlocal camera
            camera = scene.camera
            for person in scene.people:
                if person.passage.scenery or not person.get(FACE):
                    continue
                if quality := person.get(FACE_QUALITY):
                    pose, utility = person.get(HEAD_POSE), person.get(UTILITY)
                    yaw, pitch = (pose.yaw_deg, pose.pitch_deg) if pose else (None, None)
                    worth = utility.score if utility else None
                    looks.append(FaceSample(scene.frame.time_s, quality, yaw, pitch, worth))

    results = Results.of(pipeline.run(frames, source, extra=[PlannedAnalyzer(Probe, Settings())]))
    return looks, list(results.passages.values()), estimates(camera) if camera else []


def describe_camera(known: Sequence[Estimate]) -> list[WalkFinding]:
    """The camera's estimated geometry, with no advice: what is unknown is learnt as people pass."""
    rows = [WalkFinding(e.name, e.value, f"{e.unit} ({e.low:g} to {e.high:g})") for e in known]
    return rows or [WalkFinding("camera_geometry", None, "not yet learnt")]


def judge_faces(looks: Sequence[FaceSample]) -> list[WalkFinding]:
    """Check the size, angle, light, sharpness and utility of the nearest views of faces."""
    if not looks:
        advice = "No face was found. Walk up to the checkpoint facing the camera, or zoom in."
        return [WalkFinding("eye_distance", None, "px", advice)]
    sizes = sorted(look.quality.eye_distance_px for look in looks)
    least_px = NEAREST_SHARE * sizes[len(sizes) * 9 // 10]
    near = [look for look in looks if look.quality.eye_distance_px >= least_px]
    counts = Counter(fault for look in near for fault in look.quality.faults)
    usual = {fault for fault, count in counts.items() if count > len(near) / 2}

    size_px = statistics.median(look.quality.eye_distance_px for look in near)
    pitch_deg = _median(None if look.pitch_deg is None else -look.pitch_deg for look in near)
    yaw_deg = _median(look.yaw_deg for look in near)
    brightness = _median(look.quality.brightness for look in near)
    backlight = _median(look.quality.backlight for look in near)
    sharpness = _median(look.quality.sharpness for look in near)
    utility = _median(look.utility for look in near)
    poor = "A recogniser would often fail. Mend the lines above, then raise the bit rate."
    behind = "Turn the camera from the light behind, light the face, or switch on WDR."
    blur = "Focus on the checkpoint, clean the lens, and use a shutter of 1/120 s or faster."
    return [
        WalkFinding(
            "eye_distance", size_px, "px", _size_advice(size_px, "face_too_small" in usual)
        ),
        WalkFinding("camera_pitch", pitch_deg, "deg", _pitch_advice(pitch_deg or 0)),
        WalkFinding("camera_yaw", yaw_deg, "deg", _yaw_advice(yaw_deg or 0)),
        WalkFinding(
            "exposure", brightness, "of 255", _light_advice(brightness, "too_dark" in usual)
        ),
        WalkFinding("backlight", backlight, "times", behind if "backlit" in usual else None),
        WalkFinding("sharpness", sharpness, "of 1", blur if "blurred" in usual else None),
        WalkFinding("utility", utility, "of 100", poor if (utility or 0) < AMPLE_UTILITY else None),
    ]


def judge_passages(passages: Sequence[PassageRecord]) -> WalkFinding:
    """Check that most of those who reached the checkpoint got a verdict."""
    came = [each for each in passages if each.reasons != ("outside_checkpoint",)]
    excuses = [each.reasons[0] for each in came if each.verdict == "not_assessable"]
    assessed, advice = len(came) - len(excuses), None
    if not came:
        advice = "Nobody reached the checkpoint. Walk up to it, or check its zone."
    elif assessed < MIN_ASSESSED_SHARE * len(came):
        reason = statistics.mode(excuses)
        advice = f"The usual reason was {reason}. {REMEDIES.get(reason, 'See the lines above.')}"
    return WalkFinding("assessed", assessed, f"of {len(came)}", advice)


def looks_per_s(looks: Sequence[FaceSample]) -> float:
    """The rate of analysis while a face was in view."""
    times_s = sorted({look.time_s for look in looks})
    step_s = _median(b - a for a, b in itertools.pairwise(times_s))
    return 1 / step_s if step_s else 0.0


def judge_rate(rate_hz: float, frames_per_s: float) -> WalkFinding:
    """Check the rate of analysis, `rate_hz`, as measured with someone in view."""
    advice = None
    if frames_per_s < MIN_RATE_HZ - 0.5:
        advice = f"The camera gives {frames_per_s:.1f} frames a second. Set it to 10 or more."
    elif rate_hz < MIN_RATE_HZ - 0.5:
        advice = "The box cannot keep up. Lower the resolution, or give it fewer cameras."
    return WalkFinding("analysis_rate", rate_hz, "per s", advice)


def _median(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return statistics.median(known) if known else None


def _size_advice(size_px: float, too_small: bool) -> str | None:
    if not too_small and size_px >= AMPLE_EYE_DISTANCE_PX:
        return None
    trouble = "Too small to judge" if too_small else "Too small for gaze and most recognisers"
    gain = max(AMPLE_EYE_DISTANCE_PX / size_px, 1.1)
    return f"{trouble}. Zoom in, move closer or raise the resolution, by {gain:.1f} times."


def _pitch_advice(pitch_deg: float) -> str | None:
    if abs(pitch_deg) <= MAX_PITCH_DEG:
        return None
    move = "Lower" if pitch_deg > 0 else "Raise"
    return (
        f"{move} the camera, or set it further back. If it must stay, "
        f"set camera_pitch_deg = {min(max(pitch_deg, -60), 60):.0f} for this source."
    )


def _yaw_advice(yaw_deg: float) -> str | None:
    return "Move the camera into the line of walking." if abs(yaw_deg) > MAX_YAW_DEG else None


def _light_advice(brightness: float | None, too_dark: bool) -> str | None:
    if too_dark:
        return "Light the face from the front, or raise the camera's exposure."
    return "The face is burnt out. Lower the exposure." if (brightness or 0) > BURNT_OUT else None
