"""How long the CPUs have been busy, to the nanosecond where the kernel tells.

It is the time that is not idle, which the kernel clocks; busy time it only samples at each tick.
"""

import os
import re
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ctbench.agent import paths
from ctbench.agent.instruments import processes

_RESTS = re.compile(
    rb"^cpu: (\d+)$.*?\.idle_sleeptime *: (\d+).*?\.iowait_sleeptime *: (\d+)", re.M | re.S
)


class Spent(NamedTuple):
    """Since the kernel's start, or between two readings."""

    seconds: float
    busy_s: float  # Over all cores.
    apart_s: float  # The agent's and the peers' part of that.
    step_s: float  # How far `busy_s` may be off.

    def since(self, earlier: "Spent") -> "Spent":
        spans = (now - then for now, then in zip(self[:3], earlier, strict=False))
        return Spent._make((*spans, max(self.step_s, earlier.step_s)))

    @property
    def measured_s(self) -> float:
        return max(0.0, self.busy_s - self.apart_s)


def read(cores: int, proc: Path = Path("/proc")) -> Spent:
    busy, step = _busy_by_timers(cores, proc), 0.0
    if busy is None:
        tick = 1 / os.sysconf("SC_CLK_TCK")
        idle, iowait = (proc / "stat").read_bytes().split(None, 6)[4:6]
        busy, step = cores * time.monotonic() - (int(idle) + int(iowait)) * tick, 2 * tick
    own = time.process_time()
    return Spent(time.monotonic(), busy, own + _peers_seconds(), step)


def rests_ns(timer_list: bytes) -> dict[int, int]:
    return {int(cpu): int(idle) + int(iowait) for cpu, idle, iowait in _RESTS.findall(timer_list)}


def _busy_by_timers(cores: int, proc: Path) -> float | None:
    """A sleeping CPU's counter is stale, so each is read while this process runs on it."""
    allowed, busy = os.sched_getaffinity(0), []
    try:
        with suppress(OSError):
            for cpu in sorted(allowed):
                os.sched_setaffinity(0, {cpu})
                # Zero in a kernel whose tick never stops.
                if rested := rests_ns((proc / "timer_list").read_bytes()).get(cpu):
                    busy.append(time.monotonic_ns() - rested)
    finally:
        os.sched_setaffinity(0, allowed)
    return sum(busy) / 1e9 if len(busy) == cores else None


def _peers_seconds() -> float:
    peers = paths.CGROUPS / "system.slice" / processes.PEERS_UNIT / "cpu.stat"
    return int(peers.read_text().split()[1]) / 1e6 if peers.exists() else 0
