"""What an engine adds to the host while a container runs: processes with root, and listeners."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ctbench.agent.engines import Engine
from ctbench.agent.instruments import processes
from ctbench.agent.services.containers import PYTHON

_WAITING = {"tcp": "0A", "tcp6": "0A", "udp": "07", "udp6": "07"}
_ACCEPTS = 0x10000
# A name that the kernel chose, an ID, a process's number and a temporary file's ending.
_BY_CHANCE = re.compile(r"(?<=^@)[0-9a-f]{5}$|[0-9a-f]{12,}|\d{3,}|(?<=-)[A-Z0-9]{6}$")


def describe(engine: Engine, proc: Path = Path("/proc")) -> dict[str, str]:
    as_root, held = set(), set()
    for process in processes.processes(proc):
        if processes.owner(process, engine, (PYTHON,)) in ("daemon", "helpers"):
            with suppress(OSError):  # It has just ended.
                folder = proc / str(process.pid)
                if re.search(r"^Uid:\s+\d+\s+0\s", (folder / "status").read_text(), re.MULTILINE):
                    as_root.add(process.name)
                held |= {str(file.readlink()) for file in (folder / "fd").iterdir()}
    listeners = {name for inode, name in listening(proc / "net") if f"socket:[{inode}]" in held}
    return {
        "root daemons": ", ".join(sorted(as_root)) or "none",
        "listeners": ", ".join(sorted(listeners)) or "none",
    }


def listening(tables: Path) -> Iterator[tuple[str, str]]:
    """Each listening socket's inode, and a name that is the same at every boot."""
    for protocol, waiting in _WAITING.items():
        for row in _rows(tables / protocol):
            if row[3] == waiting:
                yield row[9], f"{protocol} {int(row[1].partition(':')[2], 16)}"
    for row in _rows(tables / "unix"):
        if int(row[3], 16) & _ACCEPTS and row[7:]:
            yield row[6], _BY_CHANCE.sub("*", row[7])


def _rows(table: Path) -> list[list[str]]:
    lines = table.read_text(errors="replace").splitlines() if table.exists() else []
    return [line.split() for line in lines[1:]]
