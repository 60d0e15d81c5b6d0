"""Known loads, read by the code that takes the real measurements."""

from ctbench.agent.bench import Bench
from ctbench.agent.calibration import LoadGenerator, load_generator
from ctbench.formats.results import KnownLoad, Reading, holds
from ctbench.formats.suites.calibration import SECONDS

# A daemon's burst can spoil one reading; a fault in the instrument spoils them all.
_TRIES = 3


def measure(bench: Bench) -> Reading:
    return {"values": {}, "doses": given(bench, bench.plan[SECONDS])}


def given(bench: Bench, seconds: int) -> list[KnownLoad]:
    if bench.engine.has_own_kernel:  # Its clock, its pages and its writes are its own.
        return []
    due = [LoadGenerator.memory]
    if bench.cpu != "emulated":  # Where no other kind gets a verdict.
        due += [
            LoadGenerator.cpu,
            LoadGenerator.writes,
            LoadGenerator.messages,
            LoadGenerator.start,
        ]
    loads: dict[str, KnownLoad] = {}
    for tries in range(1, _TRIES + 1):
        with load_generator(bench, seconds) as container:
            taken = {give: list(give(container)) for give in due}
        loads |= {one["name"]: {**one, "tries": tries} for some in taken.values() for one in some}
        if not (due := [give for give, some in taken.items() if not all(map(holds, some))]):
            break
    return list(loads.values())
