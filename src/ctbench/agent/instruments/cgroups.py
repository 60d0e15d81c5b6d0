"""The processes of a container that runs apart, and the CPU time that they have had."""

import os
import signal
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ctbench.agent import paths
from ctbench.agent.services.containers import Container


def own_processes(container: Container) -> list[int]:
    """Those that run a program of its image, the oldest first."""
    started = {}
    for listing in (paths.CGROUPS / container.cgroup).rglob("cgroup.procs"):
        with suppress(OSError):  # It has just gone.
            for pid in listing.read_text().split():
                with suppress(OSError):
                    if is_from_image(int(pid)):
                        status = Path("/proc", pid, "stat").read_bytes().rpartition(b")")[2]
                        started[int(pid)] = int(status.split()[19]), int(pid)
    return sorted(started, key=started.__getitem__)


@contextmanager
def suspended(containers: Iterable[Container]) -> Iterator[None]:
    """Halts the images' own programs, and leaves the engine's helpers running."""
    pids = {pid for container in containers for pid in own_processes(container)}

    def send(number: signal.Signals) -> None:
        for pid in pids:
            with suppress(ProcessLookupError):
                os.kill(pid, number)

    send(signal.SIGSTOP)
    try:
        yield
    finally:
        send(signal.SIGCONT)


def cpu_seconds(container: Container) -> float | None:
    """None where the engine has put it elsewhere."""
    counter = paths.CGROUPS / container.cgroup / "cpu.stat"
    return int(counter.read_text().split()[1]) / 1e6 if counter.exists() else None


def is_from_image(pid: int) -> bool:
    """An engine's helpers, even those inside the container, run a program of the host's."""
    running = Path(f"/proc/{pid}/exe")
    try:
        name = running.readlink()
        inside = running.with_name("root") / name.relative_to("/")
        return running.samefile(inside) and not (name.exists() and running.samefile(name))
    except OSError:
        return False
