"""Times a guest by what it was given: while it has work, only its own CPU time counts."""

import os
import time
from contextlib import suppress
from pathlib import Path


class Stopwatch:
    """So a starved guest has used up little, and one that hangs idle uses up the wall's time."""

    def __init__(self, pid: int, proc: Path = Path("/proc")) -> None:
        self._folder = proc / str(pid)
        self._seconds, self._wall, self._cpu = 0.0, time.monotonic(), 0.0

    def read(self) -> float:
        """Call it several times a second."""
        wall = time.monotonic()
        passed, self._wall = wall - self._wall, wall
        with suppress(OSError):  # It has ended, or this is not Linux.
            cpu = sum(map(int, _status(self._folder)[11:13])) / os.sysconf("SC_CLK_TCK")
            used, self._cpu = cpu - self._cpu, cpu
            if any(_status(thread)[0] in "RDT" for thread in (self._folder / "task").iterdir()):
                passed = min(passed, used)
        self._seconds += passed
        return self._seconds


def _status(task: Path) -> list[str]:
    """The fields after its name, from its state on."""
    return (task / "stat").read_text(errors="replace").rpartition(")")[2].split()
