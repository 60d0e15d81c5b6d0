"""Makes a guest's clock count its instructions, and skip the time in which it has none to run."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ctbench.formats.measuring.counting import CARD_SERIAL

_ONE_CORE = ("-smp", "1")  # Several would take turns on one clock, and each be charged for all.
_CLOCK = ("-rtc", "clock=vm", "-global", f"virtio-blk-pci.serial={CARD_SERIAL}")
_NO_THREADS = ("ioeventfd=off", "discard=off", "write-zeroes=off")


@dataclass(frozen=True)
class Counter:
    """QEMU's options for a counted clock. They go after those of a `virtual_board`.

    A clock that skips idle time would also jump to the next timer whenever the guest waits for its
    disk, and deadlines would pass by chance. So the disk must answer before the guest's next
    instruction. Linux's native AIO does that on a file that goes through the page cache; QEMU
    insists on opening it for direct I/O, so the descriptor is shared, and that flag is taken back.
    """

    descriptors: tuple[int, ...] = ()  # None where the file system has no direct I/O.

    @property
    def options(self) -> list[str]:
        if not self.descriptors:  # Idle time is then sat out.
            return [*_ONE_CORE, *_CLOCK, "-icount", "shift=0,sleep=on"]
        settings = ("file=/dev/fdset/1", "aio=native", "cache.direct=on", "cache.no-flush=on")
        return [
            *(*_ONE_CORE, *_CLOCK, "-icount", "shift=0,sleep=off"),
            *(word for fd in self.descriptors for word in ("-add-fd", f"fd={fd},set=1")),
            *(word for one in settings for word in ("-set", f"drive.card.{one}")),
            *(word for one in _NO_THREADS for word in ("-global", f"virtio-blk-pci.{one}")),
        ]

    def keep_cached(self) -> None:
        """Call it while QEMU runs."""
        for fd in self.descriptors:
            import fcntl  # Windows has none.

            fcntl.fcntl(fd, fcntl.F_SETFL, fcntl.fcntl(fd, fcntl.F_GETFL) & ~os.O_DIRECT)


@contextmanager
def counter_for(disk: Path) -> Iterator[Counter]:
    descriptors: list[int] = []
    try:
        # QEMU opens it to read, and again to write.
        descriptors += [os.open(disk, mode | os.O_DIRECT) for mode in (os.O_RDONLY, os.O_RDWR)]
    except (AttributeError, OSError):
        descriptors = []
    try:
        yield Counter(tuple(descriptors))
    finally:
        for fd in descriptors:
            os.close(fd)
