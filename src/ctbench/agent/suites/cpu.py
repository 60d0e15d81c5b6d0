"""sysbench's primes at several thread counts, and digits of pi."""

from ctbench.agent.bench import Bench
from ctbench.agent.services import tool_exec
from ctbench.agent.services.containers import workload
from ctbench.agent.tool_results import ToolResults, own_json
from ctbench.formats.results import Reading
from ctbench.formats.suites import cpu
from ctbench.parsers import sysbench


def measure(bench: Bench) -> Reading:
    plan, found = bench.plan, ToolResults()
    with tool_exec.opened(bench) as (shell,):
        for threads in plan[cpu.THREADS]:
            metric = cpu.SYSBENCH.at(n=threads)
            command = ["sysbench", "cpu", f"--cpu-max-prime={plan[cpu.MAX_PRIME]}"]
            command += [f"--threads={threads}", f"--time={plan[cpu.SECONDS]}", "run"]
            printed = found.run(metric.name, shell, command, sysbench.parse, plan[cpu.SECONDS])
            found.take(metric, printed, ".events")
        command = workload("pi", plan[cpu.PI_DIGITS])
        printed = found.run("pi", shell, command, own_json, cpu.pi_seconds(plan))
        found.take(cpu.PI, printed, "seconds")
    return found.reading()
