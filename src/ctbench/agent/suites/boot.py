"""How long after the kernel's start the device does its first useful work."""

from ctbench.agent import cpu_time, scenario, turn
from ctbench.agent.bench import Bench
from ctbench.formats.results import Reading
from ctbench.formats.suites import boot as own


def measure(bench: Bench) -> Reading:
    if bench.engine.has_own_kernel:
        return {
            "values": own.FIRST_MESSAGE.lacking(scenario.NO_VM) | own.CPU.lacking(scenario.NO_VM)
        }
    with scenario.running(bench) as running:
        spent = cpu_time.read(bench.sampler.cores)
        firsts = running.first_messages()
    given = turn.read()
    first = min(firsts.values()) - (given.choosing_s if given else 0)
    cpu = own.CPU.lacking("the selector ran first") if given else own.CPU.of(1000 * spent.busy_s)
    return {"values": own.FIRST_MESSAGE.of(first) | cpu, "raw": {"first_message_s": firsts}}
