"""Memory bandwidth: STREAM's four kernels, and mbw's three ways to copy."""

from ctbench.agent.bench import Bench
from ctbench.agent.services import tool_exec
from ctbench.agent.tool_results import Findings
from ctbench.formats.results import Reading
from ctbench.formats.suites import memory as own
from ctbench.parsers import mbw, stream


def measure(bench: Bench) -> Reading:
    plan, found, repeats = bench.plan, Findings(), str(bench.plan[own.REPEATS])
    with tool_exec.opened(bench) as (shell,):
        command = ["ctbench-stream", str(plan[own.STREAM_ELEMENTS]), repeats]
        printed = found.run("stream", shell, command, stream.parse, own.seconds(plan))
        for kernel in own.KERNELS:
            found.take(own.STREAM.at(kernel=kernel), printed, kernel)
        command = ["mbw", "-q", "-n", repeats, str(plan[own.MBW_MIB])]
        printed = found.run("mbw", shell, command, mbw.parse, own.seconds(plan))
        for method in own.METHODS:
            found.take(own.MBW.at(method=method), printed, method)
    return found.reading()
