"""LXC's application containers: `lxc-execute` on the unpacked image, as root."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from ctbench.agent import paths
from ctbench.agent.commands import Word
from ctbench.agent.engines import _bridge
from ctbench.agent.engines._daemonless import environment_properties
from ctbench.agent.services.containers import BRIDGE_PREFIX, Container, bridge_address
from ctbench.formats.apps import capabilities
from ctbench.formats.engines.lxc import SPEC

CONFIGS = Path("/usr/share/lxc/config")
_APPARMOR = Path("/sys/kernel/security/apparmor")

Config = Iterator[tuple[str, object]]


class Lxc(_bridge.Bridged):
    spec = SPEC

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
        return ["Delegate=yes", "KillMode=mixed", *environment_properties(inherited)]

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
        yield from _network(container.address)
        yield from _mounts(container)
        if service.bus_names:
            yield _bind(paths.SYSTEM_BUS, paths.SYSTEM_BUS)
        for node, device in container.nodes:
            yield _bind(node, device)
            yield from self.device_rule(node)
        for variable in service.environment:
            # A line cannot hold a line break. Given a name alone, LXC passes its own value on.
            yield "environment", variable.partition("=")[0] if "\n" in variable else variable
        if service.working_folder:
            yield "init.cwd", service.working_folder
        if container.account:
            yield from zip(("init.uid", "init.gid"), container.account, strict=True)
        kept = capabilities.kept(service)
        if self.hardened:
            kept = capabilities.kept(service._replace(dropped_capabilities=(capabilities.ALL,)))
            yield "no_new_privs", 1
        if kept is not None:
            yield from (("cap.drop", ""), ("cap.keep", " ".join(kept).lower() or "none"))

    def device_rule(self, device: Path) -> Config:
        kind, number = "b" if device.is_block_device() else "c", device.stat().st_rdev
        yield "cgroup2.devices.allow", f"{kind} {os.major(number)}:{os.minor(number)} rw"


def _network(address: str | None) -> Config:
    yield "net.0.type", "veth" if address else "none"
    if address:
        yield "net.0.link", _bridge.NAME
        yield "net.0.flags", "up"
        yield "net.0.hwaddr", _bridge.hardware_address(address)
        yield "net.0.ipv4.address", f"{address}/{BRIDGE_PREFIX}"
        yield "net.0.ipv4.gateway", bridge_address(1)


def _mounts(container: Container) -> Config:
    entries = {folder.inside: _bind(*folder) for folder in container.folders}
    for place, options in container.service.tmpfs:
        entries[Path(place)] = "mount.entry", f"tmpfs {place[1:]} tmpfs {options},create=dir 0 0"
    yield from (entries[place] for place in sorted(entries))  # Each before those inside it.


def _bind(source: Path, target: Path, read_only: bool = False) -> tuple[str, str]:
    places = f"{source.resolve()} {target.relative_to('/')}"
    kind = "dir" if source.is_dir() else "file"
    return "mount.entry", f"{places} none bind,{'ro,' if read_only else ''}create={kind} 0 0"


ENGINE = Lxc
