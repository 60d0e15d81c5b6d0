"""What the engines without a daemon share: each container is a transient systemd unit."""

import os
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
        self._started_at[container.name] = time.time()
        if self._has_overlay(container):
            _overlay.mount(self.commands, container, self.root(container.service.image))
        options = _options(container, *_supervision(container), *self.unit_properties(container))
        if _has_log_pipe(container):
            options.append(f"--property=StandardOutput=file:{self._start_log(container)}")
        if container.service.one_shot:
            options.append("--wait")
        self.commands.start_unit(_unit(container), self.command_line(container), *options)

    def stop(self, containers: Sequence[Container]) -> None:
        units = (*_health.units(containers), *map(_unit, containers))
        self.commands.stop_units(*units, patience=self.stop_patience(containers))
        self.commands.stop_units(*map(_log_unit, filter(_has_log_pipe, containers)))
        for container in filter(self._has_overlay, containers):
            _overlay.remove(self.commands, container)

    def is_running(self, container: Container) -> bool:
        return self.commands.is_active(_unit(container))

    def log(self, container: Container, lines: int = 12) -> str:
        since = self._started_at.get(container.name, 0)
        units = [_log_unit(container)] if _has_log_pipe(container) else []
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
    renamed = (
        (Path(source).resolve(), target) for source, target in service.devices if source != target
    )
    yield from (f"BindPaths={source}:{target}" for source, target in renamed)


def lacks_locale(service: Service) -> bool:
    """systemd would set LANG to a locale that the image may not have, which ends some programs."""
    return service.is_layered and not any(one.startswith("LANG=") for one in service.environment)


def process_properties(service: Service) -> Iterator[str]:
    """For an engine whose unit is the service's own process, or hands all this down to it."""
    if lacks_locale(service):
        yield "UnsetEnvironment=LANG"
    for name, *limits in service.ulimits:
        yield f"Limit{name.upper()}={rlimit(limits, 'infinity')}"
    if service.groups:
        yield f"SupplementaryGroups={' '.join(map(str, service.groups))}"
    if service.stop_signal:
        yield f"KillSignal={service.stop_signal}"


def rlimit(limits: Iterable[int], unlimited: str) -> str:
    return ":".join(unlimited if limit < 0 else str(limit) for limit in limits)


def _has_log_pipe(container: Container) -> bool:
    return container.service.is_layered and container.service.log_driver != "none"


def _log_unit(container: Container) -> str:
    return f"{container.full_name}_log.service"


def _options(container: Container, *properties: str) -> list[str]:
    return [f"--slice={container.slice}", *(f"--property={one}" for one in properties)]


def _supervision(container: Container) -> Iterator[str]:
    """These engines leave limits, restarts and logs to whatever starts them."""
    service = container.service
    yield f"TimeoutStopSec={service.stop_grace_s or '1ms'}"  # To systemd, 0 is for ever.
    if service.may_end and not service.one_shot:
        yield "RemainAfterExit=yes"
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


def is_healthy(commands: Commands, container: Container) -> bool:
    check = _checking(container, f"{_health.name(container)}-now")
    return bool(check) and commands.succeeds(*check)


def keep_checking(commands: Commands, container: Container) -> None:
    if check := _checking(container, _health.name(container), *_health.timer(container, "10ms")):
        commands.run(*check)


def _checking(container: Container, unit: str, *options: str) -> list[str]:
    """Runs the health check in the container's namespaces; nothing while it has no process."""
    health, (user, group) = container.service.health, container.account or (0, 0)
    properties = (
        *("Type=oneshot", f"TimeoutStartSec={health.timeout_s:f}"),
        # Docker keeps a check out of the log too.
        *("StandardOutput=null", "StandardError=null", "LogLevelMax=warning"),
        *environment_properties(container.service.environment),
        *(["UnsetEnvironment=LANG"] if lacks_locale(container.service) else []),
    )
    for pid in cgroups.own_processes(container):
        enter = ("nsenter", f"--target={pid}", "--all", "--root", "--wd")
        command = (*enter, f"--setuid={user}", f"--setgid={group}", "--", *health.command)
        return as_unit(f"{unit}.service", command, *_options(container, *properties), *options)
    return []


def _unit(container: Container) -> str:
    return f"{container.full_name}.service"
