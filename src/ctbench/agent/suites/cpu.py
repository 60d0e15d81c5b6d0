"""sysbench's primes at several thread counts, and digits of pi."""

from ctbench.agent.bench import Bench
from ctbench.agent.services import tool_exec
from ctbench.agent.services.containers import workload
from ctbench.agent.tool_results import Findings, own_json
from ctbench.formats.results import Reading
from ctbench.formats.suites import cpu as own
from ctbench.parsers import sysbench


def measure(bench: Bench) -> Reading:
    plan, found = bench.plan, Findings()
    with tool_exec.opened(bench) as (shell,):
        for threads in plan[own.THREADS]:
            metric = own.SYSBENCH.at(n=threads)
            command = ["sysbench", "cpu", f"--cpu-max-prime={plan[own.MAX_PRIME]}"]
            command += [f"--threads={threads}", f"--time={plan[own.SECONDS]}", "run"]
            printed = found.run(metric.name, shell, command, sysbench.parse, plan[own.SECONDS])
            found.take(metric, printed, ".events")
        command = workload("pi", plan[own.PI_DIGITS])
        printed = found.run("pi", shell, command, own_json, own.pi_seconds(plan))
        found.take(own.PI, printed, "seconds")
    return found.reading()
