"""What an engine is asked to run, in terms that every engine understands."""

from pathlib import Path
from typing import NamedTuple

from ctbench.formats.services import IN_PAYLOAD, Limits, Network

PYTHON = "/usr/bin/python3"
BRIDGE_PREFIX = 24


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
    on_host: Path
    inside: Path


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

    @property
    def full_name(self) -> str:
        return f"ctbench-{self.name}"
