"""No step may take for ever."""

import os
import signal
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ctbench.agent.failures import StepFailed

# Taken out of the environment, or a container's runtime would answer in the agent's name.
_NOTIFY_SOCKET = os.environ.pop("NOTIFY_SOCKET", None)
_GRACE_SECONDS = 300


@contextmanager
def within(seconds: float, step: str) -> Iterator[None]:
    """Interrupts the step when its time is up; should even that hang, systemd ends the agent."""

    def expire(*_: object) -> None:
        raise StepFailed.own("deadline", f"{step} took more than {seconds:.0f} s")

    signal.signal(signal.SIGALRM, expire)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    _set_watchdog(seconds + _GRACE_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        _set_watchdog(_GRACE_SECONDS)


def wait_for(condition: Callable[[], object], seconds: float, interval: float = 0.1) -> bool:
    end = time.monotonic() + seconds
    while not condition():
        if time.monotonic() >= end:
            return False
        time.sleep(interval)
    return True


def _set_watchdog(seconds: float) -> None:
    if _NOTIFY_SOCKET:
        address = "\0" + _NOTIFY_SOCKET[1:] if _NOTIFY_SOCKET[0] == "@" else _NOTIFY_SOCKET
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
            systemd.sendto(b"WATCHDOG_USEC=%d\nWATCHDOG=1" % int(seconds * 1e6), address)
