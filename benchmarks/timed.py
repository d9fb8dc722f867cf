"""Times `coopd analyze`'s own work, or decoding alone, clip by clip, as lines of JSON."""

import argparse
import json
import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from coopd.cli.main import configure_libraries


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mode", choices=["analyze", "decode"])
    parser.add_argument("clips", nargs="+", type=Path)
    parser.add_argument("--people", default="detr-resnet-50")
    parser.add_argument("--tracks-dir", type=Path)
    args = parser.parse_args()
    configure_libraries()
    from coopd.cli.analysis.analysis_job import Job, Outputs
    from coopd.cli.terminal.progress import Failures
    from coopd.config.load import from_table

    with tempfile.TemporaryDirectory() as state:
        os.environ["COOPD_STATE_DIR"] = state
        work: Callable[[Path], object] = decode
        if args.mode == "analyze":
            config = from_table({"models": {"people": args.people}})
            job = Job(config, None, (), Outputs(args.tracks_dir), Failures())
            work = lambda clip: list(job.analyze([clip]))  # noqa: E731
        for clip in args.clips:
            wall, cpu = time.perf_counter(), time.process_time()
            work(clip)
            cost = {"wall_s": time.perf_counter() - wall, "cpu_s": time.process_time() - cpu}
            print(json.dumps(cost), flush=True)


def decode(clip: Path) -> None:
    """Every frame, as the library gives it, with nothing of coopd's around it."""
    import av

    with av.open(clip) as container:
        container.streams.video[0].cctx.thread_type = "AUTO"
        for _ in container.decode(video=0):
            pass


if __name__ == "__main__":
    main()
