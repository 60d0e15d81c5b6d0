"""Reads CPU and memory once a second, from files that stay open and with no process started."""

import os
import re
import time
from pathlib import Path
from typing import NamedTuple

from ctbench.agent.instruments.swap import Swap

_MEMORY = re.compile(
    rb"MemTotal: +(\d+).*?MemFree: +(\d+).*?Buffers: +(\d+).*?\nCached: +(\d+)"
    rb".*\nSReclaimable: +(\d+)",
    re.DOTALL,
)
_MAPPED = re.compile(rb"\nMapped: +(\d+)")
_SHARED = re.compile(rb"\nShmem: +(\d+)")
_PERCPU_FREE = re.compile(rb"count: +(\d+)")


class SystemSample(NamedTuple):
    time_s: float
    idle_s: float
    used_kib: int
    percpu_free_kib: int
    mapped_kib: int = 0  # Pages of files that some process has mapped: mostly code.
    shared_kib: int = 0  # Files in RAM, which the kernel books as cache.
    own_kib: int = 0  # The agent's, which grows with these samples.

    @property
    def corrected_kib(self) -> int:
        """Without the free pages on the per-CPU lists, which the kernel counts as used."""
        return self.used_kib - self.percpu_free_kib

    @property
    def held_kib(self) -> int:
        """All in which a leak would show."""
        return self.corrected_kib + self.shared_kib - self.own_kib


class Sampler:
    def __init__(self, proc: Path = Path("/proc")) -> None:
        self.cores = len(re.findall(rb"^cpu\d", (proc / "stat").read_bytes(), re.MULTILINE))
        self._page_kib, self._hertz = os.sysconf("SC_PAGE_SIZE") // 1024, os.sysconf("SC_CLK_TCK")
        self._stat, self._meminfo, self._zoneinfo = (
            os.open(proc / name, os.O_RDONLY) for name in ("stat", "meminfo", "zoneinfo")
        )
        self._own = os.open("/proc/self/statm", os.O_RDONLY)
        self._swap = Swap(proc)

    def read(self) -> SystemSample:
        now = time.monotonic()
        idle = os.pread(self._stat, 256, 0).split(None, 5)[4]
        meminfo = os.pread(self._meminfo, 4096, 0)
        used, mapped = used_kib(meminfo), sum(map(int, _MAPPED.findall(meminfo)))
        used += self._swap.hidden_kib(meminfo)
        # The kernel hands out about a page at a time.
        pages = offset = 0
        while zones := os.pread(self._zoneinfo, 1 << 16, offset):
            pages += sum(map(int, _PERCPU_FREE.findall(zones)))
            offset += len(zones)
        shared = sum(map(int, _SHARED.findall(meminfo)))
        resident, of_files = map(int, os.pread(self._own, 256, 0).split()[1:3])
        free, own = pages * self._page_kib, (resident - of_files) * self._page_kib
        return SystemSample(now, int(idle) / self._hertz, used, free, mapped, shared, own)


def used_kib(meminfo: bytes) -> int:
    """What procps 3's `free` calls used; its cache includes the reclaimable slab."""
    match = _MEMORY.match(meminfo)
    if not match:
        raise ValueError("/proc/meminfo lacks a field")
    total, *rest = map(int, match.groups())
    return total - sum(rest)
