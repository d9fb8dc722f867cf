"""A worker process: it loads the models, then serves one camera or the files; or one sink.

Run as `python -m coopd.daemon.worker CHANNEL SUSPECT`, with two inherited descriptors.
"""

import ctypes
import faulthandler
import logging
import mmap
import os
import signal
import socket
import sys
import tomllib
from contextlib import suppress
from pathlib import Path

from coopd.config.load import from_table
from coopd.daemon.camera_work import CameraWork
from coopd.daemon.channel import Channel
from coopd.daemon.file_work import FileWork
from coopd.daemon.messages import Loaded, Refused, Setup
from coopd.daemon.pulse import Pulse
from coopd.engine.guard import Meter
from coopd.engine.pipeline import Pipeline
from coopd.errors import CoopdError

PR_SET_PDEATHSIG = 1


class SharedMeter(Meter):
    """Keeps the running plugin's name in memory that the daemon can read after a crash."""

    def __init__(self, shared: mmap.mmap) -> None:
        vars(self)["_shared"] = shared
        super().__init__()

    def __setattr__(self, name: str, value: object) -> None:
        super().__setattr__(name, value)
        if name == "running":
            shared = vars(self)["_shared"]
            shared[:] = (self.running or "").encode()[: len(shared)].ljust(len(shared))


def work(channel: Channel, suspect: mmap.mmap) -> None:
    setup: Setup = channel.receive(Setup)
    os.nice(setup.niceness)
    try:
        file = Path(setup.config_file) if setup.config_file else None
        config = from_table(tomllib.loads(setup.toml), file)
        if setup.sink or setup.list_sinks:
            from coopd.daemon.sink_work import serve_sinks

            serve_sinks(channel, config, setup)
            return
        pipeline = Pipeline(config, threads=setup.threads)
    except CoopdError as error:
        channel.send(Refused(str(error)))
        return
    plan = pipeline.plan
    plan.analyzers = [each for each in plan.analyzers if each.name not in setup.benched]
    pipeline.meter = SharedMeter(suspect)
    channel.send(Loaded(tuple(each.name for each in plan.analyzers)))
    pulse = Pulse(channel, pipeline.meter)
    if setup.camera is None:
        FileWork(channel, pulse, pipeline).run()
    else:
        CameraWork(channel, pulse, pipeline, setup.camera).run()


def main() -> None:
    # Even a hung worker must not outlive a daemon that was killed.
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
    faulthandler.enable()
    logging.basicConfig(format="%(message)s")
    channel, suspect = map(int, sys.argv[1:])
    os.set_inheritable(channel, False)  # A plugin's child would hide this process's death.
    with suppress(ConnectionError):
        work(Channel(socket.socket(fileno=channel)), mmap.mmap(suspect, 0))
    os._exit(0)  # A reader may be stuck in FFmpeg.


if __name__ == "__main__":
    main()
