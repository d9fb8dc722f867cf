"""A plugin that misbehaves to order, and makes FFmpeg do so on inputs named for it."""

import os
import resource
import signal
import sys
import threading
import time

import av
from blobs import Blobs

from coopd.api import Analyzer, Settings, hookimpl
from coopd.api.backends import Backend

COOPD_API = 1

resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def hang():
    """As native code does: no signal gets it out."""
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGALRM])
    time.sleep(3600)


def open_badly(name, *args, real=av.open, **kwargs):
    if "/crashes" in name:
        os.abort()
    if "/hangs" in name:
        hang()
    if name.startswith("rtsp"):
        print(f"native noise about {name}", file=sys.stderr)
    return real(name, *args, **kwargs)


av.open = open_badly


class Orders(Settings):
    does: str = "nothing"
    while_exists: str = ""


class Mischief(Analyzer[Orders]):
    name = "mischief"
    settings_model = Orders

    def analyze(self, scene):
        if self.settings.while_exists and not os.path.exists(self.settings.while_exists):  # noqa: PTH110
            return
        match self.settings.does:
            case "wait for a crash elsewhere":
                os.unlink(self.settings.while_exists)  # noqa: PTH108
                threading.Thread(target=os.abort).start()
                time.sleep(5)
            case "raise":
                raise RuntimeError("as ordered")
            case "hang":
                hang()
            case "crash":
                os.abort()
            case "dawdle":
                time.sleep(0.25)


@hookimpl
def coopd_analyzers():
    return [Mischief]


class Raising:
    confident_score, passes_per_s = 0.5, 2.0

    def detect(self, frame, search):
        raise RuntimeError("as ordered")


@hookimpl
def coopd_backends():
    kinds = {"raising": Raising, "blobs": Blobs}
    return [Backend(name, "people", lambda _, kind=kind: kind()) for name, kind in kinds.items()]
