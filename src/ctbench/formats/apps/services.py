"""One program of an application, as it is asked for: in no engine's terms, and not yet placed.

A plan's `[application.NAME]` tables, a compose file's services and the study's workloads are these.
"""

from typing import Literal, NamedTuple

Network = Literal["host", "bridge"]

IN_PAYLOAD = "payload"
UNCONFINED = "unconfined"
ROOT_USERS = ("", "0", "0:0", "root", "root:root")


class Limits(NamedTuple):
    """Zero is no limit."""

    memory_mib: int = 0
    cpus: float = 0
    processes: int = 0


class Mount(NamedTuple):
    source: str  # A path of the device, one among the stack's files, or none for an empty folder.
    target: str
    read_only: bool = False


class Port(NamedTuple):
    published: int
    target: int
    protocol: str = "tcp"
    is_local: bool = False  # Published on the device's loopback alone.
    address: str = ""  # Or on this one address, if it is another than 127.0.0.1.

    @property
    def host_address(self) -> str:
        """Empty where it is published on every address."""
        return "127.0.0.1" if self.is_local else self.address


class Health(NamedTuple):
    """With no command there is no check. The defaults are Docker's."""

    command: tuple[str, ...] = ()
    interval_s: float = 30
    timeout_s: float = 30
    retries: int = 3
    start_s: float = 0


class Service(NamedTuple):
    name: str
    command: list[str]
    image: str = IN_PAYLOAD
    is_layered: bool = False  # Its image is a stack's, and what it writes there goes when it stops.
    environment: tuple[str, ...] = ()
    working_folder: str = ""
    user: str = ""

    mounts: tuple[Mount, ...] = ()
    tmpfs: tuple[tuple[str, str], ...] = ()  # Each place, with its mount options.
    devices: tuple[tuple[str, str], ...] = ()  # Each one's path on the device, and inside.
    bus_names: tuple[str, ...] = ()

    network: str = "bridge"
    ports: tuple[Port, ...] = ()
    names: tuple[str, ...] = ()  # What the others call it.
    hosts: tuple[tuple[str, str], ...] = ()  # Further names, with addresses; none is the device's.

    limits: Limits = Limits()
    added_capabilities: tuple[str, ...] = ()  # Such as NET_RAW, or ALL.
    dropped_capabilities: tuple[str, ...] = ()
    restart: str = ""  # Or always, on-failure, on-failure:TIMES.
    log_driver: str = ""
    # What only Docker's command line can say: each key of the compose file, with an option.
    docker_options: tuple[tuple[str, str], ...] = ()
    lost: tuple[str, ...] = ()  # What it asked for and no engine is given, as sentences.

    after: tuple[str, ...] = ()  # The services that must be ready before it starts.
    one_shot: bool = False  # It is ready once it has ended well.
    health: Health = Health()
    ready_port: int = 0
    ready_log: str = ""
    load: tuple[str, ...] = ()
    counted: str = ""  # The lines of `load` that are a unit of work each.

    # The second format of a stack added all that follows.
    host_mounts: tuple[Mount, ...] = ()  # The device's own, such as /run/dbus.
    engine_sockets: tuple[str, ...] = ()  # Where it gets the socket of Docker's API.
    # The top folders of its mounts' sources that are a tmpfs, each with its mount options.
    tmpfs_volumes: tuple[tuple[str, str], ...] = ()
    shm_bytes: int = 0
    read_only: bool = False

    privileged: bool = False
    no_new_privileges: bool = False
    seccomp: str = ""  # The engine's usual filter, UNCONFINED, or a profile in Docker's JSON.
    device_rules: tuple[str, ...] = ()  # Such as "c 189:* rwm".
    groups: tuple[int, ...] = ()  # Those of its user beyond the first.
    sysctls: tuple[tuple[str, str], ...] = ()
    ulimits: tuple[tuple[str, int, int], ...] = ()  # Name, soft and hard limit; -1 is none.

    hostname: str = ""
    address: str = ""  # In a stack that has static addresses, every bridged service has one.
    gateway: str = ""  # With the subnet's prefix, such as 172.20.0.1/24.
    has_static_address: bool = False  # The compose file chose its address, so others may name it.
    exposed: tuple[tuple[int, str], ...] = ()  # Ports that it listens on, with their protocols.
    dns: tuple[str, ...] = ()
    dns_search: tuple[str, ...] = ()
    dns_options: tuple[str, ...] = ()

    stop_signal: str = ""  # Such as SIGINT; the usual one is SIGTERM.
    stop_grace_s: int = 10
    may_end: bool = False  # Nothing waits for its end, and an end with status 0 is no failure.

    @property
    def listening_ports(self) -> list[tuple[int, str]]:
        return [*((port.target, port.protocol) for port in self.ports), *self.exposed]

    @property
    def device_paths(self) -> list[str]:
        """All that it needs below the device's /dev."""
        mounted = (mount.source for mount in self.host_mounts if mount.source.startswith("/dev/"))
        return [*(source for source, _ in self.devices), *mounted]
