"""Serves `/metrics` and `/health` over HTTP."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from http import HTTPStatus
from pathlib import Path

from flask import Flask, Response
from flask.typing import ResponseReturnValue
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from coopd.daemon.ipc.snapshot import Snapshot
from coopd.daemon.sinks.metrics import MetricsCollector, problems
from coopd.errors import CoopdError
from coopd.serving import serving


@contextmanager
def listening(
    address: tuple[str, int], state_dir: Path, snapshot: Callable[[], Snapshot]
) -> Iterator[None]:
    """Serve at an address for the length of the block. There is no login and no TLS."""
    app, collector = Flask(__name__, static_folder=None), MetricsCollector(state_dir, snapshot)

    @app.get("/health")
    def health() -> ResponseReturnValue:
        found = problems(snapshot())
        status = HTTPStatus.SERVICE_UNAVAILABLE if found else HTTPStatus.OK
        return {"healthy": not found, "problems": found}, status

    @app.get("/metrics")
    def metrics() -> ResponseReturnValue:
        try:
            return Response(generate_latest(collector), content_type=CONTENT_TYPE_PLAIN_0_0_4)
        except CoopdError:
            return "The store cannot be read", HTTPStatus.SERVICE_UNAVAILABLE

    with ExitStack() as stack:
        try:
            stack.enter_context(serving(app, *address))
        except CoopdError as error:
            raise CoopdError(
                f"cannot serve metrics: {error}; change [metrics] host or port"
            ) from None
        yield
