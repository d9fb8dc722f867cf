"""The people detectors alone: whom they find at each size, and in how much CPU time on one core.

Name detectors to measure others than the default: `python -m benchmarks.models yolo11n-pose`.
"""

import sys
from collections.abc import Callable, Sequence

from coopd.api import Frame
from coopd.api.backends import Search
from coopd.cli.setup.models import ensure_models
from coopd.config.load import from_table
from coopd.models.catalogue import DETR
from coopd.perception.people import create_detector
from coopd.sources.decode import read_frames
from testbed.clips import PETS09, TUD_CAMPUS
from testbed.labels import Truth, measure, read_truth

STEPS = {PETS09: 20, TUD_CAMPUS: 5}
SIDES_PX = 320, 416, 512, 640


def searches(name: str, truth: Truth) -> dict[str, Callable[[Frame], Search]]:
    def whole(side_px: int) -> Callable[[Frame], Search]:
        return lambda frame: Search(side_px)

    def around_previous_boxes(frame: Frame) -> Search:
        return Search(regions=list(truth[frame.index].values()))

    if name == DETR.name:
        return {f"side {side_px}": whole(side_px) for side_px in SIDES_PX}
    return {"sweep": whole(Search().side_px), "mosaic": around_previous_boxes}


def main(names: Sequence[str]) -> None:
    for name in names or [DETR.name]:
        config = from_table({"models": {"people": name}})
        ensure_models(config)
        detector = create_detector(config, threads=1)
        for video, step in STEPS.items():
            frames = [frame for frame in read_frames(video) if frame.index % step == 1]
            truth = read_truth(video)
            for label, search in searches(name, truth).items():
                recall, precision, ms = measure(detector, frames, truth, search)
                figures = f"recall {recall:.0%}  precision {precision:.0%}  {ms:.0f} ms"
                print(f"{name}  {video.stem:12} {label:9} {figures}")


if __name__ == "__main__":
    main(sys.argv[1:])
