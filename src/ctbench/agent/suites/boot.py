"""How long after the kernel's start the device does its first useful work."""

from ctbench.agent.bench import Bench
from ctbench.agent.instruments import cpu_time
from ctbench.agent.lifecycle import turn
from ctbench.agent.services import builtin_app
from ctbench.formats.results import Reading
from ctbench.formats.suites.boot import CPU, FIRST_MESSAGE


def measure(bench: Bench) -> Reading:
    given = turn.read()
    reason = "there was no reboot" if given and not given.is_rebooted else ""
    if reason := builtin_app.NO_VM if bench.engine.has_own_kernel else reason:
        return {"values": FIRST_MESSAGE.lacking(reason) | CPU.lacking(reason)}
    with builtin_app.running(bench) as running:
        spent = cpu_time.read(bench.sampler.cores)
        firsts = running.first_messages()
    choosing_s = given.choosing_s if given else 0
    first = min(firsts.values()) - choosing_s
    cpu = CPU.lacking("the selector ran first") if choosing_s else CPU.of(1000 * spent.busy_s)
    return {"values": FIRST_MESSAGE.of(first) | cpu, "raw": {"first_message_s": firsts}}
