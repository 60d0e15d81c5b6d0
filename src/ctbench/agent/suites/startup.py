"""From the command until a new container reaches a port on the host, and the time to remove it."""

import time

from ctbench.agent.bench import Bench
from ctbench.agent.instruments import cpu_time, machine
from ctbench.agent.services.connections import IDLE, listening
from ctbench.formats.results import Reading
from ctbench.formats.suites.startup import COLD, COLD_START, CPU, SPEC, STOP, WARM, WARM_START


def measure(bench: Bench) -> Reading:
    metrics, cores = SPEC.metrics, bench.sampler.cores
    samples: dict[str, list[float]] = {metric.name: [] for metric in metrics}
    throttled: set[str] = set()
    with listening(bench) as listener:
        container = listener.client(IDLE)
        for is_cold in [True] * bench.plan[COLD] + [False] * bench.plan[WARM]:
            if is_cold:
                machine.drop_caches()
            before = cpu_time.read(cores)
            _, link, _, seconds = listener.start(container)
            busy = cpu_time.read(cores).since(before).measured_s
            with link:
                begun = time.perf_counter()
                bench.engine.stop([container])
                stopping = time.perf_counter() - begun
            taken = WARM_START.of(seconds) | STOP.of(stopping) | CPU.of(1000 * busy)
            for name, one in (COLD_START.of(seconds) if is_cold else taken).items():
                samples[name].append(one["value"])
            throttled |= bench.board.throttling()

    reading = Reading(values={}, samples=samples)
    for metric in metrics:
        reading["values"] |= metric.of(sum(samples[metric.name]) / len(samples[metric.name]))
    if throttled:
        reading["throttled"] = sorted(throttled)
    return reading
