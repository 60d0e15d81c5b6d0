"""One boot from start to end: reads the plan and the stored runs, and does what is next."""

from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from ctbench.agent import deadlines, failures, paths
from ctbench.agent.commands import Commands
from ctbench.agent.failures import StepFailed
from ctbench.agent.instruments import governor, machine
from ctbench.agent.lifecycle import rows, stack_boot, turn
from ctbench.agent.lifecycle.archive import write_durably
from ctbench.agent.lifecycle.rows import PlannedRow
from ctbench.agent.lifecycle.run import Runner
from ctbench.agent.lifecycle.status import Status
from ctbench.agent.services.payload import application_checksums, variant_digests
from ctbench.agent.site import Site
from ctbench.agent.variants import power_on, stores
from ctbench.formats import card, planning, results, settings
from ctbench.formats.errors import InputError
from ctbench.formats.measuring import counting
from ctbench.formats.plan import Plan
from ctbench.formats.progress import Progress
from ctbench.formats.suites import soak, workload
from ctbench.formats.variants import planned
from ctbench.version import __version__

INCOMPLETE_COPY = "one copy of the results is incomplete"


class BootEnd(NamedTuple):
    state: Literal["reboot", "done", "failed"]
    message: str
    is_complete: bool = False


def read_plan(folder: Path) -> Plan:
    note = folder / card.PLAN_ERROR_FILE
    try:
        plan = planning.load_from_card(folder)
        application_checksums(plan)  # Raises for one that is not on the card.
        variant_digests(plan)
    except InputError as error:
        with suppress(OSError):
            write_durably(note, f"{error}\nThen boot the card again.\n".encode())
        raise
    with suppress(OSError):
        note.unlink(missing_ok=True)
    return plan


def follow(
    plan: Plan,
    folder: Path,
    engine_name: str,
    status: Status,
    given: turn.Turn | None = None,
    site: Site | None = None,
) -> BootEnd:
    """On a card with several engines, it measures only up to the round that it was `given`."""
    commands, site = Commands(plan[settings.DEADLINE]), site or Site()
    chosen = planned.row_called(plan, given.row or engine_name) if given else None
    variants = [chosen] if chosen else planned.rows(plan, [engine_name])
    if not variants:
        return BootEnd("done", f"the plan's key only names no row of {engine_name}", True)
    boots = given.round if given else plan.boots
    every = [PlannedRow(variant, plan, folder, boots, commands, site) for variant in variants]
    status.say("reading the card")
    try:
        with deadlines.within(10 * commands.seconds, "reading the card"):
            row = rows.noted(every)
            row.archive.repair()
            if not (progress := row.next_step().progress):
                steps = {one: one.next_step() for one in every}
                row = rows.due(steps) or row
                progress = steps[row].progress
    except (StepFailed, OSError) as error:  # No program has been given the application yet.
        return BootEnd("failed", "{kind}: {detail}".format_map(failures.quote(error)))

    if progress:
        has_run = any(one.archive.has_run(machine.boot_id()) for one in every)
        is_shared = given and not given.is_rebooted
        if (
            (has_run and progress["phase"] != "setup") or row.trial.system.has_another
        ) and not is_shared:
            power_on.disarm()
            return BootEnd("reboot", "this boot has had its run")
        if stack_boot.takes_this_boot(row, progress["phase"], status.say):
            return BootEnd("reboot", "the stack's start has boots of its own")
        if progress["phase"] == "setup":
            stores.remove_others(commands, variant_digests(plan))
        elif row.trial.system.is_too_late():
            row.trial.system.arm()
            return BootEnd("reboot", f"{row.variant.row} needs its settings from power-on")
        elif progress["phase"] == "measure" and _ages_by_reboots(row, status):
            return BootEnd("reboot", "the soak has boots of its own")
        shown = given.progress if given else rows.progress_among(every, row, progress)
        _run(row, progress["phase"], shown, status, given, site)
    return _ending(every, row)


def _ages_by_reboots(row: PlannedRow, status: Status) -> bool:
    if soak.NAME not in row.plan[planning.SUITES]:
        return False
    from ctbench.agent.ageing import by_reboots  # Only now, since the agent's memory is measured.

    return by_reboots.takes_this_boot(row, status.say)


def _run(
    row: PlannedRow,
    role: results.Role,
    progress: Progress,
    status: Status,
    given: turn.Turn | None,
    site: Site,
) -> None:
    plan, commands, history = row.plan, row.engine.commands, row.history()
    interrupted = any(run.status is None for run in history[-1:])
    del history  # The agent's memory is measured.
    first = header(role, row.variant.row, row.archive.next_counter(), row.identity, plan, commands)
    if row.variant.name:
        first["variant"] = planned.record(row.variant, row.trial.digest)
    if given:
        first["shootout"] = {"seed": given.seed, "round": given.round, "position": given.position}
    log = site.begin(row.archive, first)
    paths.RUNTIME.mkdir(exist_ok=True)
    paths.ATTEMPT_COUNTED.touch()
    status.running(progress)

    bench = row.bench(status.say, first["reality"]["cpu"])
    run = Runner(first, bench, log, status, row.trial)
    with governor.restored():
        if not run.apply_variant():
            return
        if role == "setup":
            run.set_up(row.payload, interrupted)
        elif role == "cut":
            if row.trial.system.needs_power_on():  # For the boot after the cut.
                row.trial.system.arm()
            run.cut(row.payload, row.judged_cuts())
        else:
            run.measure()
    row.trial.system.release()


def _ending(every: list[PlannedRow], last: PlannedRow) -> BootEnd:
    """A row that fails its self-test does not hold the others up."""
    unsaved = [failure for row in every for failure in row.archive.repair()]
    failed = [row for row in every if row.failed_self_test()]
    steps = {row: row.next_step() for row in every if row not in failed}
    following = rows.due(steps)

    def of(row: PlannedRow, message: str) -> str:
        return f"{row.variant.row}: {message}" if len(every) > 1 else message

    if len(every) > 1 and (following or failed):
        rows.note(following or next((row for row in failed if row is not last), failed[0]))
    power_on.disarm()
    if following:
        if steps[following].action != "setup" and following.trial.system.needs_power_on():
            following.trial.system.arm()
        return BootEnd("reboot", f"next is {of(following, steps[following].message)}")
    is_complete = not failed and all(step.is_complete for step in steps.values())
    if unsaved and not failed:
        return BootEnd("failed", incomplete_copy(unsaved[0]), is_complete)
    again = "the self-test failed; a new boot tries again."
    troubles = [of(row, f"{again} {row.archive.last_failure()}") for row in failed]
    troubles += [of(row, step.message) for row, step in steps.items() if step.action != "done"]
    if troubles:
        return BootEnd("failed", "; ".join(troubles), is_complete)
    return BootEnd("done", "; ".join(of(row, step.message) for row, step in steps.items()), True)


def incomplete_copy(failure: results.Failure) -> str:
    remedy = "Make room and boot again: the other copy has every record"
    return f"{INCOMPLETE_COPY} ({failure['kind']}: {failure['detail']}). {remedy}"


def header(
    role: results.Role,
    engine: str,
    counter: int,
    identity: results.Identity,
    plan: Plan,
    commands: Commands,
) -> results.Header:
    return {
        "type": "run",
        "format": results.FORMAT,
        "engine": engine,
        "role": role,
        "counter": counter,
        "boot_id": machine.boot_id(),
        "agent": __version__,
        "shareable": True,
        "identity": identity,
        "reality": _reality(plan, commands),
        "plan": plan.public(),
    }


def _reality(plan: Plan, commands: Commands) -> results.Reality:
    reality: results.Reality = {
        "system": machine.system(),
        "model": machine.model(),
        "cpu": machine.cpu(commands),
        "architecture": machine.architecture(),
        "ram_mib": machine.ram_mib(),
        "serial_peer": "simulated" if plan[workload.PORT] == workload.SIMULATED else "real",
        "database": "simulated" if plan[workload.URL] == workload.SIMULATED else "real",
    }
    if reality["cpu"] == "counted":
        reality["instructions_per_second"] = counting.PER_SECOND
    return reality
