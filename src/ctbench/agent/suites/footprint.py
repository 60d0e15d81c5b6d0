"""Memory with more and more idle containers, and the time to recover from a killed process."""

import os
import select
import signal
import socket
import time
from contextlib import ExitStack, suppress

from ctbench.agent.bench import Bench
from ctbench.agent.deadlines import wait_for
from ctbench.agent.failures import StepFailed
from ctbench.agent.instruments import processes
from ctbench.agent.services import liveness
from ctbench.agent.services.connections import IDLE, Listener, connected, listening, timed
from ctbench.agent.services.containers import Container
from ctbench.agent.windows import spans
from ctbench.formats.measuring.metrics import Values
from ctbench.formats.results import Reading
from ctbench.formats.suites import footprint

_CONTAINER, _DAEMON = (footprint.RECOVERY.at(victim=name) for name in ("container", "daemon"))


def measure(bench: Bench) -> Reading:
    with listening(bench) as listener:
        used = _memory(bench, listener)
        recoveries = _recoveries(bench, listener)
    fixed, each = line_through(used[1:])
    values = footprint.FIXED.of(fixed) | footprint.EACH.of(each)
    for count, mib in enumerate(used):
        values |= footprint.WITH_IDLE.at(n=count).of(mib)
    return {"values": values | recoveries}


def line_through(used: list[float]) -> tuple[float, float]:
    """Least squares over 1, 2, … containers; what only the first costs is in the intercept."""
    middle, mean = (len(used) + 1) / 2, sum(used) / len(used)
    offsets = [count - middle for count in range(1, len(used) + 1)]
    slope = sum(x * y for x, y in zip(offsets, used, strict=True)) / sum(x * x for x in offsets)
    return mean - slope * middle, slope


def _memory(bench: Bench, listener: Listener) -> list[float]:
    def now() -> float:
        time.sleep(footprint.SETTLE_SECONDS)
        samples = spans.sample(bench, bench.plan[footprint.SECONDS])[0]
        return sum(one.corrected_kib for one in samples) / len(samples) / 1024

    idle = [listener.client(IDLE, number) for number in range(bench.plan[footprint.CONTAINERS])]
    with ExitStack() as cleanup:
        cleanup.callback(bench.engine.stop, idle)
        used, links = [now()], {}
        for container in idle:
            links[cleanup.enter_context(listener.start(container).link)] = container
            used.append(now())
        for link in select.select(links, [], [], 0)[0]:
            raise liveness.dead(bench, links[link])
    return used


def _recoveries(bench: Bench, listener: Listener) -> Values:
    patience = bench.commands.seconds
    container = listener.client(Container(IDLE.service._replace(restart="always")))
    with connected(listener, container):
        time.sleep(footprint.ESTABLISHED_SECONDS)
        victims = [
            process.pid for process in processes.processes() if _is(process, container, bench)
        ]
        seconds = timed(listener.server, lambda: _kill(victims), patience)
        if seconds is None:
            never = f"the container was not back in {patience:.0f} s"
            return _CONTAINER.lacking(never) | _DAEMON.lacking(never)
        with listener.server.accept()[0] as link:
            return _CONTAINER.of(seconds) | _daemon_recovery(bench, listener.server, link)


def _daemon_recovery(bench: Bench, server: socket.socket, link: socket.socket) -> Values:
    """Until the daemon answers, and the container has either lived on or connected again."""
    engine, patience = bench.engine, bench.commands.seconds
    if not engine.units:
        return _DAEMON.lacking(f"{engine.name} has no daemon")
    main = ("systemctl", "show", "--value", "--property=MainPID", engine.units[0])
    victim = bench.commands.run(*main)

    def is_back() -> bool:
        with suppress(StepFailed):
            engine.check()
            waiting = select.select([server, link], [], [], 0)[0]
            return bench.commands.run(*main) != victim and waiting != [link]
        return False

    begun = time.perf_counter()
    _kill([int(victim)])
    if wait_for(is_back, patience):
        return _DAEMON.of(time.perf_counter() - begun)
    engine.prepare()
    return _DAEMON.lacking(f"the daemon and its container were not back in {patience:.0f} s")


def _is(process: processes.Process, container: Container, bench: Bench) -> bool:
    if bench.engine.has_own_kernel:
        return f"{container.full_name}.service" in process.cgroup
    return process.command == container.service.command


def _kill(pids: list[int]) -> None:
    for pid in filter(None, pids):  # systemd gives 0 for a unit with no process.
        os.kill(pid, signal.SIGKILL)
