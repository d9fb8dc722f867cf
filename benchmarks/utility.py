"""How well `utility` and the verdict foretell a recogniser, beside the hand-set mix.

It also draws the error-versus-discard curves of ISO/IEC 29794-1 into the docs.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from xml.etree.ElementTree import Element, tostring

import numpy as np
from sklearn.metrics import roc_auc_score

from coopd.api import Frame
from coopd.api.readings import EYES, FACE, MOMENT, OCCLUSION, UTILITY
from coopd.cli.query.report.charts import element
from coopd.config.load import from_table
from coopd.engine.stills import Inspector
from coopd_plugins.best_shot import BestShotSettings, mix
from testbed import mated
from testbed.data import ROOT
from testbed.gate import SAME_PERSON

QUEUE_ERROR = 0.2
"""SFace matches nearly all of one walk, so its threshold is raised until this share fails."""
DISCARDS = np.linspace(0, 0.8, 17)
CURVES = {"utility": "#1a7f37", "mix": "#bf8700", "similarity": "#8c959f"}
LABELS = {"utility": "utility", "mix": "hand-set mix", "similarity": "the best possible"}
WIDTH, HEIGHT, MARGIN = 300, 200, 50


@dataclass(frozen=True)
class Judged:
    kind: str
    similarity: float
    utility: float = 0.0
    mix: float = 0.0
    cooperative: bool = False
    accused: bool = False
    """It was called covered, or its eyes closed."""


def judge(inspector: Inspector, probe: mated.Probe) -> Judged:
    """A face that is not found is worth nothing."""
    frame = Frame.of(probe.portrait)
    middle = np.divide(frame.size, 2)
    people = [(f, p) for p in inspector.inspect(frame) if (f := p.get(FACE))]
    if not people:
        return Judged(probe.kind, probe.similarity)
    _, person = min(people, key=lambda pair: math.dist(pair[0].box.centre, middle))
    utility, moment = person.get(UTILITY), person.get(MOMENT)
    eyes, occlusion = person.get(EYES), person.get(OCCLUSION)
    covered = {"eyes", "nose", "mouth"}.intersection(occlusion.covered if occlusion else ())
    return Judged(
        probe.kind,
        probe.similarity,
        utility.score if utility else 0.0,
        mix(person, BestShotSettings()),
        moment is not None and moment.verdict == "cooperative",
        bool(covered or (eyes and eyes.open is False)),
    )


def auc(faces: Sequence[Judged], name: str, threshold: float = SAME_PERSON) -> float:
    matched = [face.similarity >= threshold for face in faces]
    return float(roc_auc_score(matched, [getattr(face, name) for face in faces]))


def figures(faces: Sequence[Judged]) -> dict[str, float]:
    spoiled = [face for face in faces if face.kind not in ("clean", "profile")]
    matched = [face for face in faces if face.similarity >= SAME_PERSON]
    return {
        "AUC of utility": auc(faces, "utility"),
        "AUC of the mix": auc(faces, "mix"),
        "AUC of utility, spoiled only": auc(spoiled, "utility"),
        "AUC of the mix, spoiled only": auc(spoiled, "mix"),
        "Cooperative, that match": fmean(
            f.similarity >= SAME_PERSON for f in faces if f.cooperative
        ),
        "Matched frontal, that are cooperative": fmean(
            face.cooperative for face in matched if face.kind != "profile"
        ),
    }


def errors_left(faces: Sequence[Judged], name: str, threshold: float) -> list[float]:
    """The false non-match rate among the rest, as the worst faces are discarded."""
    ranked = sorted(faces, key=lambda face: getattr(face, name))
    failed = [face.similarity < threshold for face in ranked]
    return [fmean(failed[round(share * len(failed)) :]) for share in DISCARDS]


def panel(title: str, faces: Sequence[Judged], threshold: float, left: int) -> Element:
    curves = {name: errors_left(faces, name, threshold) for name in CURVES}
    top = math.ceil(max(map(max, curves.values())) * 10) / 10

    def line(points: Iterable[tuple[float, float]], colour: str) -> Element:
        places = (f"{x / DISCARDS[-1] * WIDTH:.0f},{(1 - y / top) * HEIGHT:.0f}" for x, y in points)
        return element("polyline", points=" ".join(places), fill="none", stroke=colour)

    def text(words: str, x: float, y: float, anchor: str, colour: str = "#57606a") -> Element:
        return element("text", text=words, x=x, y=y, text_anchor=anchor, fill=colour)

    parts = [line([(0, top), (0, 0), (DISCARDS[-1], 0)], "#57606a"), text(title, 0, -14, "start")]
    parts += (text(f"{y:.0%}", -6, (1 - y / top) * HEIGHT + 4, "end") for y in (0, top / 2, top))
    parts += (text(f"{x:.0%}", x / DISCARDS[-1] * WIDTH, 216, "middle") for x in DISCARDS[::4])
    parts.append(text("worst faces discarded", WIDTH / 2, HEIGHT + 34, "middle"))
    for row, (name, colour) in enumerate(CURVES.items()):
        parts.append(line(zip(DISCARDS, curves[name], strict=True), colour))
        parts.append(text(LABELS[name], WIDTH, 8 + 16 * row, "end", colour))
    return element("g", *parts, transform=f"translate({left},36)", stroke_width=2)


def main() -> None:
    inspector = Inspector(from_table({}))
    cfp, queue = ([judge(inspector, p) for p in mated.cached(s)] for s in (mated.cfp, mated.queue))
    raised = float(np.quantile([face.similarity for face in queue], QUEUE_ERROR))
    for name, value in figures(cfp).items():
        print(f"CFP, {len(cfp)} faces: {name}: {value:.3f}")
    for low in range(0, 100, 20):
        band = [f.similarity >= SAME_PERSON for f in cfp if low <= f.utility < low + 20.001]
        print(f"CFP, utility {low} to {low + 20}: {fmean(band):.0%} of {len(band)} match")
    print(f"The queue, {len(queue)} faces: accused {fmean(face.accused for face in queue):.3f}")
    print(
        "The queue, AUC:", {name: round(auc(queue, name, raised), 3) for name in ("utility", "mix")}
    )
    panels = (
        panel("CFP: failures among the faces kept", cfp, SAME_PERSON, MARGIN),
        panel("The queue: the same", queue, raised, 2 * MARGIN + WIDTH + 10),
    )
    svg = element("svg", *panels, xmlns="http://www.w3.org/2000/svg", viewBox="0 0 740 280")
    svg.set("style", "font: 12px sans-serif; background: white")
    (ROOT / "docs" / "discard.svg").write_bytes(tostring(svg) + b"\n")


if __name__ == "__main__":
    main()
