"""Times the user's stack coming up by itself, which takes two boots before each measuring one.

The first installs the stack. The second finds it running, notes the time, and removes it. So the
measuring boot is like any other, and its `boot` suite only reports what was noted.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ctbench.agent import deadlines, failures, paths
from ctbench.agent.bench import Bench
from ctbench.agent.failures import StepFailed
from ctbench.agent.lifecycle import turn
from ctbench.agent.lifecycle.archive import write_durably
from ctbench.agent.lifecycle.rows import PlannedRow
from ctbench.agent.variants import power_on
from ctbench.agent.variants.system import VariantSystem
from ctbench.formats import planning
from ctbench.formats.apps import applications
from ctbench.formats.results import Role

_NOTE = paths.STATE / "stack-boot.json"
_DEADLINES = 20
_ENDED_EARLY = "a boot that was to time the stack ended early"
_INTERRUPTED = ("interrupted", _ENDED_EARLY, _ENDED_EARLY)


class Note(NamedTuple):
    run: str = ""  # The measuring run that it is for.
    installed: tuple[str, ...] = ()  # The files that must be removed.
    is_due: bool = False  # This boot has started the stack.
    failure: tuple[str, ...] = _INTERRUPTED  # The arguments of StepFailed, until it has succeeded.
    ready_s: float = 0
    busy_s: float = 0
    choosing_s: float = 0  # The selector's part of `ready_s`.


def obstacle(bench: Bench) -> str:
    """Why the plan's stack cannot start by itself here, if so."""
    services = applications.services(bench.plan)
    if bench.engine.private or not paths.OWN_SYSTEM.exists():
        return "ctbench installs a stack only on a system of its own"
    if {path for one in services for path in one.device_paths} & {
        *bench.plan[applications.STAND_INS]
    }:
        return "a stand-in for a device is there only while the agent runs"
    if bench.variant.zram_mib or bench.variant.persistent_journal:
        return "a variant gets zram or a persistent journal only once the agent runs"
    return bench.engine.spec.refusal(services)


def read() -> Note:
    with suppress(OSError, ValueError, TypeError):
        return Note(**json.loads(_NOTE.read_bytes()))
    return Note()


def takes_this_boot(row: PlannedRow, role: Role, say: Callable[[str], None]) -> bool:
    """`role` is that of the row's next run."""
    note, plan = read(), row.plan
    is_wanted = role == "measure" and plan[applications.COMPOSE] and "boot" in plan[planning.SUITES]
    if not (is_wanted or note.installed):
        return False
    run, bench = row.next_run() if is_wanted else "", row.bench(say)
    if not note.installed and (note.run == run or obstacle(bench)):
        return False
    paths.RUNTIME.mkdir(exist_ok=True)
    try:
        with deadlines.within(_DEADLINES * bench.commands.seconds, "the stack's own boot"):
            if not note.installed:
                _install(bench, run, row.trial.system)
                return True
            if note.is_due and note.run == run:
                _observe(bench, note)
    except Exception as error:
        described = failures.describe(error)
        failure = (described["kind"], failures.whole_text(error), described["detail"])
        _write(read()._replace(is_due=False, failure=failure))
    _remove(bench)
    if role != "setup" and row.trial.system.needs_power_on():
        row.trial.system.arm()
    return True


def _install(bench: Bench, run: str, system: VariantSystem) -> None:
    from ctbench.agent.services import installed_stack

    bench.say("installing the stack, so that the next boot starts it")
    _write(Note(run))
    system.apply()
    files = installed_stack.native_files(bench) | installed_stack.timing_files(bench)
    note = Note(run, tuple(map(str, files)))
    _write(note)
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        path.chmod(0o755 if path.parent == installed_stack.LAYOUT.scripts else 0o644)
    installed_stack.enable(bench)
    system.arm()
    _write(note._replace(is_due=True))


def _observe(bench: Bench, note: Note) -> None:
    from ctbench.agent.services import installed_stack

    _write(note := note._replace(is_due=False))
    if bench.variant.name and not power_on.applied():
        raise StepFailed.own("variant", "the stack started without the variant's settings")
    installed_stack.prove(bench)
    ready_s, busy_s = installed_stack.clocks(bench.sampler.cores)
    choosing_s = given.choosing_s if (given := turn.read()) else 0
    _write(note._replace(failure=(), ready_s=ready_s, busy_s=busy_s, choosing_s=choosing_s))
    bench.say(f"the stack was up {ready_s - choosing_s:.1f} s after the kernel's start")


def _remove(bench: Bench) -> None:
    from ctbench.agent.services import installed_stack

    note = read()
    with suppress(StepFailed):  # The run that follows reports an engine that does not answer.
        installed_stack.disable(bench)
    for name in note.installed:
        Path(name).unlink(missing_ok=True)
    _write(note._replace(installed=(), is_due=False))


def _write(note: Note) -> None:
    write_durably(_NOTE, json.dumps(note._asdict()).encode())
