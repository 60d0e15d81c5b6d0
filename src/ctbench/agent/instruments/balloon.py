"""Takes memory away from everything else, and gives it back.

A child holds it, and offers itself as the first to be killed. Were it spared, one step too far
would have the kernel kill all else and then panic. Just short of that, programs evict each other's
code and nothing moves, so the child also dies by an alarm, for which none of its code need run.
"""

import mmap
import os
import select
import signal
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

_MAP_LOCKED = 0x2000  # Or swap would give it straight back.
_OOM_SCORE = Path("/proc/self/oom_score_adj")


class Balloon:
    def __init__(self, hold_seconds: int = 0) -> None:
        """It bursts when that long has passed since the last `take`; 0 is never."""
        self.mib = 0
        self._link, theirs = socket.socketpair()
        # Forked, since a new interpreter would itself take some MiB that are not counted.
        self.holder = os.fork()
        if not self.holder:
            self._link.close()
            _hold(theirs, hold_seconds)
        theirs.close()

    def take(self, mib: int) -> None:
        self._link.sendall(mib.to_bytes(4))
        if not self._link.recv(1):
            raise OSError(f"the kernel did not give {mib} MiB more")
        self.mib += mib

    def has_burst(self) -> bool:
        return bool(select.select([self._link], [], [], 0)[0])

    def release(self) -> None:
        os.kill(self.holder, signal.SIGKILL)
        os.waitpid(self.holder, 0)
        self._link.close()


@contextmanager
def empty(hold_seconds: int = 0) -> Iterator[Balloon]:
    balloon = Balloon(hold_seconds)
    try:
        yield balloon
    finally:
        balloon.release()


def _hold(link: socket.socket, seconds: int) -> NoReturn:
    try:
        _OOM_SCORE.write_text("1000")
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        flags, held = mmap.MAP_PRIVATE | mmap.MAP_POPULATE | _MAP_LOCKED, []
        while mib := int.from_bytes(link.recv(4)):
            signal.alarm(seconds)
            held.append(mmap.mmap(-1, mib << 20, flags))
            signal.alarm(seconds)
            link.sendall(b".")
    finally:
        os._exit(0)
