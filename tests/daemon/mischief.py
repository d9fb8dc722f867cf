"""A plugin that misbehaves to order, and makes FFmpeg do so on inputs named for it."""

import os
import resource
import signal
import sys
import time

import av

from coopd.api import Analyzer, Settings, hookimpl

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


class Mischief(Analyzer[Orders]):
    name = "mischief"
    settings_model = Orders

    def analyze(self, scene):
        match self.settings.does:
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
