"""Boots that only start the application and note the flash in use. They precede a measuring boot.

That boot's `soak` suite then fits what they noted.
"""

import json
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from ctbench.agent import deadlines, failures, paths
from ctbench.agent.ageing.history import History
from ctbench.agent.ageing.holdings import Holdings
from ctbench.agent.bench import Bench
from ctbench.agent.lifecycle import turn
from ctbench.agent.lifecycle.archive import write_durably
from ctbench.agent.lifecycle.rows import PlannedRow
from ctbench.agent.services import applications, builtin_app
from ctbench.formats.suites import soak

_NOTE = paths.STATE / "reboots.json"
_DEADLINES = 20


class Reboots(NamedTuple):
    run: str = ""  # The measuring run that it is for.
    samples: Sequence[tuple[float, Mapping[str, float]]] = ()  # Seconds up, and MiB by owner.
    failure: str = ""

    def history(self) -> History:
        history, seconds = History(), 0.0
        for number, (uptime, held) in enumerate(self.samples, start=1):
            seconds += uptime
            history.events.append(number)
            history.add(seconds, {soak.FLASH.name: dict(held)})
        # No backlog outlasts a reboot, so the last sample stands for the one after a rest.
        history.events.append(len(self.samples))
        history.add(seconds, {soak.FLASH.name: dict(self.samples[-1][1])})
        return history


def obstacle() -> str:
    if not paths.OWN_SYSTEM.exists():
        return "this system is not ctbench's own"
    return "the card has several engines" if turn.read() else ""


def read() -> Reboots:
    with suppress(OSError, ValueError, TypeError):
        return Reboots(**json.loads(_NOTE.read_bytes()))
    return Reboots()


def takes_this_boot(row: PlannedRow, say: Callable[[str], None]) -> bool:
    """Call it when the row's next run is a measuring one."""
    bench, wanted = row.bench(say), row.plan[soak.REBOOTS]
    if (note := read()).run != row.next_run():
        note = Reboots(row.next_run())
    if note.failure or len(note.samples) >= wanted or obstacle() or applications.refusal(bench):
        return False
    say(f"soak: {len(note.samples) + 1} of {wanted} reboots")
    paths.RUNTIME.mkdir(exist_ok=True)
    _write(note._replace(failure="one of the reboots ended early"))
    try:
        with deadlines.within(_DEADLINES * bench.commands.seconds, "a reboot of the soak"):
            row.trial.system.apply()
            _start_and_stop(bench, is_first=not note.samples)
            sample = time.monotonic(), Holdings(bench, {}).storage_by_owner()
        _write(note._replace(samples=[*note.samples, sample]))
    except Exception as error:
        said = "one of the reboots failed ({kind}: {detail})".format_map(failures.describe(error))
        _write(note._replace(failure=said))
    row.trial.system.release()
    if row.trial.system.needs_power_on():
        row.trial.system.arm()
    return True


def _start_and_stop(bench: Bench, is_first: bool) -> None:
    bench.engine.prepare()
    if builtin_app.network(bench) == "bridge":
        bench.engine.prepare_bridge()
    application = applications.of_plan(bench.plan)
    if not is_first:  # A reboot keeps what the volumes hold.
        application = application._replace(files=None)
    running = applications.RunningApplication(bench, application)
    try:
        running.start()
    finally:
        running.stop()


def _write(note: Reboots) -> None:
    write_durably(_NOTE, json.dumps(note._asdict()).encode())
