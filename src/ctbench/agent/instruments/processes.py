"""Who holds the memory, and what an iteration left behind."""

import os
import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ctbench.agent.engines import Engine
from ctbench.agent.instruments.cgroups import is_from_image
from ctbench.agent.services.containers import SLICE
from ctbench.formats.results import OWNERS, Leftover

PEERS_UNIT = "ctbench-peers.service"

_KERNEL_FIELDS = ("SUnreclaim", "PageTables", "Percpu", "VmallocUsed")


class Process(NamedTuple):
    pid: int
    name: str
    command: list[str]
    cgroup: str


def processes(proc: Path = Path("/proc")) -> list[Process]:
    """All but the kernel's threads."""
    found = []
    for folder in proc.glob("[0-9]*"):
        with suppress(OSError):  # It has just ended.
            if command := (folder / "cmdline").read_text(errors="replace").rstrip("\0"):
                name = (folder / "comm").read_text(errors="replace").strip()
                cgroup = (folder / "cgroup").read_text().rpartition("0::")[2].strip()
                found.append(Process(int(folder.name), name, command.split("\0"), cgroup))
    return found


def owner(process: Process, engine: Engine, programs: Collection[str] | None = ()) -> str:
    """`programs` are those that the containers were asked to run; None is any in their images."""
    groups = process.cgroup.split("/")
    if process.pid == os.getpid():
        return "agent"
    if PEERS_UNIT in groups:
        return "peers"
    if SLICE in groups:
        asked_for = (
            is_from_image(process.pid) if programs is None else process.command[0] in programs
        )
        return "workloads" if asked_for else "helpers"
    if process.name in engine.helpers:
        return "helpers"
    return "daemon" if set(engine.units) & set(groups) else "system"


def memory_by_owner(
    engine: Engine, programs: Collection[str] | None, proc: Path = Path("/proc")
) -> tuple[dict[str, int], dict[str, object]]:
    """KiB for each owner, and the readings that they come from."""
    meminfo = (proc / "meminfo").read_text()
    kib = dict.fromkeys(OWNERS, 0) | beside_processes(meminfo)
    rows = []
    for process in processes(proc):
        with suppress(OSError):  # It has just ended.
            rollup = (proc / str(process.pid) / "smaps_rollup").read_text()
            holder, pss = owner(process, engine, programs), _pss(rollup)
            kib[holder] += pss
            rss = _field(rollup, "Rss")
            rows.append({"name": process.name, "owner": holder, "pss_kib": pss, "rss_kib": rss})
    return kib, {"meminfo": meminfo, "processes": rows}


def beside_processes(meminfo: str) -> dict[str, int]:
    """KiB for the owners that are no process."""
    kernel = sum(_field(meminfo, name) for name in _KERNEL_FIELDS)
    return {"tmpfs": _field(meminfo, "Shmem"), "kernel": kernel}


def anonymous_kib(pid: int) -> int:
    """Its share of the pages that no file holds, and that the kernel therefore cannot drop."""
    rollup = Path(f"/proc/{pid}/smaps_rollup").read_text()
    return _field(rollup, "Pss_Anon") + _field(rollup, "SwapPss")


def pss_kib(pids: Iterable[int]) -> int:
    total = 0
    for pid in pids:
        with suppress(OSError):  # It has just ended.
            total += _pss(Path(f"/proc/{pid}/smaps_rollup").read_text())
    return total


def inventory(engine: Engine) -> dict[str, Leftover]:
    """Every process, mount and interface, under a key that tells two alike apart."""
    found = {
        f"process {process.pid}": Leftover(
            what="process", name=process.name, owner=owner(process, engine)
        )
        for process in processes()
    }
    # Nothing but the engine mounts or plugs anything during a run.
    for line in engine.mount_table().splitlines():
        number, *_, place = line.split()[:5]
        if place not in engine.kept_mounts:
            found[f"mount {number}"] = Leftover(what="mount", name=place, owner=engine.name)
    for link in Path("/sys/class/net").iterdir():
        found[f"interface {link.name}"] = Leftover(
            what="interface", name=link.name, owner=engine.name
        )
    return found


def added(before: dict[str, Leftover], after: dict[str, Leftover]) -> list[Leftover]:
    """What is new, but for a restarted daemon."""
    gone = [one for key, one in before.items() if key not in after and one["owner"] == "daemon"]
    left = []
    for one in (one for key, one in after.items() if key not in before):
        if one in gone:
            gone.remove(one)
        else:
            left.append(one)
    return left


def _pss(rollup: str) -> int:
    """With its pages in swap, which are no saving."""
    return _field(rollup, "Pss") + _field(rollup, "SwapPss")


def _field(text: str, name: str) -> int:
    """Zero for a field that this kernel does not have."""
    match = re.search(rf"^{name}: +(\d+)", text, re.MULTILINE)
    return int(match[1]) if match else 0
