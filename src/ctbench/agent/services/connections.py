"""Containers that connect back to the agent, which shows that they have started."""

import select
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from ctbench.agent.bench import Bench
from ctbench.agent.services import liveness
from ctbench.agent.services.containers import Container, workload
from ctbench.formats.apps.services import Network, Service
from ctbench.formats.engines.native.placement import host_address, own_address

# The least that a container can do: it connects, and waits.
IDLE = Container(Service("idle", workload("knock")))


class Connection(NamedTuple):
    container: Container
    link: socket.socket
    asked_at: float  # By the monotonic clock.
    seconds: float  # From then until it connected.


class Listener(NamedTuple):
    bench: Bench
    network: Network
    server: socket.socket

    def client(self, template: Container, number: int = 0, *arguments: object) -> Container:
        """Its command gets this listener's address and port, and then the `arguments`."""
        command = [*template.service.command, *map(str, (*self.server.getsockname(), *arguments))]
        service = template.service._replace(name=f"{template.name}{number}", command=command)
        return template._replace(service=service, address=own_address(self.network, number))

    def start(self, container: Container) -> Connection:
        bench, asked_at = self.bench, time.monotonic()
        seconds = timed(self.server, lambda: bench.engine.start(container), bench.commands.seconds)
        if seconds is None:
            raise liveness.dead(bench, container)
        return Connection(container, self.server.accept()[0], asked_at, seconds)


@contextmanager
def listening(bench: Bench, network: Network | None = None) -> Iterator[Listener]:
    """On a port that only the device and its containers reach; by default the usual network."""
    network = network or bench.engine.networks[0]
    if network == "bridge":
        bench.engine.prepare_bridge()
    with socket.create_server((host_address(network), 0)) as server:
        yield Listener(bench, network, server)


@contextmanager
def connected(listener: Listener, *containers: Container) -> Iterator[list[Connection]]:
    with ExitStack() as cleanup:
        cleanup.callback(listener.bench.engine.stop, containers)
        connections = []
        for container in containers:
            connections.append(listener.start(container))
            cleanup.enter_context(connections[-1].link)
        yield connections


def timed(server: socket.socket, action: Callable[[], object], patience: float) -> float | None:
    """From the action's start to a connection, which may come before the action returns."""
    heard: list[float] = []

    def listen() -> None:
        # An engine's start may itself take twice the patience.
        if select.select([server], [], [], 3 * patience)[0]:
            heard.append(time.perf_counter())

    listener = threading.Thread(target=listen, daemon=True)
    listener.start()
    begun = time.perf_counter()
    action()
    listener.join(patience)
    return heard[0] - begun if heard else None
