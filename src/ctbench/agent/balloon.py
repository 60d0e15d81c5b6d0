"""Takes memory away from everything else, and gives it back.

A child holds it, and offers itself as the first to be killed. Were it spared, one step too far
would have the kernel kill all else and then panic.
"""

import mmap
import os
import signal
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

_MAP_LOCKED = 0x2000  # Or swap would give it straight back.
_OOM_SCORE = Path("/proc/self/oom_score_adj")


class Balloon:
    def __init__(self) -> None:
        self.mib = 0
        self._link, theirs = socket.socketpair()
        # Forked, since a new interpreter would itself take some MiB that are not counted.
        self.holder = os.fork()
        if not self.holder:
            self._link.close()
            _hold(theirs)
        theirs.close()

    def take(self, mib: int) -> None:
        self._link.sendall(mib.to_bytes(4))
        if not self._link.recv(1):
            raise OSError(f"the kernel did not give {mib} MiB more")
        self.mib += mib

    def release(self) -> None:
        os.kill(self.holder, signal.SIGKILL)
        os.waitpid(self.holder, 0)
        self._link.close()


@contextmanager
def empty() -> Iterator[Balloon]:
    balloon = Balloon()
    try:
        yield balloon
    finally:
        balloon.release()


def _hold(link: socket.socket) -> NoReturn:
    try:
        _OOM_SCORE.write_text("1000")
        flags, held = mmap.MAP_PRIVATE | mmap.MAP_POPULATE | _MAP_LOCKED, []
        while mib := int.from_bytes(link.recv(4)):
            held.append(mmap.mmap(-1, mib << 20, flags))
            link.sendall(b".")
    finally:
        os._exit(0)
