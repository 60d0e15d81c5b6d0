"""iperf3's and netperf's servers, on one address of this computer."""

import atexit
import socket
import subprocess
import time
from collections.abc import Callable
from typing import NoReturn

from ctbench.workloads.protocol import IPERF_PORT, NETPERF_PORT


def on_address(address: str) -> list[Callable[[], NoReturn]]:
    return [
        _started(["iperf3", "-s", "-B", address], address, IPERF_PORT),
        _started(["netserver", "-D", "-4", "-L", address], address, NETPERF_PORT),
    ]


def _started(command: list[str], address: str, port: int) -> Callable[[], NoReturn]:
    socket.create_server((address, port)).close()  # Raises if it is not ours to listen on.
    server = subprocess.Popen([*command, "-p", str(port)], stdout=subprocess.DEVNULL)
    atexit.register(server.terminate)

    def watch() -> NoReturn:
        raise OSError(f"{command[0]} ended with status {server.wait()}")

    while server.poll() is None:
        with socket.socket() as probe:
            if probe.connect_ex((address, port)) == 0:
                return watch
        time.sleep(0.05)
    return watch()
