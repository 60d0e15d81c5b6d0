"""The kernel's counts of cycles, faults, switches and migrations, over all CPUs."""

import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic

# perf_event_open(2): its number, and each event's type and configuration.
_SYSTEM_CALLS = {"aarch64": 241, "armv7l": 364, "x86_64": 298}
_EVENTS = {
    "cycles": (0, 0),
    "page_faults": (1, 2),
    "context_switches": (1, 3),
    "migrations": (1, 4),
}

_FIRST_ATTR_BYTES = 64
_CLOSE_ON_EXEC = 8


@contextmanager
def per_second() -> Iterator[dict[str, float]]:
    """The result is filled in at the end, and lacks what this kernel or CPU does not count."""
    rates: dict[str, float] = {}
    cpus, start = os.sched_getaffinity(0), monotonic()
    opened = {name: [_open(*event, cpu) for cpu in cpus] for name, event in _EVENTS.items()}
    try:
        yield rates
        for name, files in opened.items():
            if min(files) >= 0:
                total = sum(struct.unpack("Q", os.read(file, 8))[0] for file in files)
                rates[name] = total / (monotonic() - start)
    finally:
        for file in (file for files in opened.values() for file in files if file >= 0):
            os.close(file)


def _open(kind: int, config: int, cpu: int) -> int:
    import ctypes  # Only this suite pays for its memory.

    if (number := _SYSTEM_CALLS.get(os.uname().machine)) is None:
        return -1
    attr = struct.pack("IIQ", kind, _FIRST_ATTR_BYTES, config).ljust(_FIRST_ATTR_BYTES, b"\0")
    rest = map(ctypes.c_long, (-1, cpu, -1, _CLOSE_ON_EXEC))
    return int(ctypes.CDLL(None).syscall(ctypes.c_long(number), attr, *rest))
