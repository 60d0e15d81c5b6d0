"""A stack as systemd units, under each engine that has no command line like Docker's."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from ctbench.formats.engines.native import baseline, flatpak, incus, lxc, nspawn, units
from ctbench.formats.engines.native.deployment import UNITS, Deployment, is_checked
from ctbench.formats.engines.native.placement import DEV, ENGINES_OWN_IN_DEV, Placement
from ctbench.formats.engines.native.service_units import ServiceUnits
from ctbench.formats.engines.native.stack_units import ONCE, heading, target_of_units, unit_of


def files(stack: Deployment) -> dict[Path, str]:
    found: dict[Path, str] = {}
    checks, needs_log_unit = {}, False
    for container in stack.containers:
        writer = _WRITERS[stack.engine.name](stack, container)
        found |= writer.files()
        needs_log_unit |= writer.has_log_pipe
        if is_checked(container):
            checks[container.name] = writer.check
    if needs_log_unit:
        found[UNITS / stack.layout.unit("log@")] = _log_unit(stack)
    return found | target_of_units(stack, checks)


def _log_unit(stack: Deployment) -> str:
    pipe = f"{stack.layout.runtime}/%i.log"
    service = [
        "# Many images open /dev/stdout, which works for a pipe and not for the journal's socket.",
        f"ExecStartPre=mkfifo -m 0622 {pipe}",
        f'ExecStart=sh -c "exec cat <> {pipe}"',
        f"ExecStopPost=rm -f {pipe}",
        f"SyslogIdentifier={stack.layout.name}-%i",
        f"Slice={stack.layout.name}.slice",
    ]
    return units.text(
        Unit=heading(stack, "log of %i", [stack.layout.unit("setup")]), Service=service
    )


class _Plain(ServiceUnits):
    def _start(self) -> Iterator[str]:
        container = self._container
        yield from units.escaped(baseline.chroot_properties(str(self._root), container))
        yield from _account(container)
        yield "RootDirectoryStartOnly=yes"
        yield units.command("ExecStart", *self._service.command)


class _Lxc(ServiceUnits):
    def _start(self) -> Iterator[str]:
        """Only the device can tell a node's numbers, and whether a path of its own is a folder."""
        stack, container, service = self._stack, self._container, self._service
        file = self._config / "lxc.conf"
        found_at_start = self._layout.runtime / f"{container.name}.lxc"
        known = _named(container._replace(service=service._replace(devices=(), host_mounts=())))
        text = lxc.text(lxc.config(known, self._root, stack.hardened, stack.uses_apparmor))
        own = [f"{source}:{target}:node" for source, target in service.devices]
        for mount in service.host_mounts:
            if mount.target != str(DEV):
                own.append(f"{mount.source}:{mount.target}:{'ro' if mount.read_only else 'rw'}")
        if own := _whole_dev(container) + own:
            text += f"lxc.include = {found_at_start}\n"
            script = self._layout.scripts / "host-paths"
            yield units.command("ExecStartPre", script, "lxc", found_at_start, *own)
        self._files[file] = text
        yield from units.escaped(lxc.unit_properties(service))
        yield units.command("ExecStart", *lxc.command_line(container, file))


class _UnprivilegedLxc(ServiceUnits):
    def _start(self) -> Iterator[str]:
        stack, container, file = self._stack, _named(self._container), self._config / "lxc.conf"
        settings = (stack.hardened, stack.uses_apparmor)
        self._files[file] = lxc.text(lxc.unprivileged_config(container, self._root, *settings))
        yield from _handing_over(stack, container)
        yield from units.escaped(lxc.unit_properties(self._service))
        yield units.command("ExecStart", *lxc.command_line(container, file))


class _Nspawn(ServiceUnits):
    def __init__(self, stack: Deployment, given: Placement) -> None:
        super().__init__(stack, given)
        in_run = stack.folders_in_run.get(given.service.name, ())
        self._in_run = nspawn.kept_in_run(self._container, in_run)

    def _start(self) -> Iterator[str]:
        container = self._container
        if config := nspawn.bundle_config(container):
            self._files[self._config / "config.json"] = config
        yield from units.escaped(nspawn.unit_properties(container))
        hardened = self._stack.hardened
        options = nspawn.options(container, self._root, hardened, self._config, self._in_run)
        words = [*map(units.quoted, ("systemd-nspawn", *options))]
        if whole_dev := _whole_dev(container):
            file = self._layout.runtime / f"{container.name}.env"
            script = self._layout.scripts / "host-paths"
            yield units.command("ExecStartPre", script, "nspawn", file, *whole_dev)
            yield f"EnvironmentFile=-{file}"
            words.insert(1, "$HOST_PATHS")
        words += map(units.quoted, ("--", *self._service.command))
        yield f"ExecStart={units.wrapped(words)}"

    def _preparing_root(self) -> Iterator[str]:
        container = self._container
        yield from super()._preparing_root()
        if self._in_run:
            copies = nspawn.run_copies(self._root)
            folders = (self._root / "run" / name for name in self._in_run)
            yield units.command("ExecStart", "mkdir", copies)
            yield units.command("ExecStart", "cp", "-a", *folders, copies)
        if container.address:
            outside, inside = nspawn.network(container)
            yield from (f"ExecStart=ip {line}" for line in outside)
            yield from (f"ExecStart=ip -netns {container.full_name} {line}" for line in inside)
            if sysctls := nspawn.network_sysctls(container):
                yield units.command("ExecStart", *sysctls)
            yield from (f"ExecStopPost=-ip {line}" for line in nspawn.network_removal(container))


class _Flatpak(ServiceUnits):
    needs_resolver = False

    def _start(self) -> Iterator[str]:
        container, home = self._container, f"{self._container.full_name}-home"
        yield from (f"RuntimeDirectory={home}", f"Environment=HOME=/run/{home}")
        yield from _account(container)
        yield from units.escaped(flatpak.unit_properties(container))
        arguments = flatpak.arguments(container, self._image, self._stack.hardened)
        yield units.command("ExecStart", "flatpak", *arguments)

    def _preparing_root(self) -> Iterator[str]:
        yield "ExecStart=true"

    def _entering(self) -> Iterable[object]:
        cgroup = f"{self._container.cgroup}/{unit_of(self._container)}"
        return self._layout.scripts / "enter-flatpak", cgroup


class _Incus(ServiceUnits):
    def __init__(self, stack: Deployment, given: Placement) -> None:
        super().__init__(stack, given)
        self.has_log_pipe = False

    def _supervision(self) -> tuple[list[str], list[str]]:
        """Incus limits it, restarts it and keeps its log."""
        return [self._stack.engine.units[0]], [*ONCE]

    def _start(self) -> Iterator[str]:
        container, service = self._container, self._service
        file, script = self._config / "instance.json", self._config / "command.sh"
        instance = incus.instance(container, self._image, self._stack.hardened, script)
        self._files |= {file: json.dumps(instance, indent=1), script: incus.script(service)}
        yield from _handing_over(self._stack, container)
        manner, name = "wait" if service.one_shot else "detach", container.full_name
        yield units.command("ExecStart", self._layout.scripts / "instance", manner, name, file)
        # After its timeout, Incus leaves the instance running.
        for option in (f"--timeout={max(1, service.stop_grace_s)}", "--force"):
            yield units.command("ExecStop", "incus", "stop", option, name, may_fail=True)

    def _preparing_root(self) -> Iterator[str]:
        """meta-virtualization's unit of Incus does not ask for lxcfs."""
        yield f"ExecStart=-systemctl start {self._stack.engine.units[1]}"

    def _entering(self) -> Iterable[object]:
        root = incus.STORE / "containers" / self._container.full_name / "rootfs"
        return self._layout.scripts / "enter", root


def _account(container: Placement) -> list[str]:
    if not container.account:
        return []
    user, group = container.account
    return [f"User={user}", f"Group={group}"]


def _named(container: Placement) -> Placement:
    """On the bridge it gets a host name that its hosts file knows."""
    if container.service.hostname or not container.address:
        return container
    return container._replace(service=container.service._replace(hostname=container.full_name))


def _whole_dev(container: Placement) -> list[str]:
    """The argument of host-paths for all in /dev but what it has in another way."""
    if not container.shares_dev:
        return []
    taken = [one.inside for one in container.folders]
    taken += [inside for _, inside in container.nodes]
    names = [*ENGINES_OWN_IN_DEV, *(path.name for path in taken if path.parent == DEV)]
    return [f"{DEV}:{','.join(names)}:all-but"]


def _handing_over(stack: Deployment, container: Placement) -> Iterator[str]:
    """Its nodes and its volumes in memory are the host's again after each boot."""
    paths = [*(node for node, _ in container.nodes), *dict(container.service.tmpfs_volumes)]
    if paths:
        script = stack.layout.scripts / "hand-over"
        yield units.command("ExecStartPre", script, lxc.FIRST_ID, *paths)


_WRITERS: dict[str, type[ServiceUnits]] = {
    "baseline": _Plain,
    "lxc": _Lxc,
    "lxc-unprivileged": _UnprivilegedLxc,
    "nspawn": _Nspawn,
    "flatpak": _Flatpak,
    "incus": _Incus,
}
