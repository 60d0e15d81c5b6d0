"""LXC's configuration of an application container, and the unit that runs `lxc-execute`."""

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from ctbench.formats.apps import capabilities
from ctbench.formats.apps.services import UNCONFINED, Service
from ctbench.formats.engines.native import bridge
from ctbench.formats.engines.native.placement import SYSTEM_BUS, Folder, Placement
from ctbench.formats.engines.native.systemd import environment_properties, rlimit

CONFIGS = Path("/usr/share/lxc/config")
# The host's numbers for the users and groups of a user namespace.
FIRST_ID, ID_COUNT = 1_000_000, 65_536
# On SIGTERM, LXC's init kills everything after a second. So the signal goes to its child instead.
_STOP = (
    'exec 2> /dev/null; below() { grep -lx "PPid:.$1" /proc/[0-9]*/status | cut -d/ -f3; }; '
    "own=$(below $(below $MAINPID)); kill $own; "
    "for pid in $own; do while kill -0 $pid; do sleep 0.05; done; done"
)

Config = Iterator[tuple[str, object]]


def command_line(container: Placement, file: Path) -> list[str]:
    options = (f"--name={container.full_name}", f"--rcfile={file}")
    return ["lxc-execute", *options, "--", *container.service.command]


def unit_properties(service: Service) -> list[str]:
    inherited = filter(_is_inherited, service.environment)
    properties = ["Delegate=yes", "KillMode=mixed", *environment_properties(inherited)]
    if signal := service.stop_signal:  # LXC hands it on.
        properties.append(f"KillSignal={signal}")
    elif service.is_layered:
        properties.append(f"ExecStop=-/bin/sh -c '{_STOP.replace('$', '$$')}'")
    return properties


def _is_inherited(variable: str) -> bool:
    """A line cannot hold such a value. Given a name alone, LXC passes its own value on."""
    return "\n" in variable or "\r" in variable or variable != variable.rstrip()


def text(lines: Config) -> str:
    return "".join(f"lxc.{key} = {value}".rstrip() + "\n" for key, value in lines)


def config(
    container: Placement,
    root: Path,
    hardened: bool,
    uses_apparmor: bool,
    opens_any_device: bool = True,
) -> Config:
    service = container.service
    # What every template includes: seccomp, dropped capabilities and the allowed devices.
    yield "include", CONFIGS / "common.conf"
    yield "rootfs.path", f"dir:{root}"
    yield "cgroup.relative", 1  # Stays in its unit.
    yield "tty.max", 0
    if uses_apparmor:
        yield "apparmor.profile", "unconfined"
    if service.read_only:
        yield "rootfs.options", "ro"
    if service.seccomp == UNCONFINED or service.privileged:
        yield "seccomp.profile", ""
    yield from _network(container)
    yield from mount_entries(container, container.bound_folders(opens_any_device))
    if opens_any_device:
        yield from _device_rules(container)
    for variable in service.environment:
        yield "environment", variable.partition("=")[0] if _is_inherited(variable) else variable
    for name, *limits in service.ulimits:
        yield f"prlimit.{name}", rlimit(limits, "unlimited")
    yield from process_config(container, hardened)


def unprivileged_config(
    container: Placement, root: Path, hardened: bool, uses_apparmor: bool
) -> Config:
    """It cannot make nodes, and owns just those that it is handed."""
    base = config(container, root, hardened, uses_apparmor, opens_any_device=False)
    yield next(base)
    yield "include", CONFIGS / "userns.conf"
    yield from (("idmap", f"{kind} 0 {FIRST_ID} {ID_COUNT}") for kind in "ug")
    if not container.address:
        # Only the owner of a network may mount sysfs.
        yield from (("mount.auto", ""), ("mount.auto", "proc:mixed"))
    yield from base


def process_config(container: Placement, hardened: bool) -> Config:
    service = container.service
    if service.working_folder:
        yield "init.cwd", service.working_folder
    if container.account:
        yield from zip(("init.uid", "init.gid"), container.account, strict=True)
    if service.groups:
        yield "init.groups", ",".join(map(str, service.groups))
    if service.hostname:
        yield "uts.name", service.hostname
    if hardened:
        service = service._replace(dropped_capabilities=(capabilities.ALL,))
    kept = capabilities.kept(service)
    for key, value in container.sysctls.items():
        # LXC first makes /proc/sys read-only, except for `net` in a container with NET_ADMIN.
        if key.startswith("net.") and (kept is None or "NET_ADMIN" in kept):
            yield f"sysctl.{key}", value
        else:
            yield "hook.version", 1
            yield "hook.mount", f"echo {shlex.quote(value)} > /proc/sys/{key.replace('.', '/')}"
    if hardened or service.no_new_privileges:
        yield "no_new_privs", 1
    if kept is not None:
        yield from (("cap.drop", ""), ("cap.keep", " ".join(kept).lower() or "none"))


def mount_entries(container: Placement, folders: Sequence[Folder]) -> Config:
    """Of these folders, its tmpfs, its nodes and the bus; each before those inside it."""
    binds = [*folders, *(Folder(*node) for node in container.nodes)]
    if container.service.bus_names:
        binds.append(Folder(SYSTEM_BUS, SYSTEM_BUS))
    entries = {folder.inside: _bind(container, *folder) for folder in binds}
    tmpfs = dict(container.service.tmpfs)
    if shared_memory := container.shared_memory:
        tmpfs["/dev/shm"] = shared_memory
    for place, options in tmpfs.items():
        entries[Path(place)] = f"tmpfs {place[1:]} tmpfs {options},create=dir 0 0"
    yield from (("mount.entry", entries[place]) for place in sorted(entries))


def _bind(container: Placement, source: Path, target: Path, read_only: bool) -> str:
    places = f"{container.resolved(source)} {target.relative_to('/')}"
    options = "rbind,create=dir" if container.is_folder(source) else "bind,create=file"
    return f"{places} none {options}{',ro' if read_only else ''} 0 0"


def _device_rules(container: Placement) -> Config:
    rules = [*container.service.device_rules, *container.node_rules()]
    if container.service.privileged:
        rules = ["c *:* rwm", "b *:* rwm"]
        yield from (("mount.auto", ""), ("mount.auto", "cgroup:mixed proc:rw sys:rw"))
    yield from (("cgroup2.devices.allow", rule) for rule in rules)


def _network(container: Placement) -> Config:
    yield "net.0.type", "veth" if container.address else "none"
    if container.address:
        yield "net.0.link", bridge.name(container.project)
        yield "net.0.flags", "up"
        yield "net.0.hwaddr", bridge.hardware_address(container.address)
        yield "net.0.ipv4.address", container.interface_address
        yield "net.0.ipv4.gateway", container.gateway
