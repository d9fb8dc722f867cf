import os
from contextlib import ExitStack, closing
from pathlib import Path
from types import SimpleNamespace

import pytest
import trustme

from tests.daemon.conftest import daemon, inbox, rtsp, watched, zones
from tests.sinks.servers import Mosquitto, Postgres, Receiver
from tests.store.conftest import box, console, writer

__all__ = ["box", "console", "daemon", "inbox", "rtsp", "watched", "writer", "zones"]


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    folder, authority = tmp_path_factory.mktemp("tls"), trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    issued = authority.issue_cert("127.0.0.1")
    issued.private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")
    return SimpleNamespace(ca=str(folder / "ca.pem"), server=str(folder / "server.pem"))


@pytest.fixture
def mosquitto(tmp_path, program, certificates):
    """Starts a broker, with any further lines of its access list."""
    path = f"{os.environ['PATH']}:/usr/sbin"
    programs = program("mosquitto", path), program("mosquitto_passwd")
    with ExitStack() as stack:
        yield lambda rules="": stack.enter_context(
            closing(Mosquitto(tmp_path, programs, certificates, rules))
        )


@pytest.fixture
def receiver(certificates):
    with closing(Receiver(certificates)) as started:
        yield started


@pytest.fixture(scope="session")
def postgres(program, certificates):
    folders = [*sorted(Path("/usr/lib/postgresql").glob("*/bin")), os.environ["PATH"]]
    initdb = program("initdb", ":".join(map(str, folders)))
    with closing(Postgres(initdb, certificates)) as server:
        yield server
