"""The fork server: it loads the libraries and networks once, and forks each worker from itself.

So the workers share that memory. It loads no plugin, and has one thread, which makes forking safe.
`forks.py` runs it, with the descriptor of a socket as its argument and a `Setup` as its input.
"""

import ctypes
import gc
import json
import os
import select
import signal
import socket
import sys
import traceback
from collections.abc import Sequence
from contextlib import suppress

from coopd.config.schema import Config
from coopd.daemon.workers import worker
from coopd.daemon.workers.channel import checked
from coopd.daemon.workers.messages import Setup
from coopd.errors import CoopdError
from coopd.models.preloaded import preloading
from coopd.perception.face import FaceReader
from coopd.perception.face.finder import WholeImageFaces
from coopd.perception.people import create_detector
from coopd.perception.skeleton import SkeletonReader

PR_SET_PDEATHSIG = 1
DESCRIPTORS = 4
"""In a request: the worker's lifeline socket, output pipe, channel and `SharedMeter` file."""


def preload(config: Config) -> None:
    """Load the networks that workers will share, each with one thread.

    A network's threads do not survive a fork, so a worker with several loads its own DETR.
    """
    with preloading(), suppress(CoopdError):  # The worker will report it.
        SkeletonReader(config)
        if not config.privacy.body_only:
            WholeImageFaces(config)
            FaceReader(config).load_details(eyes=True, hands=True)
        create_detector(config, threads=1)


class ForkServer:
    """Forks a worker for each request, passes signals on to it, and reports its exit.

    Each worker has a lifeline: a socket between this server and the daemon's `Forked`.
    """

    def __init__(self, control: socket.socket) -> None:
        self._control, self._listening = control, {control}
        self._lifelines: dict[socket.socket, int] = {}
        """Each worker's pid, by its lifeline."""
        self._exited, self._wake = socket.socketpair()
        self._wake.setblocking(False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.set_wakeup_fd(self._wake.fileno())

    def run(self) -> None:
        """Serve until the daemon has closed the control socket, and the last worker has ended."""
        while self._listening or self._lifelines:
            [ready, *_], _, _ = select.select([self._exited, *self._listening], [], [])
            if ready is self._exited:
                self._reap()
            elif ready is not self._control:
                self._signal(ready)
            elif descriptors := socket.recv_fds(ready, 1, DESCRIPTORS)[1]:
                self._fork(socket.socket(fileno=descriptors[0]), descriptors[1:])
            else:
                self._listening.remove(ready)

    def _fork(self, lifeline: socket.socket, descriptors: Sequence[int]) -> None:
        pid = None
        with suppress(OSError):  # Short of memory, the other workers must go on.
            pid = os.fork()
        if pid == 0:
            signal.set_wakeup_fd(-1)
            for each in (self._control, self._exited, self._wake, lifeline, *self._lifelines):
                each.close()
            _become_worker(*descriptors)
        for descriptor in descriptors:
            os.close(descriptor)
        if pid is None:
            lifeline.close()
        else:
            self._lifelines[lifeline] = pid
            self._listening.add(lifeline)
            _tell(lifeline, pid)

    def _signal(self, lifeline: socket.socket) -> None:
        """Pass on a signal. A closed lifeline kills, so no hung worker outlives the daemon."""
        number = b""
        with suppress(ConnectionError):
            number = lifeline.recv(1)
        os.kill(self._lifelines[lifeline], ord(number) if number else signal.SIGKILL)
        if not number:
            self._listening.remove(lifeline)

    def _reap(self) -> None:
        self._exited.recv(1)
        for lifeline, pid in list(self._lifelines.items()):
            has_ended, status = os.waitpid(pid, os.WNOHANG)
            if has_ended:
                _tell(lifeline, os.waitstatus_to_exitcode(status))
                del self._lifelines[lifeline]
                self._listening.discard(lifeline)
                lifeline.close()


def _tell(lifeline: socket.socket, number: int) -> None:
    with suppress(ConnectionError):
        lifeline.send(str(number).encode())


def _become_worker(output: int, channel: int, suspect: int) -> None:
    try:
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
        for number in signal.SIGTERM, signal.SIGCHLD:
            signal.signal(number, signal.SIG_DFL)
        for standard in sys.stdout, sys.stderr:
            os.dup2(output, standard.fileno())
        os.close(output)
        worker.main(channel, suspect)
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)  # A reader may be stuck in FFmpeg.


def main() -> None:
    """Preload the networks, then serve the daemon."""
    # systemd signals every process. If this one exited, the workers would be killed mid-shutdown.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    control = socket.socket(fileno=int(sys.argv[1]))
    preload(worker.config_of(checked(Setup, json.load(sys.stdin))))
    gc.freeze()  # Collecting garbage writes to every object, which would unshare its page.
    ForkServer(control).run()


if __name__ == "__main__":
    main()
