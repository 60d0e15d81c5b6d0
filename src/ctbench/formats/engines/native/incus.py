"""An instance of Incus that runs one program where its init would be."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from ctbench.formats.apps.services import Service
from ctbench.formats.engines.native import bridge, lxc, systemd
from ctbench.formats.engines.native.placement import Folder, Placement

STORE = Path("/var/lib/incus")
POOL = "ctbench"
_SCRIPT = Path("/dev/.ctbench-command")


def instance(
    container: Placement, alias: str, hardened: bool, script_file: Path
) -> dict[str, object]:
    """The request that makes it. `script_file` must hold its `script`."""
    return {
        "name": container.full_name,
        "source": {"type": "image", "alias": alias},
        "profiles": [],
        "config": dict(_config(container, hardened, script_file)),
        "devices": {f"d{n}": device for n, device in enumerate(_devices(container))},
    }


def script(service: Service) -> str:
    """It is run only if LXC cannot be given the command itself."""
    return f"exec {shlex.join(service.command)}\n"


def _config(container: Placement, hardened: bool, script_file: Path) -> Iterator[tuple[str, str]]:
    service = container.service
    raw = _raw(container, hardened, script_file)
    yield "raw.lxc", "".join(f"lxc.{key}={value}\n" for key, value in raw)
    for name, *limits in service.ulimits:
        yield f"limits.kernel.{name}", systemd.rlimit(limits, "unlimited")
    yield "boot.autostart", "false"
    for variable in service.environment:
        name, _, value = variable.partition("=")
        yield f"environment.{name}", value
    memory_mib, cpus, processes = service.limits
    optional = {
        "limits.memory": memory_mib and f"{memory_mib}MiB",
        "limits.cpu.allowance": cpus and f"{max(1, round(100 * cpus))}ms/100ms",
        "limits.processes": processes,
        "boot.autorestart": service.restart == "always" and not service.one_shot and "true",
    }
    yield from ((key, str(value)) for key, value in optional.items() if value)


def _raw(container: Placement, hardened: bool, script_file: Path) -> lxc.Config:
    service, command = container.service, container.service.command
    folders = container.bound_folders(shares_dev=False)
    # LXC knows both kinds of quote, and no escape.
    if any("\n" in word or ("'" in word and '"' in word) for word in command):
        command, folders = ["/bin/sh", str(_SCRIPT)], [*folders, Folder(script_file, _SCRIPT)]
    words = (f'"{word}"' if "'" in word else f"'{word}'" for word in command)
    yield "init.cmd", f"'{' '.join(words)}'"  # LXC takes the outermost pair of quotes off.
    yield "net.0.ipv4.address", container.interface_address
    yield "net.0.ipv4.gateway", container.gateway
    yield "cgroup.dir.container", f"{container.cgroup}/{container.full_name}"
    yield "cgroup.dir.monitor", f"{container.cgroup}/{container.full_name}-monitor"
    yield "signal.halt", service.stop_signal or "SIGTERM"
    if service.one_shot or service.may_end:
        yield "log.level", "INFO"
    yield from lxc.process_config(container, hardened)
    # Not as Incus's disks, among which there can be no tmpfs.
    yield from lxc.mount_entries(container, folders)


def _devices(container: Placement) -> Iterator[dict[str, str]]:
    yield {"type": "disk", "path": "/", "pool": POOL}
    hardware = bridge.hardware_address(str(container.address))
    yield {"type": "nic", "nictype": "bridged", "parent": bridge.name(), "hwaddr": hardware}
