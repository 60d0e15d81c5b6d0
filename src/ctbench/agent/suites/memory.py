"""Memory bandwidth: STREAM's four kernels, and mbw's three ways to copy."""

from ctbench.agent.bench import Bench
from ctbench.agent.services import tool_exec
from ctbench.agent.tool_results import ToolResults
from ctbench.formats.results import Reading
from ctbench.formats.suites import memory
from ctbench.parsers import mbw, stream


def measure(bench: Bench) -> Reading:
    plan, found, repeats = bench.plan, ToolResults(), str(bench.plan[memory.REPEATS])
    with tool_exec.opened(bench) as (shell,):
        command = ["ctbench-stream", str(plan[memory.STREAM_ELEMENTS]), repeats]
        printed = found.run("stream", shell, command, stream.parse, memory.seconds(plan))
        for kernel in memory.KERNELS:
            found.take(memory.STREAM.at(kernel=kernel), printed, kernel)
        command = ["mbw", "-q", "-n", repeats, str(plan[memory.MBW_MIB])]
        printed = found.run("mbw", shell, command, mbw.parse, memory.seconds(plan))
        for method in memory.METHODS:
            found.take(memory.MBW.at(method=method), printed, method)
    return found.reading()
