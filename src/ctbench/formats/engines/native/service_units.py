"""One service's units and files, under the engines that leave its start to systemd."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from pathlib import Path

from ctbench.formats.engines.native import bridge, systemd, units
from ctbench.formats.engines.native.deployment import UNITS, Deployment, is_checked
from ctbench.formats.engines.native.placement import HOSTS, RESOLV_CONF, SYSTEM_BUS, Placement
from ctbench.formats.engines.native.stack_units import (
    ONCE,
    heading,
    holding_back,
    nat_rule,
    service_heading,
    unit_of,
)


class ServiceUnits(ABC):
    """An engine's subclass says how the service is started, and what else it does differently."""

    needs_resolver = True

    def __init__(self, stack: Deployment, given: Placement) -> None:
        self._stack, self._layout, self._given = stack, stack.layout, given
        self._config = stack.layout.config / given.name
        self._root = stack.layout.state / "roots" / given.name / "root"
        mounted = {str(one.inside) for one in given.folders}
        resolver = stack.layout.runtime / f"{given.name}.resolv.conf"
        self._container = given._replace(
            hosts_file=None if HOSTS in mounted else self._config / "hosts",
            resolver_file=resolver if self.needs_resolver and RESOLV_CONF not in mounted else None,
            files=given.files | {self._config / "hosts", resolver, SYSTEM_BUS},
        )
        self._service, self._image = given.service, stack.images[given.service.name]
        self._variables = stack.layout.secret_variables(given.service)
        self._files: dict[Path, str] = {}
        self.has_log_pipe = systemd.has_log_pipe(given)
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

    @abstractmethod
    def _start(self) -> Iterator[str]:
        """The lines that run it. Files that they need go into `_files`."""

    def _supervision(self) -> tuple[list[str], list[str]]:
        """The further units that it needs, and the properties of its own."""
        container = self._container
        properties = [*(ONCE if self._service.one_shot else ["Type=exec"])]
        properties += [*self._secret_variables(), f"Slice={container.slice}"]
        properties += systemd.supervision(container)
        if not self.has_log_pipe:
            return [], properties
        pipe = f"StandardOutput=file:{self._layout.runtime / container.name}.log"
        return [self._layout.unit(f"log@{container.name}")], [*properties, pipe]

    def _preparing_root(self) -> Iterator[str]:
        overlay = self._layout.scripts / "overlay"
        points = [
            f"{place}:{source}" if source else place
            for place, source in self._container.mount_points
        ]
        mounting = " ".join(map(units.quoted, (overlay, "mount", self._root.parent, self._image)))
        yield "ExecStart=" + units.NEXT_LINE.join([mounting, *map(units.quoted, points)])
        yield units.command("ExecStopPost", overlay, "remove", self._root.parent)

    def _entering(self) -> Iterable[object]:
        """The command that takes nsenter's options, and finds the container's process."""
        return self._layout.scripts / "enter", self._root

    def _main_unit(self) -> str:
        container, (needs, properties) = self._container, self._supervision()
        head = [*service_heading(self._stack, self._given, [unit_of(container, "prepare"), *needs])]
        head += [one for one in properties if one.startswith("StartLimit")]
        if is_checked(container):
            head.append(f"Wants={unit_of(container, 'health', 'timer')}")
        lines = [*(one for one in properties if one not in head), *self._start()]
        return units.text(
            Unit=head, Service=[*lines, *holding_back(self._stack, container, self.check)]
        )

    def _secret_variables(self) -> list[str]:
        return [f"EnvironmentFile={self._variables}"] if self._variables else []

    def _preparing_unit(self) -> str:
        """Apart from the service's own unit, so that all this outlasts a restart."""
        stack, container = self._stack, self._container
        needs = [self._layout.unit("setup"), *stack.needs_for_images]
        head = [*heading(stack, f"root and network of {container.name}", needs)]
        lines = list(ONCE)
        if container.resolver_file:
            head += ["Wants=network-online.target", "After=network-online.target"]
            lines.append(self._resolver(container.resolver_file))
        lines += self._preparing_root()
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

    def _health_unit(self) -> str:
        container = self._container
        head = [f"Description={self._layout.name}: health check of {container.name}"]
        enter = (*self._entering(), *systemd.health_options(container))
        lines = [f"Slice={container.slice}", *self._secret_variables()]
        lines += units.escaped(systemd.health_properties(self._service))
        lines.append(units.command("ExecStart", *enter))
        return units.text(Unit=[*head, "StartLimitIntervalSec=0"], Service=lines)

    def _health_timer(self) -> str:
        container, pause = self._container, systemd.seconds(self._service.health.interval_s)
        head = [f"Description={self._layout.name}: health checks of {container.name}"]
        timer = [f"OnActiveSec={pause}", f"OnUnitInactiveSec={pause}", "AccuracySec=10ms"]
        return units.text(Unit=[*head, f"PartOf={unit_of(container)}"], Timer=timer)
