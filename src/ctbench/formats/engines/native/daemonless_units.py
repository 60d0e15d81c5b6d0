"""A stack as systemd units: under LXC, under systemd-nspawn, or with no engine."""

from collections.abc import Iterator
from pathlib import Path

from ctbench.formats.engines.native import baseline, bridge, lxc, nspawn, systemd, units
from ctbench.formats.engines.native.deployment import UNITS, Deployment, is_checked
from ctbench.formats.engines.native.placement import (
    DEV,
    ENGINES_OWN_IN_DEV,
    HOSTS,
    RESOLV_CONF,
    SYSTEM_BUS,
    Placement,
)
from ctbench.formats.engines.native.stack_units import (
    ONCE,
    heading,
    holding_back,
    nat_rule,
    service_heading,
    target_of_units,
    unit_of,
)


def files(stack: Deployment) -> dict[Path, str]:
    found: dict[Path, str] = {}
    checks = {}
    for container in stack.containers:
        writer = _ServiceFiles(stack, container)
        found |= writer.files()
        if is_checked(container):
            checks[container.name] = writer.check
    if any(map(systemd.has_log_pipe, stack.containers)):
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


class _ServiceFiles:
    def __init__(self, stack: Deployment, given: Placement) -> None:
        self._stack, self._layout, self._given = stack, stack.layout, given
        self._config = stack.layout.config / given.name
        self._root = stack.layout.state / "roots" / given.name / "root"
        mounted = {str(one.inside) for one in given.folders}
        resolver = stack.layout.runtime / f"{given.name}.resolv.conf"
        self._container = given._replace(
            hosts_file=None if HOSTS in mounted else self._config / "hosts",
            resolver_file=None if RESOLV_CONF in mounted else resolver,
            files=given.files | {self._config / "hosts", resolver, SYSTEM_BUS},
        )
        self._service = given.service
        in_run = stack.folders_in_run.get(given.service.name, ())
        self._in_run = nspawn.kept_in_run(self._container, in_run)
        self._variables = stack.layout.secret_variables(given.service)
        self._files: dict[Path, str] = {}
        self.check = ["systemctl", "start", unit_of(given, "health")]

    def files(self) -> dict[Path, str]:
        container, stack = self._container, self._stack
        if container.hosts_file:
            lines = container.hosts_lines(stack.containers, has_dns=False)
            self._files[container.hosts_file] = "".join(f"{' '.join(one)}\n" for one in lines)
        self._files[UNITS / unit_of(container)] = self._main_unit()
        self._files[UNITS / unit_of(container, "prepare")] = self._preparing_unit()
        if is_checked(container):
            self._files[UNITS / unit_of(container, "health")] = self._health_unit()
            self._files[UNITS / unit_of(container, "health", "timer")] = self._health_timer()
        return self._files

    def _main_unit(self) -> str:
        container, service = self._container, self._service
        needs = [unit_of(container, "prepare")]
        properties = [f"Slice={container.slice}", *systemd.supervision(container)]
        if systemd.has_log_pipe(container):
            needs.append(self._layout.unit(f"log@{container.name}"))
            properties.append(f"StandardOutput=file:{self._layout.runtime / container.name}.log")
        head = [*service_heading(self._stack, self._given, needs)]
        head += [one for one in properties if one.startswith("StartLimit")]
        if is_checked(container):
            head.append(f"Wants={unit_of(container, 'health', 'timer')}")
        lines = [*(ONCE if service.one_shot else ["Type=exec"]), *self._secret_variables()]
        lines += [one for one in properties if one not in head]
        starts = {"lxc": self._under_lxc, "nspawn": self._under_nspawn, "baseline": self._plain}
        lines += starts[self._stack.engine.name]()
        return units.text(
            Unit=head, Service=[*lines, *holding_back(self._stack, container, self.check)]
        )

    def _secret_variables(self) -> list[str]:
        return [f"EnvironmentFile={self._variables}"] if self._variables else []

    def _plain(self) -> Iterator[str]:
        container = self._container
        yield from units.escaped(baseline.chroot_properties(str(self._root), container))
        if container.account:
            user, group = container.account
            yield from (f"User={user}", f"Group={group}")
        yield "RootDirectoryStartOnly=yes"
        yield units.command("ExecStart", *self._service.command)

    def _under_lxc(self) -> Iterator[str]:
        """Only the device can tell a node's numbers, and whether a path of its own is a folder."""
        stack, container, service = self._stack, self._container, self._service
        file, found_at_start = (
            self._config / "lxc.conf",
            self._layout.runtime / f"{container.name}.lxc",
        )
        known = service._replace(devices=(), host_mounts=())
        if container.address and not service.hostname:
            known = known._replace(hostname=container.full_name)  # Which its hosts file knows.
        known_now = container._replace(service=known)
        text = lxc.text(lxc.config(known_now, self._root, stack.hardened, stack.uses_apparmor))
        own = [f"{source}:{target}:node" for source, target in service.devices]
        for mount in service.host_mounts:
            if mount.target != str(DEV):
                own.append(f"{mount.source}:{mount.target}:{'ro' if mount.read_only else 'rw'}")
        if own := self._whole_dev() + own:
            text += f"lxc.include = {found_at_start}\n"
            script = self._layout.scripts / "host-paths"
            yield units.command("ExecStartPre", script, "lxc", found_at_start, *own)
        self._files[file] = text
        yield from units.escaped(lxc.unit_properties(service))
        yield units.command("ExecStart", *lxc.command_line(container, file))

    def _under_nspawn(self) -> Iterator[str]:
        container = self._container
        if config := nspawn.bundle_config(container):
            self._files[self._config / "config.json"] = config
        yield from units.escaped(nspawn.unit_properties(container))
        hardened = self._stack.hardened
        options = nspawn.options(container, self._root, hardened, self._config, self._in_run)
        words = [*map(units.quoted, ("systemd-nspawn", *options))]
        if whole_dev := self._whole_dev():
            file = self._layout.runtime / f"{container.name}.env"
            script = self._layout.scripts / "host-paths"
            yield units.command("ExecStartPre", script, "nspawn", file, *whole_dev)
            yield f"EnvironmentFile=-{file}"
            words.insert(1, "$HOST_PATHS")
        words += map(units.quoted, ("--", *self._service.command))
        yield f"ExecStart={units.wrapped(words)}"

    def _whole_dev(self) -> list[str]:
        """The argument of host-paths for all in /dev but what it has in another way."""
        if not self._container.shares_dev:
            return []
        taken = [one.inside for one in self._container.folders]
        taken += [inside for _, inside in self._container.nodes]
        names = [*ENGINES_OWN_IN_DEV, *(path.name for path in taken if path.parent == DEV)]
        return [f"{DEV}:{','.join(names)}:all-but"]

    def _preparing_unit(self) -> str:
        """Apart from the service's own unit, so that all this outlasts a restart."""
        stack, container = self._stack, self._container
        needs = [self._layout.unit("setup"), *stack.needs_for_images]
        head = [*heading(stack, f"root and network of {container.name}", needs)]
        lines = list(ONCE)
        if container.resolver_file:
            head += ["Wants=network-online.target", "After=network-online.target"]
            lines.append(self._resolver(container.resolver_file))
        overlay, image = self._layout.scripts / "overlay", stack.images[self._service.name]
        points = [
            f"{place}:{source}" if source else place for place, source in container.mount_points
        ]
        mounting = [units.quoted(word) for word in (overlay, "mount", self._root.parent, image)]
        lines.append(
            "ExecStart=" + units.NEXT_LINE.join([" ".join(mounting), *map(units.quoted, points)])
        )
        lines.append(units.command("ExecStopPost", overlay, "remove", self._root.parent))
        if stack.engine.name == "nspawn":
            lines += self._preparing_nspawn()
        for rule in bridge.port_rules(container) if container.address else ():
            lines += nat_rule(rule)
        return units.text(Unit=head, Service=lines)

    def _resolver(self, file: Path) -> str:
        service = self._service
        asked = [f"nameserver {server}" for server in service.dns]
        for key, words in (("search", service.dns_search), ("options", service.dns_options)):
            asked += [" ".join((key, *words))] if words else []
        network = "bridge" if self._container.address else "host"
        return units.command(
            "ExecStart", self._layout.scripts / "resolv-conf", file, network, *asked
        )

    def _preparing_nspawn(self) -> Iterator[str]:
        container = self._container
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

    def _health_unit(self) -> str:
        container = self._container
        head = [f"Description={self._layout.name}: health check of {container.name}"]
        enter = (self._layout.scripts / "enter", self._root, *systemd.health_options(container))
        lines = [f"Slice={container.slice}", *self._secret_variables()]
        lines += units.escaped(systemd.health_properties(self._service))
        lines.append(units.command("ExecStart", *enter))
        return units.text(Unit=[*head, "StartLimitIntervalSec=0"], Service=lines)

    def _health_timer(self) -> str:
        container, pause = self._container, systemd.seconds(self._service.health.interval_s)
        head = [f"Description={self._layout.name}: health checks of {container.name}"]
        timer = [f"OnActiveSec={pause}", f"OnUnitInactiveSec={pause}", "AccuracySec=10ms"]
        return units.text(Unit=[*head, f"PartOf={unit_of(container)}"], Timer=timer)
