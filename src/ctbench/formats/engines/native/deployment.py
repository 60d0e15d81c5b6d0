"""A stack that starts by itself: its containers, and where its files lie on the device."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ctbench.formats.apps.services import Service
from ctbench.formats.engines import EngineSpec
from ctbench.formats.engines.native.placement import Placement, own_address

UNITS = Path("/usr/lib/systemd/system")
QUADLETS = Path("/usr/share/containers/systemd")

_LEAST_HEALTH_WAIT_S = 120


class StackPaths(NamedTuple):
    name: str

    @property
    def package(self) -> str:
        """With its ending, a stack called "docker" or "mosquitto" takes no folder of theirs."""
        return f"{self.name}-stack"

    @property
    def config(self) -> Path:
        return Path("/etc", self.package)

    @property
    def secrets(self) -> Path:
        return self.config / "secrets"

    @property
    def scripts(self) -> Path:
        return Path("/usr/libexec", self.package)

    @property
    def data(self) -> Path:
        return Path("/usr/share", self.package)

    @property
    def state(self) -> Path:
        return Path("/var/lib", self.package)

    @property
    def runtime(self) -> Path:
        return Path("/run", self.package)

    @property
    def target(self) -> str:
        return f"{self.package}.target"

    def unit(self, job: str) -> str:
        """One of the whole stack's. No service has an underscore in its name."""
        return f"{self.name}_{job}.service"

    def healthy_mark(self, container: Placement) -> Path:
        """It is there once the container's health check has passed, since the stack's start."""
        return self.runtime / f"{container.name}.healthy"

    def variables_of(self, service: Service) -> Path:
        return self.secrets / f"{service.name}.env"

    def secret_variables(self, service: Service) -> Path | None:
        """The file that gives a value to each of its variables that has none."""
        has_some = any("=" not in variable for variable in service.environment)
        return self.variables_of(service) if has_some else None


class Deployment(NamedTuple):
    engine: EngineSpec
    layout: StackPaths
    containers: list[Placement]  # In their order of starting.
    images: Mapping[str, str]  # By the service: a name in the engine's store, or a folder.
    hardened: bool = False
    has_dns: bool = True  # On the bridge of an engine with Docker's command line.
    uses_apparmor: bool = False
    folders_in_run: Mapping[str, Sequence[str]] = {}  # By the service, those of its image.
    # The units that put the volumes and the images in place, unless they are there already.
    needs_for_volumes: tuple[str, ...] = ()
    needs_for_images: tuple[str, ...] = ()

    @property
    def gateways(self) -> list[str]:
        """Of the subnets that its containers are on. "" is the usual one."""
        return sorted({one.service.gateway for one in self.containers if one.address})

    def secrets_of(self, container: Placement) -> list[Path]:
        mounted = (one.on_host for one in container.folders)
        files = [path for path in mounted if path.is_relative_to(self.layout.secrets)]
        variables = self.layout.secret_variables(container.service)
        return [*files, variables] if variables else files

    def is_awaited(self, container: Placement) -> bool:
        """Whether another starts only once it is healthy."""
        awaited = (name for other in self.containers for name in other.service.after)
        return is_checked(container) and container.service.name in awaited

    def awaiting_health(self, container: Placement, *check: object) -> list[object]:
        """The command that repeats `check` until it passes."""
        health = container.service.health
        seconds = health.start_s + health.retries * (health.interval_s + health.timeout_s)
        script, mark = self.layout.scripts / "await-healthy", self.layout.healthy_mark(container)
        return [script, mark, max(round(seconds), _LEAST_HEALTH_WAIT_S), *check]


def is_checked(container: Placement) -> bool:
    return bool(container.service.health.command) and not container.service.one_shot


def placed(
    engine: EngineSpec,
    layout: StackPaths,
    services: Sequence[Service],
    files: frozenset[Path],
    prefix: str = "",
) -> Iterator[Placement]:
    """The sources of the services' mounts are absolute, and `files` those that are no folders."""
    for number, service in enumerate(services):
        network = service.network if service.network in engine.networks else engine.networks[0]
        usual = own_address("bridge" if network == "bridge" else "host", number)
        address = usual and (service.address or usual)
        yield Placement(service, address, prefix, is_apart=True, project=layout.name, files=files)
