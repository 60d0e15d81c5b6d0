"""A plain service, with an image for its root folder."""

from collections.abc import Iterator

from ctbench.formats.apps import capabilities
from ctbench.formats.engines.native.placement import SYSTEM_BUS, Placement
from ctbench.formats.engines.native.systemd import (
    environment_properties,
    mount_properties,
    process_properties,
)


def chroot_properties(root: str, container: Placement) -> list[str]:
    service = container.service
    properties = [
        f"RootDirectory={root}",
        "BindPaths=/dev /proc /sys",
        *_run_folder(root, container),
    ]
    properties += [
        *mount_properties(container, container.folders),
        *environment_properties(service.environment),
        *process_properties(service),
    ]
    if service.read_only:
        properties.append("ProtectSystem=strict")
    if service.no_new_privileges:
        properties.append("NoNewPrivileges=yes")
    if shared_memory := container.shared_memory:
        properties.append(f"TemporaryFileSystem=/dev/shm:{shared_memory}")
    kept = capabilities.kept(service)
    # On Docker's bridge any user may listen on a low port.
    if service.is_layered and service.network == "bridge":
        kept = None if kept is None else sorted({*kept, "NET_BIND_SERVICE"})
        if container.account:
            properties.append("AmbientCapabilities=CAP_NET_BIND_SERVICE")
    if kept is not None:
        properties.append(f"CapabilityBoundingSet={' '.join(f'CAP_{name}' for name in kept)}")
    # One at a time: systemd-run 257 does not split the list at its colons.
    path = dict(variable.partition("=")[::2] for variable in service.environment).get("PATH", "")
    properties += [f"ExecSearchPath={one}" for one in path.split(":") if one.startswith("/")]
    if service.working_folder:
        properties.append(f"WorkingDirectory={service.working_folder}")
    return properties


def _run_folder(root: str, container: Placement) -> Iterator[str]:
    service = container.service
    if not service.is_layered:
        yield "BindPaths=/run"
        return
    # systemd would cover it, and an image may have made folders there for its user.
    if "/run" not in (*dict(service.tmpfs), *(mount.target for mount in service.mounts)):
        yield f"BindPaths={root}/run:/run"
    if service.bus_names:
        yield f"BindPaths={SYSTEM_BUS}"
