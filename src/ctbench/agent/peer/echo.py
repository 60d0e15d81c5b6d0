"""Sends back each byte that it gets, for timing round trips."""

import socket
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NoReturn

from ctbench.workloads.protocol import ECHO_PORT


def on_tcp(address: str) -> Callable[[], NoReturn]:
    return partial(_serve, socket.create_server((address, ECHO_PORT)))


def on_socket(path: Path) -> Callable[[], NoReturn]:
    listener = socket.create_server(str(path), family=socket.AF_UNIX)
    path.chmod(0o666)  # A container's root may be nobody here.
    return partial(_serve, listener)


def _serve(listener: socket.socket) -> NoReturn:
    while True:
        with listener.accept()[0] as link:
            while byte := link.recv(1):
                link.sendall(byte)
