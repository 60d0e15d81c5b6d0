"""The arguments of `flatpak run` for a service, and the unit that runs it."""

from ctbench.formats.engines.flatpak import is_bus, is_reserved
from ctbench.formats.engines.native.placement import HOSTS, Placement
from ctbench.formats.engines.native.systemd import mount_properties, process_properties

_HARDENED = ("--unshare=ipc", "--no-a11y-bus", "--no-documents-portal", "--no-session-bus")


def unit_properties(container: Placement) -> list[str]:
    # Flatpak shows a folder under its own name alone, so the unit renames it first.
    renamed = tuple(one for one in container.folders if one.on_host != one.inside)
    mounts = mount_properties(container, renamed, _can_hold)
    return [*process_properties(container.service), *mounts]


def arguments(container: Placement, app_id: str, hardened: bool) -> list[str]:
    service = container.service
    grants = ["--share=network", *(_HARDENED if hardened else ())]
    places = (*(str(one.inside) for one in container.folders), *dict(service.tmpfs))
    grants += [f"--filesystem={place}" for place in places if _is_grantable(place)]
    grants += [f"--system-talk-name={name}" for name in service.bus_names]
    grants += [f"--env={variable}" for variable in service.environment]
    if any(is_bus(mount.source) for mount in service.host_mounts):
        grants.append("--socket=system-bus")
    if service.device_paths or service.privileged or service.device_rules:
        grants.append("--device=all")
    if service.working_folder:
        grants.append(f"--cwd={service.working_folder}")
    program, *arguments = service.command
    return ["run", "--system", *grants, f"--command={program}", app_id, *arguments]


def _is_grantable(place: str) -> bool:
    """Its /run is a tmpfs already."""
    return place != "/run" and not is_reserved(place) and not is_bus(place)


def _can_hold(place: str) -> bool:
    """Flatpak passes on the hosts file that it finds."""
    return _is_grantable(place) or place == HOSTS
