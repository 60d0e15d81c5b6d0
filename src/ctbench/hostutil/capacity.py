"""How many guests this computer can run at a time."""

import os
import sys
from contextlib import suppress
from pathlib import Path

# In a container, as on many build servers, these are its limits.
_CGROUP = Path("/sys/fs/cgroup")


def guests(cores_each: int, memory_mib: int) -> int:
    """QEMU's translated code and the card's cached pages take as much again as a guest has."""
    if sys.platform != "linux":
        return 1
    return max(1, min(cores() // cores_each, _memory_mib() // (2 * memory_mib)))


def cores() -> int:
    count = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    with suppress(OSError, ValueError):  # With no limit, the file says "max".
        quota, period = map(int, (_CGROUP / "cpu.max").read_text().split())
        return max(1, min(count, quota // period))
    return count


def _memory_mib() -> int:
    size = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    with suppress(OSError, ValueError):
        size = min(size, int((_CGROUP / "memory.max").read_text()))
    return size >> 20
