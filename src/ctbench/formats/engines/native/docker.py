"""The options of `docker run`, which balenaEngine and Podman take too."""

from collections.abc import Iterator
from pathlib import Path

from ctbench.formats.apps.services import UNCONFINED, Service
from ctbench.formats.engines import podman
from ctbench.formats.engines.native.placement import SYSTEM_BUS, Placement

_HARDENED = ("--cap-drop=ALL", "--security-opt=no-new-privileges", "--read-only")


def run_options(
    engine: str, container: Placement, hardened: bool, has_dns: bool, profile: Path
) -> list[str]:
    """`profile` is a file with the service's own seccomp profile, if it has one."""
    service = container.service
    options = [*_options(container), *_security_options(container, profile)]
    options += _further_options(engine, service)
    if container.address and has_dns:
        options += [f"--network-alias={name}" for name in service.names]
    if hardened:
        has_tmp = "/tmp" in (*dict(service.tmpfs), *(m.target for m in service.mounts))
        options += [option for option in _HARDENED if option not in options]
        options += [] if has_tmp else ["--tmpfs=/tmp"]
    return options


def network(gateway: str, project: str = "ctbench") -> str:
    """Its name. `gateway` is that of a stack's own subnet, if it has one."""
    return f"{project}-{gateway.replace('/', '-')}" if gateway else project


def _further_options(engine: str, service: Service) -> list[str]:
    driver, options = service.log_driver, [option for _, option in service.docker_options]
    if engine == podman.SPEC.name:
        driver = driver.replace("local", "json-file")
        options = [*filter(podman.takes_option, options)]
    return [f"--log-driver={driver}", *options] if driver else options


def _security_options(container: Placement, profile: Path) -> Iterator[str]:
    service = container.service
    flags = {
        "--privileged": service.privileged,
        "--read-only": service.read_only,
        "--security-opt=no-new-privileges": service.no_new_privileges,
    }
    yield from (flag for flag, is_set in flags.items() if is_set)
    if service.seccomp == UNCONFINED:
        yield f"--security-opt=seccomp={UNCONFINED}"
    elif service.seccomp:
        yield f"--security-opt=seccomp={profile}"
    yield from (f"--device-cgroup-rule={rule}" for rule in service.device_rules)
    yield from (f"--group-add={group}" for group in service.groups)
    yield from (f"--sysctl={key}={value}" for key, value in container.sysctls.items())
    yield from (f"--ulimit={name}={soft}:{hard}" for name, soft, hard in service.ulimits)


def _options(container: Placement) -> Iterator[str]:
    service = container.service
    yield from (f"--name={container.full_name}", "--pull=never")
    yield f"--cgroup-parent={container.slice}"
    if container.address:
        yield from (
            f"--network={network(service.gateway, container.project)}",
            f"--ip={container.address}",
        )
        for port in service.ports:
            address = f"{port.host_address}:" if port.host_address else ""
            yield f"--publish={address}{port.published}:{port.target}/{port.protocol}"
        if service.is_layered and not service.hostname:
            yield f"--hostname={container.full_name}"  # Which its hosts file knows.
    else:
        yield "--network=host"
    for on_host, inside, read_only in container.folders:
        yield f"--volume={container.resolved(on_host)}:{inside}{':ro' if read_only else ''}"
    yield from (f"--tmpfs={place}:{options}" for place, options in service.tmpfs)
    yield from (f"--cap-add={name}" for name in service.added_capabilities)
    yield from (f"--cap-drop={name}" for name in service.dropped_capabilities)
    if service.bus_names:
        yield f"--volume={SYSTEM_BUS}:{SYSTEM_BUS}"
    for node, device in container.nodes:
        # A pseudo-terminal opens only through its own file system, not as a new node.
        yield f"{'--volume' if node.is_relative_to('/dev/pts') else '--device'}={node}:{device}"
    yield from (f"--env={variable}" for variable in service.environment)
    yield from (f"--dns={server}" for server in service.dns)
    yield from (f"--dns-search={domain}" for domain in service.dns_search)
    yield from (f"--dns-option={option}" for option in service.dns_options)
    if service.is_layered:
        yield f"--stop-timeout={service.stop_grace_s}"
    optional = {
        "hostname": service.hostname,
        "shm-size": service.shm_bytes,
        "stop-signal": service.stop_signal,
        "volume": container.volume,
        "workdir": service.working_folder,
        "user": container.account and "{}:{}".format(*container.account),
        "restart": not service.one_shot and service.restart,
        "memory": service.limits.memory_mib * 2**20,
        "cpus": service.limits.cpus,
        "pids-limit": service.limits.processes,
    }
    yield from (f"--{option}={value}" for option, value in optional.items() if value)
