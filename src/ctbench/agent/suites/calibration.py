"""Known doses, read by the code that takes the real measurements."""

from ctbench.agent.bench import Bench
from ctbench.agent.calibration import Dispenser, dispenser
from ctbench.formats.results import Dose, Reading, holds
from ctbench.formats.suites import calibration as own

# A daemon's burst can spoil one reading; a fault in the instrument spoils them all.
_TRIES = 3


def measure(bench: Bench) -> Reading:
    return {"values": {}, "doses": given(bench, bench.plan[own.SECONDS])}


def given(bench: Bench, seconds: int) -> list[Dose]:
    if bench.engine.has_own_kernel:  # Its clock, its pages and its writes are its own.
        return []
    due = [Dispenser.memory]
    if bench.cpu != "emulated":  # Where no other kind gets a verdict.
        due += [Dispenser.cpu, Dispenser.writes, Dispenser.messages, Dispenser.start]
    doses: dict[str, Dose] = {}
    for tries in range(1, _TRIES + 1):
        with dispenser(bench, seconds) as container:
            taken = {give: list(give(container)) for give in due}
        doses |= {one["name"]: {**one, "tries": tries} for some in taken.values() for one in some}
        if not (due := [give for give, some in taken.items() if not all(map(holds, some))]):
            break
    return list(doses.values())
