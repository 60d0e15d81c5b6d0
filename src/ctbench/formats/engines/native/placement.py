"""Where a service runs: its address, its names and its folders."""

import re
import socket
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ctbench.formats.apps.services import ROOT_USERS, Network, Service

HOSTS, RESOLV_CONF = "/etc/hosts", "/etc/resolv.conf"
SYSTEM_BUS = Path("/run/dbus/system_bus_socket")
DEV = Path("/dev")
ENGINES_OWN_IN_DEV = """char console core fd full hugepages initctl log mqueue null ptmx pts random
    shm stderr stdin stdout tty urandom zero""".split()  # noqa: SIM905
BRIDGE_PREFIX = 24
_DOCKERS_SHM_BYTES = 64 << 20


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


class Folder(NamedTuple):
    """Or a file."""

    on_host: Path
    inside: Path
    read_only: bool = False


class Placement(NamedTuple):
    """A service, and where it runs. Nothing here looks at the device, which may not exist yet."""

    service: Service  # Each of its mounts has a path of the device for its source.
    address: str | None = None  # On the bridge; None is the host's network.
    prefix: str = ""  # Keeps an application's names apart from those of a suite's own containers.
    hosts_file: Path | None = None
    resolver_file: Path | None = None  # For an engine that writes no resolv.conf.
    volume: Path | None = None  # Where it gets a volume that the engine manages.
    is_apart: bool = False  # In a slice of its own, so that its cost can be told from the others'.
    project: str = "ctbench"  # How the names of its units, slices and links begin.
    files: frozenset[Path] = frozenset()  # Those of its mounts' sources that are no folders.

    @property
    def name(self) -> str:
        return self.prefix + self.service.name

    @property
    def full_name(self) -> str:
        return f"{self.project}-{self.name}"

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
    def slice(self) -> str:
        # To systemd, each dash is a level.
        own = f"-{self.name.replace('-', '_')}" if self.is_apart else ""
        return f"{self.project}{own}.slice"

    @property
    def cgroup(self) -> str:
        return f"{self.project}.slice/{self.slice}" if self.is_apart else self.slice

    @property
    def nodes(self) -> list[tuple[Path, Path]]:
        """Each device's node on the host, and its path inside."""
        return [(Path(source), Path(target)) for source, target in self.service.devices]

    def node_rules(self) -> list[str]:
        """What a cgroup must allow for those nodes, such as "c 188:0 rw"."""
        return []

    def entries_of_dev(self) -> list[Folder]:
        """All in the device's /dev that an engine does not make for itself."""
        return []

    def is_folder(self, source: Path) -> bool:
        return source not in self.files

    def resolved(self, source: Path) -> Path:
        return source

    @property
    def shares_dev(self) -> bool:
        return self.service.privileged or any(one.inside == DEV for one in self.folders)

    def bound_folders(self, shares_dev: bool = True) -> list[Folder]:
        """Its folders, with each entry of the device's /dev in place of the whole.

        Given the whole, an engine would set up its terminals in the device's /dev.
        """
        own = [one for one in self.folders if one.inside != DEV]
        if not (shares_dev and self.shares_dev):
            return own
        taken = [*(one.inside for one in own), *(inside for _, inside in self.nodes)]
        return [*(one for one in self.entries_of_dev() if one.inside not in taken), *own]

    @property
    def shared_memory(self) -> str:
        """The options of the tmpfs that it is to get at /dev/shm, if any."""
        mounted = (*dict(self.service.tmpfs), *(str(one.inside) for one in self.folders))
        if not self.service.is_layered or "/dev/shm" in mounted:
            return ""
        return f"size={self.service.shm_bytes or _DOCKERS_SHM_BYTES},mode=1777"

    @property
    def mount_points(self) -> list[tuple[str, Path | None]]:
        """What its root must have, each with its source. With none, it is a folder."""
        # Docker makes these where an image lacks them, and nspawn takes no root without /usr.
        folders = ["/dev", "/etc", "/proc", "/run", "/sys", "/usr", self.service.working_folder]
        # No engine could make a mount point in a root that is read-only.
        folders += dict(self.service.tmpfs)
        mounted = [(str(one.inside), one.on_host) for one in self.folders]
        return [*((place, None) for place in dict.fromkeys(folders) if place[1:]), *mounted]

    def known_hosts(self, every: Sequence["Placement"], has_dns: bool) -> Iterator[tuple[str, ...]]:
        """Each address with its names, but for those that the engine's DNS server tells."""
        device = self.gateway if self.address else host_address("host")
        yield from ((address or device, name) for name, address in self.service.hosts)
        for other in every:
            if not (has_dns and self.address and other.address):
                yield other.address or device, *other.service.names

    def hosts_lines(
        self, every: Sequence["Placement"], has_dns: bool, *own_names: str
    ) -> Iterator[tuple[str, ...]]:
        yield host_address("host"), "localhost"
        yield "::1", "localhost"
        yield self.address or host_address("host"), self.full_name, *own_names
        yield from self.known_hosts(every, has_dns)
