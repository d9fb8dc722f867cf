"""1,000 consecutive files against the same footage in one, through `coopd analyze`."""

import argparse
import itertools
import sys
import tempfile
from collections.abc import Iterable
from datetime import timedelta
from pathlib import Path

import av
import tomlkit

from benchmarks.measure import run
from testbed.clips import PETS09
from testbed.recorder import DATED, START
from testbed.rig import excerpt, write_clip

RATE_HZ, LOOP_S = 7, 15


def remux(packets: Iterable[av.Packet[av.VideoStream]], like: av.VideoStream, path: Path) -> Path:
    with av.open(path, "w") as video:
        video.metadata["title"] = path.stem  # The footage loops, and equal files count as copies.
        stream = video.add_stream_from_template(like)
        for index, packet in enumerate(packets):
            copy = av.Packet(bytes(packet))
            copy.pts = copy.dts = round(index / RATE_HZ / packet.time_base)
            copy.time_base, copy.stream, copy.is_keyframe = (
                packet.time_base,
                stream,
                packet.is_keyframe,
            )
            video.mux(copy)
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=1000)
    parser.add_argument("--seconds", type=int, default=2, help="of each file")
    options = parser.parse_args()
    each = options.seconds * RATE_HZ
    with tempfile.TemporaryDirectory() as name:
        folder, street = Path(name), list(excerpt(PETS09, 0, LOOP_S))
        (config := folder / "coopd.toml").write_text(
            tomlkit.dumps({"sources": {"street": DATED | {"folder": name}}})
        )
        with av.open(write_clip(folder / "loop.mp4", street + street[::-1], RATE_HZ)) as loop:
            like = loop.streams.video[0]
            packets = [packet for packet in loop.demux(like) if packet.size]
            footage = list(itertools.islice(itertools.cycle(packets), options.files * each))
            times = (START + timedelta(seconds=n * options.seconds) for n in range(options.files))
            files = [
                remux(footage[n * each :][:each], like, folder / f"{time:%Y%m%d_%H%M%S}.mp4")
                for n, time in enumerate(times)
            ]
            whole = remux(footage, like, folder / "whole.mp4")
        for title, videos in (
            ("One file", [whole]),
            ("A tenth", files[: len(files) // 10]),
            ("All", files),
        ):
            command = (
                sys.executable,
                "-m",
                "coopd",
                "analyze",
                "--source",
                "street",
                "--format",
                "json",
            )
            places = {"COOPD_CONFIG": str(config), "COOPD_STATE_DIR": str(folder / title)}
            done = run([*command, *videos], places)
            passages = sum(row["passages"] for row in done.rows)
            print(f"{title}: {done.wall_s:.1f} s, {done.peak_mb:.0f} MB, {passages} passages")


if __name__ == "__main__":
    main()
