"""Gets OpenCV's sample `vtest.avi` (PETS 2009, University of Reading), at its true rate."""

import hashlib
import subprocess
import tarfile
import tempfile
import urllib.request
from fractions import Fraction
from pathlib import Path

import av
import platformdirs

from coopd.errors import CoopdError

URL = "https://raw.githubusercontent.com/opencv/opencv/4.x/samples/data/vtest.avi"
SHA256 = "45cddc9490be69345cbdab64ca583be65987e864ca408038e648db99e10516cf"
TRUE_RATE_HZ = 7
"""The file is tagged 10, at which everyone would seem to hurry."""


def sample_clip() -> Path:
    """The path of the sample clip, which is downloaded and retimed on first use."""
    clip = platformdirs.user_cache_path("coopd", ensure_exists=True) / "vtest.mkv"
    if not clip.exists():
        with tempfile.TemporaryDirectory(dir=clip.parent) as name:
            folder = Path(name)
            (folder / "vtest.avi").write_bytes(_fetch(folder))
            retime(folder / "vtest.avi", folder / clip.name, TRUE_RATE_HZ)
            (folder / clip.name).replace(clip)
    return clip


def retime(source: Path, target: Path, rate_hz: int) -> None:
    """Copy a video at another frame rate, without encoding it again."""
    with av.open(source) as old, av.open(target, "w") as new:
        stream = new.add_stream_from_template(old.streams.video[0])
        stream.codec_context.framerate = Fraction(rate_hz)
        for index, packet in enumerate(p for p in old.demux(video=0) if p.size):
            packet.stream, packet.time_base = stream, Fraction(1, rate_hz)
            packet.pts = packet.dts = index
            packet.duration = 1
            new.mux(packet)


def _fetch(folder: Path) -> bytes:
    causes = []
    for origin, get in ("OpenCV's repository", _from_opencv), ("Debian's opencv-doc", _from_debian):
        print(f"Getting the sample clip from {origin}", flush=True)
        try:
            data = get(folder)
        except (OSError, subprocess.SubprocessError, tarfile.TarError, StopIteration) as error:
            causes.append(f"{origin}: {error}")
            continue
        if hashlib.sha256(data).hexdigest() == SHA256:
            return data
        causes.append(f"{origin}: not the expected file")
    raise CoopdError("\n".join([*causes, "Use a clip of your own: make demo VIDEO=path"]))


def _from_opencv(folder: Path) -> bytes:
    with urllib.request.urlopen(URL, timeout=15) as response:
        return bytes(response.read())


def _from_debian(folder: Path) -> bytes:
    """Take the clip from Debian's opencv-doc package.

    With lists and a cache of its own, apt needs no root and changes nothing on the system.
    """
    (folder / "lists" / "partial").mkdir(parents=True)
    apt = [
        "apt-get",
        "-qq",
        "-o",
        f"Dir::State::Lists={folder}/lists",
        "-o",
        f"Dir::Cache={folder}",
    ]
    for action in ["update"], ["download", "opencv-doc"]:
        subprocess.run([*apt, *action], cwd=folder, check=True, capture_output=True, timeout=600)
    unpack = ["dpkg-deb", "--fsys-tarfile", str(next(folder.glob("opencv-doc*.deb")))]
    with (
        subprocess.Popen(unpack, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as dpkg,
        tarfile.open(fileobj=dpkg.stdout, mode="r|") as files,
    ):
        member = next(m for m in files if m.isfile() and m.name.endswith("/data/vtest.avi"))
        content = files.extractfile(member)
        assert content is not None
        return content.read()
