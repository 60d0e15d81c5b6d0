"""Lets hours pass with the application up, and samples rarely."""

import os
import time

from ctbench.agent.ageing.history import History
from ctbench.agent.ageing.holdings import Holdings
from ctbench.agent.bench import Bench
from ctbench.agent.failures import StepFailed
from ctbench.agent.instruments import cgroups, machine
from ctbench.agent.instruments.flash import UsedFlash
from ctbench.agent.services.applications import RunningApplication
from ctbench.formats.measuring.trend import FEWEST_SAMPLES
from ctbench.formats.suites import soak

_USABLE_SHARE = 0.8  # Of the memory and the flash that were free.
_SAY_SECONDS = 900  # The host takes a long silence for a hang.


class Room:
    """A fast leak would fill the system, so the soak also ends when most of the room is gone."""

    def __init__(self, bench: Bench) -> None:
        self._flash = UsedFlash(bench.engine)
        self._at_first = self._free_mib()

    def spent(self) -> float:
        """From 0 to 1, which is all that may be used."""
        pairs = zip(self._free_mib(), self._at_first, strict=True)
        return max(1 - now / first for now, first in pairs if first) / _USABLE_SHARE

    def _free_mib(self) -> list[float]:
        return [machine.available_mib(), *self._flash.free_mib()]


def age(bench: Bench, running: RunningApplication, holdings: Holdings, room: Room) -> History:
    history, length, start = History(), 3600 * bench.plan[soak.HOURS], time.monotonic()
    first = {name: cgroups.own_processes(one)[:1] for name, one in running.lasting.items()}
    said = 0.0
    for number in range(soak.SAMPLES):
        # Uneven, or a cycle in step with the samples would look like a slow rise.
        due = (number + os.urandom(1)[0] / 256) / soak.SAMPLES
        while (passed := time.monotonic() - start) < due * length and room.spent() < due:
            if passed - said >= _SAY_SECONDS:
                said = passed
                bench.say(f"soak: {passed / 3600:.2f} of {length / 3600:g} hours")
            time.sleep(min(due * length - passed, 1 + passed / 50, _SAY_SECONDS / 3))
        history.add(passed, holdings.read())
        for name, container in running.lasting.items():
            if not set(first[name]) & set(cgroups.own_processes(container)):
                ended = f"the container {container.name} ended within {passed / 3600:.2f} hours"
                raise StepFailed.own("dead-container", ended, bench.engine.log(container))
        if room.spent() >= 1 and number >= FEWEST_SAMPLES:
            break
    return history
