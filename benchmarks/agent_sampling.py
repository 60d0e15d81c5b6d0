"""The CPU time of the agent's sampling, beside the study's script.

    python benchmarks/agent_sampling.py [SECONDS]

Needs mpstat (sysstat), free, grep and awk. Both sample once a second, so both pay for waking up
with cold caches. Only the time spent sampling counts, not the start of either program.
"""

import os
import resource
import subprocess
import sys
import time

from ctbench.agent.bench import Bench
from ctbench.agent.instruments.gauges import Gauges
from ctbench.agent.windows import spans
from ctbench.agent.windows.sampler import Sampler

STUDY_SCRIPT = """
mpstat 1 "$1" > /dev/null &
for _ in $(seq "$1"); do free | grep Mem | awk '{print $3}' > /dev/null; sleep 1; done
wait
"""


def study_cpu_seconds(seconds: int) -> float:
    def spent(duration: int) -> float:
        shell = subprocess.Popen(["sh", "-c", STUDY_SCRIPT, "study", str(duration)])
        usage: resource.struct_rusage = os.wait4(shell.pid, 0)[2]
        return usage.ru_utime + usage.ru_stime

    return spent(seconds + 1) - spent(1)


def agent_cpu_seconds(seconds: int) -> float:
    bench = Bench(None, None, None, Gauges(), Sampler(), None)  # type: ignore[arg-type]
    start = time.process_time()
    spans.sample(bench, seconds)
    return time.process_time() - start


if __name__ == "__main__":
    seconds = int(sys.argv[1]) if sys.argv[1:] else 60
    study, agent = study_cpu_seconds(seconds), agent_cpu_seconds(seconds)
    print(f"the study's script  {1000 * study / seconds:6.3f} ms of CPU a second")
    print(f"the agent           {1000 * agent / seconds:6.3f} ms of CPU a second")
    print(f"ratio               {agent / study:6.3f} (the aim is at most 0.1)")
