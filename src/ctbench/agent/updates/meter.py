"""What the whole system spends while an update goes on."""

import os
import re
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ctbench.agent import paths
from ctbench.agent.bench import Bench
from ctbench.agent.instruments import cpu_time, processes
from ctbench.agent.instruments.flash import Flash
from ctbench.formats.suites.update import CPU, KEPT, PEAK_MEMORY, PEAK_STORAGE, WRITTEN

_INTERVAL_SECONDS = 0.05
_PEERS = paths.CGROUPS / "system.slice" / processes.PEERS_UNIT / "memory.stat"


@contextmanager
def costs(bench: Bench) -> Iterator[dict[str, float]]:
    """The result is filled in at the end."""
    folders = [paths.STATE, *bench.engine.store_folders()]
    disks = {folder.stat().st_dev: folder for folder in folders}.values()

    def levels() -> tuple[float, float]:
        return _memory_mib(bench), used_mib(disks)

    def watch() -> None:
        while not ended.wait(_INTERVAL_SECONDS):
            peaks[:] = map(max, peaks, levels())

    flash = Flash(bench.engine)
    first = levels()
    peaks, ended, watcher = list(first), threading.Event(), threading.Thread(target=watch)
    found: dict[str, float] = {}
    watcher.start()
    opening = cpu_time.read(bench.sampler.cores)
    try:
        yield found
        flash.lap()
        found[CPU.name] = 1000 * cpu_time.read(bench.sampler.cores).since(opening).measured_s
    finally:
        ended.set()
        watcher.join()
    kept = levels()[1]
    found[PEAK_MEMORY.name] = peaks[0] - first[0]
    found[PEAK_STORAGE.name] = max(peaks[1], kept) - first[1]
    found[KEPT.name] = kept - first[1]
    if "value" in (written := flash.written(WRITTEN)[WRITTEN.name]):
        found[WRITTEN.name] = written["value"]


def used_mib(disks: Iterable[Path]) -> float:
    return sum((s.f_blocks - s.f_bfree) * s.f_frsize for s in map(os.statvfs, disks)) / 2**20


def loopback_bytes() -> int:
    """A second count of the wire, which also has whatever else uses the loopback."""
    return int(Path("/sys/class/net/lo/statistics/tx_bytes").read_text())


def _memory_mib(bench: Bench) -> float:
    """With tmpfs, where some engines download to, and without the server."""
    sample = bench.sampler.read()
    tmpfs = re.findall(r"^Shmem: +(\d+)", Path("/proc/meminfo").read_text(), re.M)
    server = re.findall(r"^(?:anon|kernel_stack|pagetables) (\d+)", _PEERS.read_text(), re.M)
    kib = sample.corrected_kib + int(tmpfs[0]) - sum(map(int, server)) / 1024
    return kib / 1024
