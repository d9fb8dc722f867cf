from tests.daemon.conftest import daemon, inbox, rtsp, watched, zones
from tests.sinks.conftest import certificates, receiver
from tests.store.conftest import console, writer

__all__ = [
    "certificates",
    "console",
    "daemon",
    "inbox",
    "receiver",
    "rtsp",
    "watched",
    "writer",
    "zones",
]
