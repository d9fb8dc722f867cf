import subprocess
import sys
from contextlib import ExitStack

import pytest

from coopd.serving import serving
from coopd.web.access import Access
from tests.daemon.conftest import clip, daemon, inbox, rtsp, street, watched, zones
from tests.sinks.conftest import certificates, receiver

__all__ = [
    "certificates",
    "clip",
    "daemon",
    "inbox",
    "receiver",
    "rtsp",
    "street",
    "watched",
    "zones",
]


@pytest.fixture
def start():
    """Runs a command that serves, and gives the link that it prints."""
    with ExitStack() as stack:

        def run(*arguments):
            command = [sys.executable, "-m", "coopd", *map(str, arguments)]
            server = stack.enter_context(
                subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
            )
            stack.callback(server.terminate)
            return server.stdout.readline().strip()

        yield run


@pytest.fixture
def serve():
    """The same, sooner, for a site that a function makes in this process."""
    with ExitStack() as stack:

        def run(make):
            access = Access()
            port = stack.enter_context(serving(make(access), "127.0.0.1", 0))
            return f"http://127.0.0.1:{port}/?token={access.token}"

        yield run
