"""The server that releases come from, and the folder that it serves."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager

from ctbench.agent import paths
from ctbench.agent.commands import Commands
from ctbench.agent.services import peers
from ctbench.formats.suites.update import COUNT_SOCKET, HTTP

WORK = paths.STATE / "update"
SERVED = WORK / "served"
HOST = "{}:{}".format(*HTTP)


@contextmanager
def serving(commands: Commands, *options: str) -> Iterator[None]:
    """Among the peers, so that its CPU time and its memory are accounted apart."""
    SERVED.mkdir(parents=True, exist_ok=True)
    with peers.serving(commands, f"--releases={SERVED}", *options):
        yield


def bytes_served() -> int:
    """In both directions, since `serving` began."""
    with socket.socket(socket.AF_UNIX) as server:
        server.connect(str(paths.TALLIES / COUNT_SOCKET))
        return int(server.recv(32))
