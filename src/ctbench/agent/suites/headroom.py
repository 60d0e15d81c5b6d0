"""How much memory can be taken from the whole system before the applications suffer.

`used` leaves out cached code and data. Those that are needed show here, as a falling rate.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Protocol

from ctbench.agent.bench import Bench
from ctbench.agent.commands import Commands
from ctbench.agent.instruments import balloon, machine
from ctbench.agent.services import applications
from ctbench.formats.results import Reading
from ctbench.formats.suites import headroom

# Free memory is nobody's, so all of it but this goes in the first step.
_MARGIN_MIB = 64
_STALL_SECONDS = 20
_WATCHDOG = (
    *("org.freedesktop.systemd1", "/org/freedesktop/systemd1"),
    *("org.freedesktop.systemd1.Manager", "RuntimeWatchdogUSec"),
)


class MemoryHog(Protocol):
    mib: int

    def take(self, mib: int) -> None: ...


def measure(bench: Bench) -> Reading:
    plan = bench.plan
    if reason := applications.refusal(bench):
        return {"values": headroom.TAKEN.lacking(reason) | headroom.NEEDED.lacking(reason)}
    with applications.running(bench) as running:

        def rate() -> float:
            before, start = sum(running.counters().values()), time.monotonic()
            time.sleep(plan[headroom.STEP_SECONDS])
            return (sum(running.counters().values()) - before) / (time.monotonic() - start)

        machine.drop_caches()
        time.sleep(plan[headroom.STEP_SECONDS])  # What is needed comes back.
        start, usual, kills = time.monotonic(), rate(), machine.oom_kills()
        running.prove(running.counters(), start)
        least = usual * (1 - plan[headroom.TOLERANCE] / 100)

        def trouble() -> str:
            # One slow spell may be chance, or the reclaiming itself.
            slow = rate() < least and machine.oom_kills() == kills and rate() < least
            if machine.oom_kills() > kills:
                return "a killed process"
            if hog.has_burst():
                return "a stalled system"
            return "a missed rate" if slow else ""

        hold_seconds = 2 * plan[headroom.STEP_SECONDS] + _STALL_SECONDS
        with _watchdog_off(bench.commands), balloon.empty(hold_seconds) as hog:
            first = max(plan[headroom.STEP_MIB], machine.free_mib() - _MARGIN_MIB)
            taken, ended_by = squeeze(hog, first, plan[headroom.STEP_MIB], trouble)

    step = plan[headroom.STEP_MIB]
    values = headroom.TAKEN.of(taken, step) | headroom.NEEDED.of(machine.ram_mib() - taken, step)
    if not taken:
        reason = f"the first step already ended in {ended_by}"
        values = headroom.TAKEN.lacking(reason) | headroom.NEEDED.lacking(reason)
    facts = {headroom.ENDED_BY: ended_by}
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


def squeeze(hog: MemoryHog, first: int, step: int, trouble: Callable[[], str]) -> tuple[int, str]:
    """The most MiB that were gone with no trouble, and what happened at the next step."""
    borne = 0
    while True:
        try:
            hog.take(step if borne else first)
        except OSError:
            return borne, "the kernel's refusal of more"
        if ended_by := trouble():
            return borne, ended_by
        borne = hog.mib
