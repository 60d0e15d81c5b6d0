"""How much memory can be taken from the whole system before the applications suffer.

`used` leaves out cached code and data. Those that are needed show here, as a falling rate.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Protocol

from ctbench.agent import applications, balloon, machine
from ctbench.agent.bench import Bench
from ctbench.agent.commands import Commands
from ctbench.agent.findings import Measure
from ctbench.agent.suites import Suite
from ctbench.formats.plan import Plan, number, whole
from ctbench.formats.results import Reading

STEP_MIB = whole("headroom.step_mib", 8, 1, 1024)
STEP_SECONDS = whole("headroom.step_seconds", 10, 1, 600)
TOLERANCE = number("headroom.tolerance_percent", 10, 1, 99)

# Free memory is nobody's, so all of it but this goes in the first step.
_MARGIN_MIB = 64
_MOST_RECLAIMED_MIB = 256  # An allowance.
_STALL_SECONDS = 20
_WATCHDOG = (
    *("org.freedesktop.systemd1", "/org/freedesktop/systemd1"),
    *("org.freedesktop.systemd1.Manager", "RuntimeWatchdogUSec"),
)


class Taker(Protocol):
    mib: int

    def take(self, mib: int) -> None: ...


def measure(bench: Bench) -> Reading:
    plan = bench.plan
    with applications.running(bench) as running:

        def rate() -> float:
            before, start = sum(running.counters().values()), time.monotonic()
            time.sleep(plan[STEP_SECONDS])
            return (sum(running.counters().values()) - before) / (time.monotonic() - start)

        machine.drop_caches()
        time.sleep(plan[STEP_SECONDS])  # What is needed comes back.
        start, usual, kills = time.monotonic(), rate(), machine.oom_kills()
        running.prove(running.counters(), start)
        least = usual * (1 - plan[TOLERANCE] / 100)

        def trouble() -> str:
            # One slow spell may be chance, or the reclaiming itself.
            slow = rate() < least and machine.oom_kills() == kills and rate() < least
            if machine.oom_kills() > kills:
                return "a killed process"
            return "a stalled system" if taker.has_burst() else "a missed rate" * slow

        hold_seconds = 2 * plan[STEP_SECONDS] + _STALL_SECONDS
        with _watchdog_off(bench.commands), balloon.empty(hold_seconds) as taker:
            first = max(plan[STEP_MIB], machine.free_mib() - _MARGIN_MIB)
            taken, ended_by = squeeze(taker, first, plan[STEP_MIB], trouble)

    values = {}
    for name, mib in {"memory": taken, "needed": machine.ram_mib() - taken}.items():
        kind = Measure("MiB", "memory", "higher" if name == "memory" else "lower")
        one = kind.of(mib) if taken else kind.lacking(f"the first step already ended in {ended_by}")
        one["resolution"] = plan[STEP_MIB]
        values[f"headroom.{name}"] = one
    facts = {"headroom ended by": ended_by}
    return {"values": values, "facts": facts, "unmet": running.unmet, "raw": {"rate": usual}}


@contextmanager
def _watchdog_off(commands: Commands) -> Iterator[None]:
    """With its code evicted, systemd would miss the hardware's 15 s and reset the board."""
    setting = commands.run("busctl", "get-property", *_WATCHDOG).split()
    commands.run("busctl", "set-property", *_WATCHDOG, "t", "0")
    try:
        yield
    finally:
        commands.run("busctl", "set-property", *_WATCHDOG, *setting)


def squeeze(taker: Taker, first: int, step: int, trouble: Callable[[], str]) -> tuple[int, str]:
    """The most MiB that were gone with no trouble, and what happened at the next step."""
    borne = 0
    while True:
        try:
            taker.take(step if borne else first)
        except OSError:
            return borne, "the kernel's refusal of more"
        if ended_by := trouble():
            return borne, ended_by
        borne = taker.mib


def seconds(plan: Plan) -> float:
    steps = 4 + _MOST_RECLAIMED_MIB / plan[STEP_MIB]
    return steps * plan[STEP_SECONDS] + applications.overhead_seconds(plan)


# Last, since it leaves the caches empty and may have had daemons killed.
SUITE = Suite("headroom", "end", measure, seconds, (STEP_MIB, STEP_SECONDS, TOLERANCE))
