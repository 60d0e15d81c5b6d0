"""What the engines without a daemon share: each container is a transient systemd unit."""

import shutil
import sys
import time
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from ctbench.agent import paths
from ctbench.agent.commands import Commands, Word, as_unit
from ctbench.agent.engines import Engine, _health, _overlay
from ctbench.agent.instruments import cgroups
from ctbench.agent.services.containers import Container, Folder
from ctbench.agent.updates.method import UpdateMethod
from ctbench.formats.apps.services import Service
from ctbench.formats.engines import UpdateKind
from ctbench.formats.engines._systemd import passes_systemd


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
        if self._has_overlay(container):
            _overlay.mount(self.commands, container, self.root(container.service.image))
        options = _options(container, *_supervision(container), *self.unit_properties(container))
        if container.service.one_shot:
            options.append("--wait")
        self._started_at[container.name] = time.time()
        self.commands.start_unit(_unit(container), self.command_line(container), *options)

    def stop(self, containers: Sequence[Container]) -> None:
        self.commands.stop_units(*_health.units(containers), *map(_unit, containers))
        for container in filter(self._has_overlay, containers):
            _overlay.remove(self.commands, container)

    def is_running(self, container: Container) -> bool:
        return self.commands.is_active(_unit(container))

    def log(self, container: Container, lines: int = 12) -> str:
        since = self._started_at.get(container.name, 0)
        return self.commands.unit_log(_unit(container), lines, since)

    def is_healthy(self, container: Container) -> bool:
        check = _checking(container, f"{_health.name(container)}-now")
        return bool(check) and self.commands.succeeds(*check)

    def keep_checking(self, container: Container) -> None:
        if check := _checking(
            container, _health.name(container), *_health.timer(container, "10ms")
        ):
            self.commands.run(*check)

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


def environment_properties(variables: Iterable[str]) -> Iterator[str]:
    for variable in filter(passes_systemd, variables):
        escaped = variable.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
        yield f'Environment="{escaped}"'


def mount_properties(
    service: Service, folders: Iterable[Folder], wanted: Callable[[str], bool] = bool
) -> Iterator[str]:
    """These folders, its tmpfs and its renamed devices, where their places are `wanted`."""
    for on_host, inside, read_only in folders:
        if wanted(str(inside)):
            yield f"{'BindReadOnlyPaths' if read_only else 'BindPaths'}={on_host}:{inside}"
    for place, options in service.tmpfs:
        if wanted(place):
            yield f"TemporaryFileSystem={place}:{options}"
    renamed = ((source, target) for source, target in service.devices if source != target)
    yield from (f"BindPaths={source}:{target}" for source, target in renamed)


def _options(container: Container, *properties: str) -> list[str]:
    return [f"--slice={container.slice}", *(f"--property={one}" for one in properties)]


def _supervision(container: Container) -> Iterator[str]:
    """These engines leave limits, restarts and logs to whatever starts them."""
    service = container.service
    yield "TimeoutStopSec=10"
    if service.restart and not service.one_shot:
        yield f"Restart={service.restart.partition(':')[0]}"
        if container.is_apart:  # A stack's service may count on restarts until another is up.
            yield from ("StartLimitIntervalSec=0", "RestartSec=1")
    if service.log_driver == "none":
        yield from ("StandardOutput=null", "StandardError=null")
    memory_mib, cpus, processes = service.limits
    if memory_mib:
        yield from (f"MemoryMax={memory_mib}M", "OOMPolicy=continue")
    if cpus:
        yield f"CPUQuota={max(1, round(100 * cpus))}%"
    if processes:
        yield f"TasksMax={processes}"


def _checking(container: Container, unit: str, *options: str) -> list[str]:
    """Runs the health check in the container's namespaces; nothing while it has no process."""
    health, (user, group) = container.service.health, container.account or (0, 0)
    properties = (
        *("Type=oneshot", f"TimeoutStartSec={health.timeout_s:f}"),
        # Docker keeps a check out of the log too.
        *("StandardOutput=null", "StandardError=null", "LogLevelMax=warning"),
        *environment_properties(container.service.environment),
    )
    for pid in cgroups.own_processes(container):
        enter = ("nsenter", f"--target={pid}", "--all", "--root", "--wd")
        command = (*enter, f"--setuid={user}", f"--setgid={group}", "--", *health.command)
        return as_unit(f"{unit}.service", command, *_options(container, *properties), *options)
    return []


def _unit(container: Container) -> str:
    return f"{container.full_name}.service"
