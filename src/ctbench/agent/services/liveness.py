"""Whether a container answers, and the failure if it does not."""

import socket

from ctbench.agent.bench import Bench
from ctbench.agent.failures import StepFailed
from ctbench.agent.instruments import free_space
from ctbench.agent.services.containers import Container

_LOG_LINES = 40


def port_opens(address: str, port: int) -> bool:
    with socket.socket() as probe:
        probe.settimeout(1)
        return probe.connect_ex((address, port)) == 0


def dead(bench: Bench, container: Container) -> StepFailed:
    cause = "has ended"
    if bench.engine.is_running(container):
        cause = f"runs, but did not answer within deadline_seconds, {bench.commands.seconds:.0f} s"
    return failed(bench, container, cause)


def failed(bench: Bench, container: Container, cause: str, complaint: str = "") -> StepFailed:
    """`cause` is in ctbench's own words, and `complaint` in the engine's."""
    words = f"the container {container.name} {cause}"
    kind = "dead-container"
    if full := free_space.full_disk(bench.engine):
        kind, words = "card-full", f"{full}, and {words}"
    said = f"{words}: {complaint}" if complaint else words
    log = bench.engine.log(container, _LOG_LINES) or "empty"
    return StepFailed(kind, f"{said}. Its log: {log}", words)
