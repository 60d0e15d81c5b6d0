"""What an engine is asked to run, in terms that every engine understands."""

from pathlib import Path
from typing import NamedTuple

from ctbench.formats.apps.services import IN_PAYLOAD, Limits, Mount, Network, Port, Service

PYTHON = "/usr/bin/python3"
HOSTS = "/etc/hosts"
BRIDGE_PREFIX = 24
# Every container runs in this slice, which is how its processes are known.
SLICE = "ctbench.slice"


def bridge_address(host: int) -> str:
    """0 is the network, and 1 the device itself."""
    return f"172.31.99.{host}"


BRIDGE_SUBNET = f"{bridge_address(0)}/{BRIDGE_PREFIX}"


def host_address(network: Network) -> str:
    """Where a container reaches the device."""
    return bridge_address(1) if network == "bridge" else "127.0.0.1"


def own_address(network: Network, number: int) -> str | None:
    return bridge_address(10 + number) if network == "bridge" else None


def workload(module: str, *arguments: object) -> list[str]:
    return [PYTHON, "-m", f"ctbench.workloads.{module}", *map(str, arguments)]


class Folder(NamedTuple):
    """Or a file."""

    on_host: Path
    inside: Path
    read_only: bool = False


def shared(*paths: Path) -> tuple[Folder, ...]:
    return tuple(Folder(path, path) for path in paths)


class Container(NamedTuple):
    name: str
    command: list[str]
    address: str | None = None  # On the bridge; None is the host's network.
    folders: tuple[Folder, ...] = ()
    devices: tuple[Path, ...] = ()  # They keep their names inside.
    bus_names: tuple[str, ...] = ()  # What it talks to on the system bus.
    image: str = IN_PAYLOAD
    environment: tuple[str, ...] = ()
    working_folder: str = ""
    user: tuple[int, int] | None = None
    ports: tuple[int, ...] = ()  # TCP, published on the host.
    limits: Limits = Limits()
    volume: Path | None = None  # Where it gets a volume that the engine manages.
    restart: bool = False
    service: Service | None = None  # What it was placed from; a suite's own has none.
    is_apart: bool = False  # In a slice of its own, so that its cost can be told from the others'.

    @property
    def full_name(self) -> str:
        return f"ctbench-{self.name}"

    @property
    def asked(self) -> Service:
        """All that it is to get, whether it was placed from a service or not."""
        return self.service or Service(
            self.name,
            self.command,
            self.image,
            environment=self.environment,
            user="{}:{}".format(*self.user) if self.user else "",
            mounts=tuple(Mount(str(one.on_host), str(one.inside)) for one in self.folders),
            devices=tuple((str(device), str(device)) for device in self.devices),
            bus_names=self.bus_names,
            ports=tuple(Port(port, port) for port in self.ports),
            limits=self.limits,
            restart="always" if self.restart else "",
        )

    @property
    def nodes(self) -> list[tuple[Path, Path]]:
        """Each device's node on the host, and its path inside. A folder stands for its nodes."""
        found = []
        for source, target in self.asked.devices:
            top = Path(source).resolve()
            below = (one for one in top.rglob("*") if one.is_char_device() or one.is_block_device())
            found += [
                (n, Path(target, n.relative_to(top))) for n in (below if top.is_dir() else [top])
            ]
        return found

    @property
    def slice(self) -> str:
        # To systemd, each dash is a level.
        return f"ctbench-{self.name.replace('-', '_')}.slice" if self.is_apart else SLICE

    @property
    def cgroup(self) -> str:
        return f"{SLICE}/{self.slice}" if self.is_apart else SLICE
