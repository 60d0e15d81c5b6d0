"""Containers that only reach a port on the host, and the timer that hears them."""

import select
import socket
import threading
import time
from collections.abc import Callable

from ctbench.agent.bench import Bench
from ctbench.agent.services import tool_exec
from ctbench.agent.services.containers import Container, own_address, workload


def container(bench: Bench, door: socket.socket, number: int = 0) -> Container:
    address = own_address(bench.engine.networks[0], number)
    return Container(f"idle{number}", workload("knock", *door.getsockname()), address)


def start(bench: Bench, door: socket.socket, knocker: Container) -> tuple[float, socket.socket]:
    """The seconds until it knocked, and its connection, on which it waits."""
    seconds = timed(door, lambda: bench.engine.start(knocker), bench.commands.seconds)
    if seconds is None:
        raise tool_exec.dead(bench, knocker)
    return seconds, door.accept()[0]


def timed(door: socket.socket, action: Callable[[], object], patience: float) -> float | None:
    """From the action's start to a knock, which may come before the action returns."""
    heard: list[float] = []

    def listen() -> None:
        if select.select([door], [], [], patience)[0]:
            heard.append(time.perf_counter())

    listener = threading.Thread(target=listen, daemon=True)
    listener.start()
    begun = time.perf_counter()
    action()
    listener.join()
    return heard[0] - begun if heard else None
