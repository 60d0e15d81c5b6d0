"""What each owner holds of memory and flash, in MiB, leaving out all that the kernel can drop."""

import os
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from ctbench.agent import paths
from ctbench.agent.bench import Bench
from ctbench.agent.instruments import cgroups, log_files, machine, processes
from ctbench.agent.instruments.flash import UsedFlash
from ctbench.agent.instruments.store_size import allocated_mib
from ctbench.agent.services.containers import Container
from ctbench.formats.suites import soak

# By resource, then by owner.
Held = dict[str, dict[str, float]]

# The flash in use that no service holds. `owner_of_rest` says whose growth it is.
REST = "rest"

_PASSING_SECONDS = 2  # A younger process is taken for a health check or the like.


class Holdings:
    """For as long as these containers run."""

    def __init__(self, bench: Bench, containers: Mapping[str, Container]) -> None:
        self._engine, self._containers = bench.engine, containers
        self._flash = UsedFlash(bench.engine)
        self._folders = {soak.JOURNAL: [log_files.JOURNAL_ON_FLASH], **_volumes(containers)}
        # The most that a log can take, by resource and owner.
        self.caps: Held = {
            resource.name: {soak.JOURNAL: log_files.journal_cap_mib(bench.commands, folder)}
            for resource, folder in (
                (soak.RAM, log_files.JOURNAL_IN_RAM),
                (soak.FLASH, log_files.JOURNAL_ON_FLASH),
            )
        }
        for name, container in containers.items():
            self._folders[f"layer.{name}"] = [*_writable_layer(container)]
            if log := bench.engine.log_files(container):
                self._folders[f"log.{name}"] = [log.path]
                if log.cap_mib:
                    self.caps[soak.FLASH.name][f"log.{name}"] = log.cap_mib
        self._first_rest = self._storage()[REST], self._engines_own()

    def read(self) -> Held:
        storage = self._storage()
        # Cached files pin some of the kernel's own memory, such as that of ended cgroups.
        machine.drop_caches()
        return {soak.RAM.name: self._memory(), soak.FLASH.name: storage}

    def storage_by_owner(self) -> dict[str, float]:
        """With no REST. This walks the whole store."""
        held, own = self._storage(), self._engines_own()
        return {"engine": own, "system": held.pop(REST) - own, **held}

    def owner_of_rest(self) -> str:
        """A store is too large to walk for every sample, so its two ends are compared."""
        rest, own = self._first_rest
        is_in_store = self._engines_own() - own >= (self._storage()[REST] - rest) / 2
        return "engine" if is_in_store else "system"

    def _memory(self) -> dict[str, float]:
        services = {
            pid: f"service.{name}"
            for name, container in self._containers.items()
            for pid in cgroups.own_processes(container)
        }
        names = (*soak.MEMORY_OWNERS, *(f"service.{name}" for name in self._containers))
        held = dict.fromkeys(names, 0.0)
        for process in processes.processes():
            owner = services.get(process.pid) or processes.owner(process, self._engine)
            with suppress(OSError):  # It has just ended.
                if owner in held and _age_s(process.pid) >= _PASSING_SECONDS:
                    held[owner] += processes.anonymous_kib(process.pid) / 1024
        held[soak.JOURNAL] = _size([log_files.JOURNAL_IN_RAM])
        others = processes.beside_processes(Path("/proc/meminfo").read_text())
        held |= {owner: kib / 1024 for owner, kib in others.items()}
        held["tmpfs"] -= held[soak.JOURNAL]
        return held

    def _storage(self) -> dict[str, float]:
        os.sync()
        held = {owner: _size(folders) for owner, folders in self._folders.items()}
        return held | {REST: self._flash.mib() - sum(held.values())}

    def _engines_own(self) -> float:
        counted = [folder for folders in self._folders.values() for folder in folders]
        return allocated_mib(self._engine.store_folders(), without=counted)


def _volumes(containers: Mapping[str, Container]) -> dict[str, list[Path]]:
    """A volume that several services may write to counts for the first."""
    found: dict[str, list[Path]] = {}
    taken: list[Path] = []
    for name, container in containers.items():
        own = found[f"volumes.{name}"] = []
        for folder in sorted(one.on_host for one in container.folders if not one.read_only):
            if folder.is_relative_to(paths.STATE) and not any(map(folder.is_relative_to, taken)):
                own.append(folder)
                taken.append(folder)
    return found


def _writable_layer(container: Container) -> Iterator[Path]:
    """The upper folder of its root, where that is an overlay."""
    for pid in cgroups.own_processes(container)[:1]:
        mounts = Path(f"/proc/{pid}/mountinfo").read_text(errors="replace")
        yield from map(Path, re.findall(r"^(?:\S+ ){4}/ .*,upperdir=([^,\s]+)", mounts, re.M)[-1:])


def _size(folders: list[Path]) -> float:
    return allocated_mib(filter(Path.exists, folders))


def _age_s(pid: int) -> float:
    ticks = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[19]
    return time.clock_gettime(time.CLOCK_BOOTTIME) - int(ticks) / os.sysconf("SC_CLK_TCK")
