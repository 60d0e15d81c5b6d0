"""Containers in which the agent can run tools."""

import json
import select
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from ctbench.agent.bench import Bench
from ctbench.agent.failures import StepFailed
from ctbench.agent.services.containers import Container, host_address, own_address, workload
from ctbench.formats.apps.services import Network

_BARE = Container("tools", [])
_LOG_LINES = 40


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

    def finish(self) -> Reply:
        while not select.select([self._link], [], [], 1)[0]:
            self.throttled |= self._bench.board.throttling()
        with self._link.makefile() as replies:
            line = replies.readline()
        if not line.endswith("\n"):
            raise dead(self._bench, self.container)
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
    bench: Bench, network: Network | None = None, like: Container = _BARE, count: int = 1
) -> Iterator[list[Shell]]:
    """`like` says what they are given. With no network named, they get the engine's usual one."""
    network = network or bench.engine.networks[0]
    with ExitStack() as cleanup:
        door = cleanup.enter_context(listening(bench, network))
        command = workload("runner", *door.getsockname())
        containers = [
            like._replace(name=f"{like.name}{n}", command=command, address=own_address(network, n))
            for n in range(count)
        ]
        cleanup.callback(bench.engine.stop, containers)
        shells = []
        for container in containers:
            bench.engine.start(container)
            link = cleanup.enter_context(answer(bench, door, container))
            shells.append(Shell(bench, container, link))
        yield shells


def listening(bench: Bench, network: Network) -> socket.socket:
    """A port that only the device and its containers can reach."""
    if network == "bridge":
        bench.engine.prepare_bridge()
    return socket.create_server((host_address(network), 0))


def answer(bench: Bench, door: socket.socket, container: Container) -> socket.socket:
    if not select.select([door], [], [], bench.commands.seconds)[0]:
        raise dead(bench, container)
    return door.accept()[0]


def port_opens(address: str, port: int) -> bool:
    with socket.socket() as probe:
        probe.settimeout(1)
        return probe.connect_ex((address, port)) == 0


def dead(bench: Bench, container: Container) -> StepFailed:
    cause = "has ended"
    if bench.engine.is_running(container):
        cause = f"runs, but did not answer within deadline_seconds, {bench.commands.seconds:.0f} s"
    return failed(bench, container, cause)


def failed(bench: Bench, container: Container, cause: str, complaint: str = "") -> StepFailed:
    """`cause` is in ctbench's own words, and `complaint` in the engine's."""
    words = f"the container {container.name} {cause}"
    said = f"{words}: {complaint}" if complaint else words
    log = bench.engine.log(container, _LOG_LINES) or "empty"
    return StepFailed("dead-container", f"{said}. Its log: {log}", words)
