"""One boot from start to end: reads the plan and the stored runs, and does what is next."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from ctbench.agent import deadlines, engines, failures, paths
from ctbench.agent.bench import Bench
from ctbench.agent.commands import Commands
from ctbench.agent.failures import StepFailed
from ctbench.agent.instruments import governor, machine
from ctbench.agent.instruments.gauges import Gauges
from ctbench.agent.lifecycle import schedule, turn
from ctbench.agent.lifecycle.archive import Archive, write_durably
from ctbench.agent.lifecycle.run import Runner
from ctbench.agent.lifecycle.status import Status
from ctbench.agent.services.payload import Payload, application_checksums
from ctbench.agent.site import Site
from ctbench.agent.windows.sampler import Sampler
from ctbench.formats import card, cuts, planning, results, settings
from ctbench.formats.errors import InputError
from ctbench.formats.measuring import counting
from ctbench.formats.plan import Plan
from ctbench.formats.suites import workload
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
    engine = engines.load(engine_name)(commands, plan[settings.HARDENED])
    site.confine(engine)
    below = Path(results.RESULTS_FOLDER, engine.title)
    archive = Archive(paths.STATE / below, folder / below)
    status.say("reading the card")
    try:
        with deadlines.within(10 * commands.seconds, "reading the card"):
            unsaved = archive.repair()
            payload = Payload(engine, commands, plan)
    except (StepFailed, OSError) as error:  # No program has been given the application yet.
        return BootEnd("failed", "{kind}: {detail}".format_map(failures.quote(error)))
    identity = identify(plan, payload.digest)
    identity["board"] = site.board()

    def what_next() -> schedule.NextStep:
        history, retries = archive.history(), plan[settings.RETRIES]
        boots = given.round if given else plan.boots
        asked = partial(schedule.next_step, history, identity, payload.is_stored, boots, retries)
        if (step := asked(plan[cuts.COUNT])).action != "cut":
            return step
        from ctbench.agent.updates import choice  # Only now, since the agent's memory is measured.

        return asked(0) if choice.why_no_cuts(plan, engine.spec) else step

    step = what_next()
    if step.progress:
        role = step.progress["phase"]
        is_shared = given and not given.is_rebooted
        if role != "setup" and archive.has_run(machine.boot_id()) and not is_shared:
            return BootEnd("reboot", "this boot has had its run")
        interrupted = any(run.status is None for run in archive.history()[-1:])
        first = header(role, engine.title, archive.next_counter(), identity, plan, commands)
        if given:
            first["shootout"] = {
                "seed": given.seed,
                "round": given.round,
                "position": given.position,
            }
        log = site.begin(archive, first)
        paths.RUNTIME.mkdir(exist_ok=True)
        paths.ATTEMPT_COUNTED.touch()
        status.running(given.progress if given else step.progress)

        cpu = first["reality"]["cpu"]
        bench = Bench(plan, engine, commands, Gauges(), Sampler(), None, cpu, status.say)
        run = Runner(first, bench, log, status)
        with governor.restored():
            if role == "setup":
                run.set_up(payload, interrupted)
            elif role == "cut":
                own = (one for one in archive.history() if one.header["identity"] == identity)
                run.cut(payload, sum(one.has_cut for one in own))
            else:
                run.measure()
        if role == "setup" and run.failures:
            cause = "{kind}: {detail}".format_map(run.failures[0])
            return BootEnd("failed", f"the self-test failed; a new boot tries again. {cause}")
        unsaved, step = archive.repair(), what_next()

    if step.progress:
        return BootEnd("reboot", f"next is {step.message}")
    if unsaved:
        return BootEnd("failed", incomplete_copy(unsaved[0]), step.is_complete)
    return BootEnd("done" if step.action == "done" else "failed", step.message, step.is_complete)


def incomplete_copy(failure: results.Failure) -> str:
    remedy = "Make room and boot again: the other copy has every record"
    return f"{INCOMPLETE_COPY} ({failure['kind']}: {failure['detail']}). {remedy}"


def identify(plan: Plan, payload: str) -> results.Identity:
    return results.Identity(
        payload=payload, plan=plan.digest(), kernel=machine.kernel(), board=machine.serial_number()
    )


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
