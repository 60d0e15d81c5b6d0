"""What the engines without a daemon share: each container is a transient systemd unit."""

import os
import shutil
import sys
import time
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path

from ctbench.agent import paths
from ctbench.agent.commands import Commands, Word, as_unit
from ctbench.agent.engines import Engine, _health, _overlay
from ctbench.agent.instruments import cgroups
from ctbench.agent.services.containers import Container
from ctbench.agent.updates.method import UpdateMethod
from ctbench.formats.apps.services import Service
from ctbench.formats.engines import UpdateKind
from ctbench.formats.engines.native import systemd


class Daemonless(Engine):
    needs_overlay = True  # Or its containers would write into their images.

    def __init__(self, commands: Commands, hardened: bool = False) -> None:
        super().__init__(commands, hardened)
        self.stores = (paths.STATE / self.name / "images",)
        self._started_at: dict[str, float] = {}

    @abstractmethod
    def command_line(self, container: Container) -> Sequence[Word]:
        """Runs the container in the foreground."""

    def unit_properties(self, container: Container) -> list[str]:
        return []

    def root(self, image: str) -> Path:
        return self.stores[0] / image

    def image_source(self, service: Service) -> str:
        return str(self.root(service.image))

    def root_of(self, container: Container) -> Path:
        is_own = self._has_overlay(container)
        return _overlay.root(container) if is_own else self.root(container.service.image)

    def take_in(self, archive: Path, image: str, layers: Sequence[str] = ()) -> None:
        unpack(self.commands, archive, self.root(image), layers)

    def take_in_stack(self, archive: Path, layers: Mapping[str, Sequence[str]]) -> None:
        for image, own in layers.items():
            self.take_in(archive, image, own)

    def updater(self, kind: UpdateKind) -> UpdateMethod:
        from ctbench.agent.updates.roots import RootFolders

        return RootFolders(self, kind)

    def start(self, container: Container) -> None:
        self._started_at[container.name] = time.time()
        if self._has_overlay(container):
            _overlay.mount(self.commands, container, self.root(container.service.image))
        options = _options(
            container, *systemd.supervision(container), *self.unit_properties(container)
        )
        if systemd.has_log_pipe(container):
            options.append(f"--property=StandardOutput=file:{self._start_log(container)}")
        if container.service.one_shot:
            options.append("--wait")
        self.commands.start_unit(_unit(container), self.command_line(container), *options)

    def stop(self, containers: Sequence[Container]) -> None:
        units = (*_health.units(containers), *map(_unit, containers))
        self.commands.stop_units(*units, patience=self.stop_patience(containers))
        self.commands.stop_units(*map(_log_unit, filter(systemd.has_log_pipe, containers)))
        for container in filter(self._has_overlay, containers):
            _overlay.remove(self.commands, container)

    def is_running(self, container: Container) -> bool:
        return self.commands.is_active(_unit(container))

    def log(self, container: Container, lines: int = 12) -> str:
        since = self._started_at.get(container.name, 0)
        units = [_log_unit(container)] if systemd.has_log_pipe(container) else []
        logs = (self.commands.unit_log(unit, lines, since) for unit in (*units, _unit(container)))
        return "\n".join(filter(None, logs))

    def has_ended_well(self, container: Container) -> bool:
        state = ("systemctl", "show", "--value", "--property=SubState", _unit(container))
        return self.commands.run(*state) == "exited"

    def is_healthy(self, container: Container) -> bool:
        return is_healthy(self.commands, container)

    def keep_checking(self, container: Container) -> None:
        keep_checking(self.commands, container)

    def _start_log(self, container: Container) -> Path:
        """Many images open /dev/stdout, which works for a pipe and not for the journal's socket."""
        pipe = paths.RUNTIME / f"{container.name}.log"
        pipe.unlink(missing_ok=True)
        os.mkfifo(pipe)
        pipe.chmod(0o622)  # Whichever user the service becomes.
        # Open for writing too, so that it outlasts a restart.
        reader = ("sh", "-c", 'exec cat <> "$0"', pipe)
        self.commands.start_unit(_log_unit(container), reader, *_options(container))
        return pipe

    def _has_overlay(self, container: Container) -> bool:
        return self.needs_overlay and container.service.is_layered


def unpack(commands: Commands, archive: Path, root: Path, layers: Sequence[str] = ()) -> None:
    """The archive is a root file system, unless `layers` names those in it that make one."""
    shutil.rmtree(root, ignore_errors=True)
    root.mkdir(parents=True)
    if layers:
        unpacker = (sys.executable, "-m", "ctbench.agent.services.layers")
        commands.run(*unpacker, archive, root, *layers, patience=5)
    else:
        flags = "-xzf" if archive.suffix == ".gz" else "-xf"
        commands.run("tar", flags, archive, "-C", root, patience=5)


def _log_unit(container: Container) -> str:
    return f"{container.full_name}_log.service"


def _options(container: Container, *properties: str) -> list[str]:
    return [f"--slice={container.slice}", *(f"--property={one}" for one in properties)]


def is_healthy(commands: Commands, container: Container) -> bool:
    check = _checking(container, f"{_health.name(container)}-now")
    return bool(check) and commands.succeeds(*check)


def keep_checking(commands: Commands, container: Container) -> None:
    if check := _checking(container, _health.name(container), *_health.timer(container, "10ms")):
        commands.run(*check)


def _checking(container: Container, unit: str, *options: str) -> list[str]:
    """Runs the health check in the container's namespaces; nothing while it has no process."""
    properties = systemd.health_properties(container.service)
    for pid in cgroups.own_processes(container):
        command = ("nsenter", f"--target={pid}", *systemd.health_options(container))
        return as_unit(f"{unit}.service", command, *_options(container, *properties), *options)
    return []


def _unit(container: Container) -> str:
    return f"{container.full_name}.service"
