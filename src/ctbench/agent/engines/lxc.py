"""LXC's application containers: `lxc-execute` on the unpacked image, as root."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from ctbench.agent import paths
from ctbench.agent.commands import Word, for_shell
from ctbench.agent.engines import _bridge, _device_access
from ctbench.agent.engines._daemonless import environment_properties, rlimit
from ctbench.agent.services.containers import Container, Folder
from ctbench.formats.apps import capabilities
from ctbench.formats.apps.services import UNCONFINED
from ctbench.formats.engines.lxc import SPEC

CONFIGS = Path("/usr/share/lxc/config")
_APPARMOR = Path("/sys/kernel/security/apparmor")
# On SIGTERM, LXC's init kills everything after a second. So the signal goes to its child instead.
_STOP = (
    'exec 2> /dev/null; below() { grep -lx "PPid:.$1" /proc/[0-9]*/status | cut -d/ -f3; }; '
    "own=$(below $(below $MAINPID)); kill $own; "
    "for pid in $own; do while kill -0 $pid; do sleep 0.05; done; done"
)

Config = Iterator[tuple[str, object]]


class Lxc(_bridge.Bridged):
    spec = SPEC

    opens_any_device = True
    _uses_apparmor = False

    def prepare(self) -> None:
        self._uses_apparmor = _APPARMOR.exists() and self._knows_apparmor()

    def _knows_apparmor(self) -> bool:
        """Built without it, as meta-virtualization's is, LXC refuses a file that names it."""
        trial = paths.RUNTIME / "lxc-trial"
        trial.mkdir(parents=True, exist_ok=True)
        (trial / "config").write_text("lxc.apparmor.profile = unconfined\n")
        ask = ("lxc-info", f"--lxcpath={trial.parent}", f"--name={trial.name}", "--state")
        return "STOPPED" in self.commands.run(*ask, check=False)

    def describe(self) -> dict[str, str]:
        version = self.commands.run("lxc-execute", "--version")
        return {"version": version, "storage driver": "folder", "seccomp": "common.seccomp"}

    def unit_properties(self, container: Container) -> list[str]:
        inherited = (variable for variable in container.service.environment if "\n" in variable)
        properties = ["Delegate=yes", "KillMode=mixed", *environment_properties(inherited)]
        if signal := container.service.stop_signal:  # LXC hands it on.
            properties.append(f"KillSignal={signal}")
        elif container.service.is_layered:
            properties.append(f"ExecStop=-/bin/sh -c '{_STOP.replace('$', '$$')}'")
        return properties

    def command_line(self, container: Container) -> Sequence[Word]:
        file = paths.RUNTIME / f"{container.name}.lxc"
        file.write_text("".join(f"lxc.{key} = {value}\n" for key, value in self.config(container)))
        options = (f"--name={container.full_name}", f"--rcfile={file}")
        return ["lxc-execute", *options, "--", *container.service.command]

    def config(self, container: Container) -> Config:
        service = container.service
        # What every template includes: seccomp, dropped capabilities and the allowed devices.
        yield "include", CONFIGS / "common.conf"
        yield "rootfs.path", f"dir:{self.root_of(container)}"
        yield "cgroup.relative", 1  # Stays in its unit.
        yield "tty.max", 0
        if self._uses_apparmor:
            yield "apparmor.profile", "unconfined"
        if service.read_only:
            yield "rootfs.options", "ro"
        if service.seccomp == UNCONFINED or service.privileged:
            yield "seccomp.profile", ""
        yield from _network(container)
        yield from mount_entries(
            container, _device_access.folders(container, self.opens_any_device)
        )
        if self.opens_any_device:
            yield from _device_rules(container)
        for variable in service.environment:
            # A line cannot hold a line break. Given a name alone, LXC passes its own value on.
            yield "environment", variable.partition("=")[0] if "\n" in variable else variable
        for name, *limits in service.ulimits:
            yield f"prlimit.{name}", rlimit(limits, "unlimited")
        yield from process_config(container, self.hardened)


def process_config(container: Container, hardened: bool) -> Config:
    service = container.service
    if service.working_folder:
        yield "init.cwd", service.working_folder
    if container.account:
        yield from zip(("init.uid", "init.gid"), container.account, strict=True)
    if service.groups:
        yield "init.groups", ",".join(map(str, service.groups))
    if service.hostname:
        yield "uts.name", service.hostname
    for key, value in container.sysctls.items():
        if key.startswith("net."):
            yield f"sysctl.{key}", value
        else:  # LXC would write it only after it has made the rest of /proc/sys read-only.
            yield "hook.version", 1
            yield "hook.pre-mount", f"echo {for_shell(value)} > /proc/sys/{key.replace('.', '/')}"
    if hardened:
        service = service._replace(dropped_capabilities=(capabilities.ALL,))
    if hardened or service.no_new_privileges:
        yield "no_new_privs", 1
    if (kept := capabilities.kept(service)) is not None:
        yield from (("cap.drop", ""), ("cap.keep", " ".join(kept).lower() or "none"))


def mount_entries(container: Container, folders: Sequence[Folder]) -> Config:
    """Of these folders, its tmpfs, its nodes and the bus; each before those inside it."""
    binds = [*folders, *(Folder(*node) for node in container.nodes)]
    if container.service.bus_names:
        binds.append(Folder(paths.SYSTEM_BUS, paths.SYSTEM_BUS))
    entries = {folder.inside: _bind(*folder) for folder in binds}
    tmpfs = dict(container.service.tmpfs)
    if shared_memory := _device_access.own_shared_memory(container):
        tmpfs["/dev/shm"] = shared_memory
    for place, options in tmpfs.items():
        entries[Path(place)] = f"tmpfs {place[1:]} tmpfs {options},create=dir 0 0"
    yield from (("mount.entry", entries[place]) for place in sorted(entries))


def _bind(source: Path, target: Path, read_only: bool) -> str:
    places = f"{source.resolve()} {target.relative_to('/')}"
    options = "rbind,create=dir" if source.is_dir() else "bind,create=file"
    return f"{places} none {options}{',ro' if read_only else ''} 0 0"


def _device_rules(container: Container) -> Config:
    rules = list(container.service.device_rules)
    for node, _ in container.nodes:
        kind, number = "b" if node.is_block_device() else "c", node.stat().st_rdev
        rules.append(f"{kind} {os.major(number)}:{os.minor(number)} rw")
    if container.service.privileged:
        rules = ["c *:* rwm", "b *:* rwm"]
        yield from (("mount.auto", ""), ("mount.auto", "cgroup:mixed proc:rw sys:rw"))
    yield from (("cgroup2.devices.allow", rule) for rule in rules)


def _network(container: Container) -> Config:
    yield "net.0.type", "veth" if container.address else "none"
    if container.address:
        yield "net.0.link", _bridge.NAME
        yield "net.0.flags", "up"
        yield "net.0.hwaddr", _bridge.hardware_address(container.address)
        yield "net.0.ipv4.address", container.interface_address
        yield "net.0.ipv4.gateway", container.gateway


ENGINE = Lxc
