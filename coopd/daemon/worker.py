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
import threading
import tomllib
from contextlib import suppress
from pathlib import Path

from coopd.config.load import from_table
from coopd.config.schema import Config
from coopd.daemon.camera_work import CameraWork
from coopd.daemon.channel import Channel
from coopd.daemon.file_work import FileWork
from coopd.daemon.messages import (
    AnySetup,
    CameraSetup,
    FilesSetup,
    Loaded,
    Refused,
    Setup,
    SinkCheck,
    SinkSetup,
)
from coopd.daemon.pulse import Pulse
from coopd.engine.guard import Meter
from coopd.engine.pipeline import Pipeline
from coopd.engine.plan import Plan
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
    setup: Setup = channel.receive(AnySetup)
    try:
        file = Path(setup.config_file) if setup.config_file else None
        config = from_table(tomllib.loads(setup.toml), file)
        match setup:
            case CameraSetup():
                pipeline, pulse = _load(channel, suspect, config, setup)
                CameraWork(channel, pulse, pipeline, setup.source).run()
            case FilesSetup():
                os.nice(setup.niceness)
                pipeline, pulse = _load(channel, suspect, config, setup)
                FileWork(channel, pulse, pipeline).run()
            case SinkSetup():
                from coopd.daemon.sink_work import SinkWork

                SinkWork(channel, Plan(config), setup.name).run(setup.suspect)
            case SinkCheck():
                from coopd.daemon.sink_work import check_sinks

                channel.send(Loaded(sinks=check_sinks(channel, Plan(config))))
    except CoopdError as error:
        channel.send(Refused(str(error)))


def _load(
    channel: Channel, suspect: mmap.mmap, config: Config, setup: CameraSetup | FilesSetup
) -> tuple[Pipeline, Pulse]:
    pipeline = Pipeline(config, threads=setup.threads)
    pipeline.quarantined, pipeline.meter = setup.quarantined, SharedMeter(suspect)
    analyzers = tuple(each.name for each in pipeline.plan.analyzers)
    channel.send(Loaded(analyzers, threading.get_ident()))
    return pipeline, Pulse(channel, pipeline.meter)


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
