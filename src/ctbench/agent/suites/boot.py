"""How long after the kernel's start the device does its first useful work."""

from ctbench.agent.bench import Bench
from ctbench.agent.failures import StepFailed
from ctbench.agent.instruments import cpu_time
from ctbench.agent.lifecycle import stack_boot, turn
from ctbench.agent.services import builtin_app
from ctbench.formats.apps.applications import COMPOSE
from ctbench.formats.results import Reading
from ctbench.formats.suites.boot import CPU, FIRST_MESSAGE, STACK_CPU, STACK_READY

_SELECTOR = "the selector ran first"


def measure(bench: Bench) -> Reading:
    return _of_stack(bench) if bench.plan[COMPOSE] else _of_workloads(bench)


def _of_stack(bench: Bench) -> Reading:
    """As the boot before this one found it."""
    if reason := stack_boot.obstacle(bench):
        return {"values": STACK_READY.lacking(reason) | STACK_CPU.lacking(reason)}
    note = stack_boot.read()
    if note.failure:
        raise StepFailed(*note.failure)
    cpu = STACK_CPU.lacking(_SELECTOR) if note.choosing_s else STACK_CPU.of(1000 * note.busy_s)
    return {"values": STACK_READY.of(note.ready_s - note.choosing_s) | cpu}


def _of_workloads(bench: Bench) -> Reading:
    given = turn.read()
    reason = "there was no reboot" if given and not given.is_rebooted else ""
    if reason := builtin_app.NO_VM if bench.engine.has_own_kernel else reason:
        return {"values": FIRST_MESSAGE.lacking(reason) | CPU.lacking(reason)}
    with builtin_app.running(bench) as running:
        spent = cpu_time.read(bench.sampler.cores)
        firsts = running.first_messages()
    choosing_s = given.choosing_s if given else 0
    first = min(firsts.values()) - choosing_s
    cpu = CPU.lacking(_SELECTOR) if choosing_s else CPU.of(1000 * spent.busy_s)
    return {"values": FIRST_MESSAGE.of(first) | cpu, "raw": {"first_message_s": firsts}}
