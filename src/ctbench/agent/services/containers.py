"""What an engine is asked to run, in terms that every engine understands."""

import re
import socket
from pathlib import Path
from typing import NamedTuple

from ctbench.formats.apps.services import ROOT_USERS, Mount, Network, Service

PYTHON = "/usr/bin/python3"
HOSTS, RESOLV_CONF = "/etc/hosts", "/etc/resolv.conf"
BRIDGE_PREFIX = 24
# Every container runs in this slice, which is how its processes are known.
SLICE = "ctbench.slice"


def bridge_address(host: int) -> str:
    """0 is the network, and 1 the device itself."""
    return f"172.31.99.{host}"


BRIDGE_SUBNET = f"{bridge_address(0)}/{BRIDGE_PREFIX}"


def subnet_of(gateway: str) -> str:
    """`gateway` is such as 172.20.0.1/24."""
    address, _, prefix = gateway.partition("/")
    spare_bits = 32 - int(prefix)
    first = int.from_bytes(socket.inet_aton(address)) >> spare_bits << spare_bits
    return f"{socket.inet_ntoa(first.to_bytes(4))}/{prefix}"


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


def shared(*folders: Path) -> tuple[Mount, ...]:
    """They keep their names inside."""
    return tuple(Mount(str(folder), str(folder)) for folder in folders)


class Container(NamedTuple):
    """A service, and where it has been placed on the device."""

    service: Service  # Each of its mounts has a path of the device for its source.
    address: str | None = None  # On the bridge; None is the host's network.
    prefix: str = ""  # Keeps an application's names apart from those of a suite's own containers.
    hosts_file: Path | None = None
    resolver_file: Path | None = None  # For an engine that writes no resolv.conf.
    volume: Path | None = None  # Where it gets a volume that the engine manages.
    is_apart: bool = False  # In a slice of its own, so that its cost can be told from the others'.

    @property
    def name(self) -> str:
        return self.prefix + self.service.name

    @property
    def full_name(self) -> str:
        return f"ctbench-{self.name}"

    @property
    def gateway(self) -> str:
        return self.service.gateway.partition("/")[0] or bridge_address(1)

    @property
    def interface_address(self) -> str:
        """With its subnet's prefix."""
        return f"{self.address}/{self.service.gateway.partition('/')[2] or BRIDGE_PREFIX}"

    @property
    def sysctls(self) -> dict[str, str]:
        """None that would change the device's own network."""
        asked = dict(self.service.sysctls)
        if not self.address:
            return {key: value for key, value in asked.items() if not key.startswith("net.")}
        # As under Docker, where an image may count on it.
        low_ports = {"net.ipv4.ip_unprivileged_port_start": "0"}
        return low_ports | asked if self.service.is_layered else asked

    @property
    def account(self) -> tuple[int, int] | None:
        """Its user and group. None is root, which a user that is not a number also gets."""
        numbers = re.fullmatch(r"(\d+)(?::(\d+))?", self.service.user)
        if not numbers or self.service.user in ROOT_USERS:
            return None
        return int(numbers[1]), int(numbers[2] or 0)

    @property
    def folders(self) -> list[Folder]:
        """Each before those inside it."""
        mounts = (*self.service.mounts, *self.service.host_mounts)
        found = [Folder(Path(m.source), Path(m.target), m.read_only) for m in mounts]
        files = ((self.hosts_file, HOSTS), (self.resolver_file, RESOLV_CONF))
        found += [Folder(file, Path(inside)) for file, inside in files if file]
        return sorted(found, key=lambda folder: len(folder.inside.parts))

    @property
    def nodes(self) -> list[tuple[Path, Path]]:
        """Each device's node on the host, and its path inside. A folder stands for its nodes."""
        found = []
        for source, target in self.service.devices:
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
