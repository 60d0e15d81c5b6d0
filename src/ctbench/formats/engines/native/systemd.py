"""What a unit says of a service, under the engines that leave its supervision to systemd."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from ctbench.formats.apps.services import Service
from ctbench.formats.engines._systemd import passes_systemd
from ctbench.formats.engines.native.placement import Folder, Placement


def environment_properties(variables: Iterable[str]) -> Iterator[str]:
    for variable in filter(passes_systemd, variables):
        escaped = variable.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
        yield f'Environment="{escaped}"'


def mount_properties(
    container: Placement, folders: Iterable[Folder], wanted: Callable[[str], bool] = bool
) -> Iterator[str]:
    """These folders, its tmpfs and its renamed devices, where their places are `wanted`."""
    service = container.service
    for on_host, inside, read_only in folders:
        if wanted(str(inside)):
            yield f"{'BindReadOnlyPaths' if read_only else 'BindPaths'}={on_host}:{inside}"
    for place, options in service.tmpfs:
        if wanted(place):
            yield f"TemporaryFileSystem={place}:{options}"
    renamed = (
        (container.resolved(Path(source)), target)
        for source, target in service.devices
        if source != target
    )
    yield from (f"BindPaths={source}:{target}" for source, target in renamed)


def lacks_locale(service: Service) -> bool:
    """systemd would set LANG to a locale that the image may not have, which ends some programs."""
    names = (variable.partition("=")[0] for variable in service.environment)
    return service.is_layered and "LANG" not in names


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


def has_log_pipe(container: Placement) -> bool:
    return container.service.is_layered and container.service.log_driver != "none"


def supervision(container: Placement) -> Iterator[str]:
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


def health_properties(service: Service) -> list[str]:
    """Of the unit that runs its health check."""
    return [
        *("Type=oneshot", f"TimeoutStartSec={seconds(service.health.timeout_s)}"),
        # Docker keeps a check out of the log too.
        *("StandardOutput=null", "StandardError=null", "LogLevelMax=warning"),
        *environment_properties(service.environment),
        *(["UnsetEnvironment=LANG"] if lacks_locale(service) else []),
    ]


def health_options(container: Placement) -> list[str]:
    """For nsenter, after its target."""
    user, group = container.account or (0, 0)
    account = (f"--setuid={user}", f"--setgid={group}")
    return ["--all", "--root", "--wd", *account, "--", *container.service.health.command]


def seconds(amount: float) -> str:
    return f"{amount:f}".rstrip("0").rstrip(".") + "s"
