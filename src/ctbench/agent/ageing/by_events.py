"""Makes health checks, log lines and restarts as fast as they go, and samples between them."""

import os
import select
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle, islice

from ctbench.agent.ageing.history import History
from ctbench.agent.ageing.holdings import Holdings
from ctbench.agent.bench import Bench
from ctbench.agent.failures import StepFailed
from ctbench.agent.instruments import cgroups
from ctbench.agent.services import liveness
from ctbench.agent.services.applications import RunningApplication
from ctbench.agent.services.containers import Container
from ctbench.formats.measuring.phases import SETTLE_SECONDS
from ctbench.formats.suites import soak

# Makes so many events.
Events = Callable[[int], None]

LINE_BYTES = 100
_PIDFD_GETFD = 438  # The system call's number on every architecture.


def age(bench: Bench, holdings: Holdings, event: str, count: int, make: Events) -> History:
    """Its last sample is taken after a rest, in which a mere backlog goes."""
    history, start, done = History(), time.monotonic(), 0
    for number in range(1, soak.EVENT_SAMPLES + 1):
        due = count * number // soak.EVENT_SAMPLES
        make(due - done)
        done = due
        bench.say(f"soak: {done} of {count} {soak.EVENTS[event]}s")
        time.sleep(SETTLE_SECONDS)
        history.events.append(done)
        history.add(time.monotonic() - start, holdings.read())
    time.sleep(soak.RECOVERY_SECONDS)
    history.events.append(done)
    history.add(time.monotonic() - start, holdings.read())
    return history


def health_checks(bench: Bench, checked: Sequence[Container]) -> Events:
    in_turn = cycle(checked)

    def make(count: int) -> None:
        for container in islice(in_turn, count):
            tries = range(container.service.health.retries)
            if not any(bench.engine.is_healthy(container) for _ in tries):
                raise liveness.failed(bench, container, "fails its health check")

    return make


@contextmanager
def log_lines(container: Container) -> Iterator[Events]:
    """Into the standard output of its first process, and so by the way that its own lines take."""
    output = _standard_output(cgroups.own_processes(container)[0])

    def make(count: int) -> None:
        for number in range(count):
            select.select([], [output], [])  # The service may have made it non-blocking.
            os.write(output, (b"ctbench soak %d " % number).ljust(LINE_BYTES - 1, b".") + b"\n")

    try:
        yield make
    finally:
        os.close(output)


def restarts(bench: Bench) -> Events:
    """Of all services, in new containers."""

    def make(count: int) -> None:
        for _ in range(count):
            running = RunningApplication(bench)
            try:
                running.start()
            finally:
                running.stop()

    return make


def _standard_output(pid: int) -> int:
    """It may be a socket, which cannot be opened by its name in /proc."""
    import ctypes  # Only this suite pays for its memory.

    process = os.pidfd_open(pid)
    arguments = map(ctypes.c_long, (_PIDFD_GETFD, process, 1, 0))
    output = int(ctypes.CDLL(None, use_errno=True).syscall(*arguments))
    os.close(process)
    if output < 0:
        cause = f"a service's output is out of reach: {os.strerror(ctypes.get_errno())}"
        raise StepFailed.own("command", f"{cause}; set soak.log_lines = 0")
    return output
