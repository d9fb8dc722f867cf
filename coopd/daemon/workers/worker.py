"""A worker process's entry point. It serves one camera, the watched folders, or one sink."""

import faulthandler
import logging
import mmap
import os
import socket
import threading
import tomllib
from contextlib import suppress
from pathlib import Path

from coopd.config.load import from_table
from coopd.config.schema import Config
from coopd.daemon.camera.work import CameraWork
from coopd.daemon.folders.work import FileWork
from coopd.daemon.workers.channel import Channel
from coopd.daemon.workers.heartbeat import Heartbeat
from coopd.daemon.workers.messages import (
    AnySetup,
    CameraSetup,
    FilesSetup,
    Loaded,
    Refused,
    Setup,
    SinkCheck,
    SinkSetup,
)
from coopd.engine.guard import Meter
from coopd.engine.pipeline import Pipeline
from coopd.engine.plan import Plan
from coopd.errors import CoopdError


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
    """Receive the `Setup`, and run the loop that it names. `suspect` is for `SharedMeter`."""
    setup: Setup = channel.receive(AnySetup)
    try:
        config = config_of(setup)
        match setup:
            case CameraSetup():
                pipeline, heartbeat = _load(channel, suspect, config, setup)
                CameraWork(channel, heartbeat, pipeline, setup.source).run()
            case FilesSetup():
                os.nice(setup.niceness)
                pipeline, heartbeat = _load(channel, suspect, config, setup)
                FileWork(channel, heartbeat, pipeline).run()
            case SinkSetup():
                from coopd.daemon.sinks.work import SinkWork

                SinkWork(channel, Plan(config), setup.name).run(setup.suspect)
            case SinkCheck():
                from coopd.daemon.sinks.work import check_sinks

                channel.send(Loaded(sinks=check_sinks(channel, Plan(config))))
    except CoopdError as error:
        channel.send(Refused(str(error)))


def config_of(setup: Setup) -> Config:
    """Parse the configuration that a `Setup` carries."""
    file = Path(setup.config_file) if setup.config_file else None
    return from_table(tomllib.loads(setup.toml), file)


def _load(
    channel: Channel, suspect: mmap.mmap, config: Config, setup: CameraSetup | FilesSetup
) -> tuple[Pipeline, Heartbeat]:
    pipeline = Pipeline(config, threads=setup.threads)
    pipeline.quarantined, pipeline.meter = setup.quarantined, SharedMeter(suspect)
    analyzers = tuple(each.name for each in pipeline.plan.analyzers)
    channel.send(Loaded(analyzers, threading.get_ident()))
    return pipeline, Heartbeat(channel, pipeline.meter)


def main(channel: int, suspect: int) -> None:
    """Serve the daemon, over two descriptors, until it has gone."""
    faulthandler.enable()
    logging.basicConfig(format="%(message)s")
    os.set_inheritable(channel, False)  # A plugin's child would hide this process's death.
    with suppress(ConnectionError):
        work(Channel(socket.socket(fileno=channel)), mmap.mmap(suspect, 0))
