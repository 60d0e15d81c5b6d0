"""Bonnie++ and sysbench's random file I/O, on a bind mount, a volume and the container's layer."""

import os
import re
from pathlib import Path

from ctbench.agent import paths
from ctbench.agent.bench import Bench
from ctbench.agent.instruments import machine
from ctbench.agent.services import containers, peers, tool_exec
from ctbench.agent.services.containers import shared
from ctbench.agent.tool_results import ToolResults
from ctbench.formats.apps.services import Service
from ctbench.formats.plan import Plan
from ctbench.formats.results import Reading
from ctbench.formats.suites import disk
from ctbench.formats.variants import Variant
from ctbench.parsers import bonnie, sysbench

_FOLDERS = {"bind": paths.STATE / "bind", "volume": Path("/volume"), "layer": Path("/ctbench-disk")}
_SYSBENCH = {"read": "rndrd", "write": "rndwr"}
_FILES = "files"  # A folder that can be removed whole, as a mount point cannot.
_REMOVE = "import shutil, sys; shutil.rmtree(sys.argv[1])"


def measure(bench: Bench) -> Reading:
    found, ram_mib = ToolResults(), machine.ram_mib()
    given = Service("disk", [], mounts=shared(peers.empty_folder(_FOLDERS["bind"])))
    volume = _FOLDERS["volume"] if bench.engine.has_volumes else None
    with tool_exec.opened(bench, given, volume=volume) as (shell,):
        for place in bench.plan[disk.PLACES]:
            reason = _obstacle(bench, shell, place, disk.needed_mib(bench.plan, ram_mib))
            _test(bench.plan, found, shell, place, reason)
    if bench.engine.name == "baseline":
        for place in ("volume", "layer"):
            found.compare_with(f"disk.{place}.", "disk.bind.")
    reading = found.reading()
    if disk.size_mib(bench.plan, ram_mib) <= ram_mib:
        reading["unmet"] = ["disk.size_mib is not above the RAM, so reads may come from the cache"]
    return reading


def _obstacle(bench: Bench, shell: tool_exec.Shell, place: str, needed: int) -> str:
    space = os.statvfs(paths.STATE)
    if (free := space.f_bavail * space.f_frsize >> 20) < needed:
        return f"it needs {needed} MiB and the root has {free}; raise CTBENCH_FREE_MIB"
    if place == "volume" and not bench.engine.has_volumes:
        return f"{bench.engine.name} has no volumes"
    if place == "layer" and bench.engine.name == "baseline":
        return "baseline has no layer of its own"
    if place == "layer":
        mounts = shell.output(["grep", "^", "/proc/mounts"])
        if re.search(r"^\S+ / (tmpfs|\S+ ro)", mounts, re.MULTILINE):
            name = Variant(bench.engine.name, hardened=bench.engine.hardened).row
            return f"under {name} the root is read-only or in memory"
    return shell.run(["mkdir", "-p", str(_FOLDERS[place] / _FILES)]).error


def _test(
    plan: Plan, found: ToolResults, shell: tool_exec.Shell, place: str, obstacle: str
) -> None:
    folder, size = _FOLDERS[place] / _FILES, disk.size_mib(plan, machine.ram_mib())
    one_pass = size / disk.CARD_MIB_A_SECOND
    command = ["bonnie++", "-q", "-f", "-u", "0:0", "-d", ".", "-m", "ctbench"]
    command += ["-s", str(size), "-r", str(size // 2), "-n", str(plan[disk.KILOFILES])]
    printed = found.run(
        f"{place} bonnie++", shell, command, bonnie.parse, 4 * one_pass, folder, obstacle=obstacle
    )
    for family in (disk.BLOCKS, disk.FILES):
        for name in family.words["operation"]:
            found.take(family.at(place=place, operation=name), printed, f".{name}")

    fileio = ["sysbench", "fileio", f"--file-total-size={size}M", "--file-num=16"]
    failed = obstacle or shell.run([*fileio, "prepare"], one_pass, folder).error
    for name, mode in _SYSBENCH.items():
        command = [*fileio, f"--file-test-mode={mode}", f"--time={plan[disk.SECONDS]}", "run"]
        title = f"{place} sysbench {mode}"
        printed = found.run(
            title, shell, command, sysbench.parse, plan[disk.SECONDS], folder, obstacle=failed
        )
        found.take(disk.RANDOM.at(place=place, operation=f"random_{name}"), printed, f".{name}")
    if not obstacle:
        shell.output([containers.PYTHON, "-c", _REMOVE, str(folder)], one_pass)
