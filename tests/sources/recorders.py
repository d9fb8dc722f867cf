"""Writes the wrappings that recorders use, by the layouts that FFmpeg's demuxers read."""

import struct
from datetime import timedelta
from fractions import Fraction

import av
import numpy as np


def encode(path, images, rate=10, form=None, options=None, stamps=None, muxer=None, codec="h264"):
    """`stamps` are in milliseconds, and replace the true ones."""
    with av.open(str(path), "w", form, container_options=muxer or {}) as out:
        stream = out.add_stream(codec, rate=rate, options={"g": str(rate), **(options or {})})
        stream.cctx.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        if stamps:
            stream.codec_context.time_base = stream.time_base = Fraction(1, 1000)
        for index, image in enumerate(images):
            if index == 0:
                stream.cctx.height, stream.cctx.width = image.shape[:2]
            picture = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), format="rgb24")
            picture.pts = stamps[index] if stamps else index
            out.mux(stream.encode(picture))
        out.mux(stream.encode(None))
    return path


def _units(path, images, rate):
    raw = encode(path.with_name("raw.h264"), images, rate, options={"bf": "0"})
    with av.open(str(raw)) as video:
        units = [(bytes(each), each.is_keyframe) for each in video.demux() if each.size]
    raw.unlink()
    return units


def dav(path, images, start, rate=10, sound_from=None):
    """Dahua's. Each frame carries the recorder's local time."""

    def frame(kind, index, extension, payload):
        at = start + timedelta(seconds=index / rate)
        fields = (at.year - 2000, 26), (at.month, 22), (at.day, 17), (at.hour, 12), (at.minute, 6)
        date = sum(value << shift for value, shift in fields) + at.second
        length, millis = 32 + len(extension) + len(payload), index * 1000 // rate % 65536
        head = struct.pack("<B3xIIIHBx", kind, index, length, date, millis, len(extension))
        return b"DHAV" + head + extension + payload + b"dhav" + struct.pack("<I", length)

    height, width = images[0].shape[:2]
    video = bytes([0x80, 0, width // 8, height // 8, 0x81, 0, 2, rate])
    with path.open("wb") as out:
        for index, (unit, is_key) in enumerate(_units(path, images, rate)):
            out.write(frame(0xFD if is_key else 0xFC, index, video, unit))
            if sound_from is not None and index >= sound_from:
                out.write(frame(0xF0, index, bytes([0x83, 1, 0x0E, 2]), bytes(800)))
    return path


def camhi(path, images, rate=10):
    """It ends as real ones do, with an index that is no packet."""
    height, width = images[0].shape[:2]
    with path.open("wb") as out:
        out.write(b"HXVS" + struct.pack("<II4x", width, height))
        for index, (unit, is_key) in enumerate(_units(path, images, rate)):
            out.write(b"HXVF" + struct.pack("<III", len(unit), index * 1000 // rate, 2 - is_key))
            out.write(unit)
        out.write(b"HXFI" + struct.pack("<III", 2000, 1000, 0) + bytes(range(250)) * 8)
    return path


def fragments(folder, images, rate=10):
    """HLS with a header and one-second `.m4s` pieces."""
    folder.mkdir(exist_ok=True)
    muxer = {"hls_segment_type": "fmp4", "hls_time": "1", "hls_list_size": "0"}
    encode(folder / "index.m3u8", images, rate, options={"sc_threshold": "0"}, muxer=muxer)
    return sorted(folder.glob("*.m4s"), key=lambda each: (len(each.name), each.name))
