"""Containers in which the agent can run tools."""

import json
import select
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from ctbench.agent.bench import Bench
from ctbench.agent.deadlines import wait_for
from ctbench.agent.failures import StepFailed
from ctbench.agent.services import liveness
from ctbench.agent.services.connections import connected, listening
from ctbench.agent.services.containers import Container, workload
from ctbench.formats.apps.services import Network, Service
from ctbench.formats.engines.native.placement import host_address

_BARE = Service("tools", [])


class Reply(NamedTuple):
    output: str
    error: str = ""


class Shell:
    def __init__(self, bench: Bench, container: Container, link: socket.socket) -> None:
        self._bench, self.container, self._link = bench, container, link
        self.address = container.address or host_address("host")
        self.throttled: set[str] = set()

    def begin(self, command: list[str], seconds: float, folder: Path | None = None) -> None:
        """`seconds` is what it should take; it may take twice that and a deadline more."""
        self._send(command, 2 * seconds + self._bench.commands.seconds, folder)

    def leave_running(self, command: list[str]) -> Reply:
        self._send(command, None, None)
        return self.finish()

    def listens_on(self, port: int) -> bool:
        """Waits for a server that was left running."""
        return wait_for(
            lambda: liveness.port_opens(self.address, port), self._bench.commands.seconds
        )

    def finish(self) -> Reply:
        while not select.select([self._link], [], [], 1)[0]:
            self.throttled |= self._bench.board.throttling()
        with self._link.makefile() as replies:
            line = replies.readline()
        if not line.endswith("\n"):
            raise liveness.dead(self._bench, self.container)
        return Reply(**json.loads(line))

    def run(self, command: list[str], seconds: float = 0, folder: Path | None = None) -> Reply:
        self.begin(command, seconds, folder)
        return self.finish()

    def output(self, command: list[str], seconds: float = 0) -> str:
        """Of a command that the step cannot do without."""
        reply = self.run(command, seconds)
        if reply.error:
            raise StepFailed("command", reply.error)
        return reply.output

    def _send(self, command: list[str], seconds: float | None, folder: Path | None) -> None:
        request = {"command": command, "seconds": seconds, "folder": folder and str(folder)}
        self._link.sendall(json.dumps(request).encode() + b"\n")


@contextmanager
def opened(
    bench: Bench,
    service: Service = _BARE,
    network: Network | None = None,
    count: int = 1,
    volume: Path | None = None,
) -> Iterator[list[Shell]]:
    """`service` says what they are given, and needs no command."""
    template = Container(service._replace(command=workload("runner")), volume=volume)
    with listening(bench, network) as listener:
        clients = (listener.client(template, number) for number in range(count))
        with connected(listener, *clients) as connections:
            yield [Shell(bench, one.container, one.link) for one in connections]
