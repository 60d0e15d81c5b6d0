"""One program of an application, as it is asked for: in no engine's terms, and not yet placed."""

from typing import Literal, NamedTuple

Network = Literal["host", "bridge"]

IN_PAYLOAD = "payload"


class Limits(NamedTuple):
    """Zero is no limit."""

    memory_mib: int = 0
    cpus: float = 0
    processes: int = 0


class Service(NamedTuple):
    name: str
    command: list[str]
    image: str = IN_PAYLOAD
    network: str = "bridge"
    environment: tuple[str, ...] = ()
    working_folder: str = ""
    user: str = ""
    volumes: tuple[str, ...] = ()  # Folders inside it, each empty at the start.
    shared: tuple[str, ...] = ()  # Folders of the device, under their own names.
    devices: tuple[str, ...] = ()
    bus_names: tuple[str, ...] = ()
    ports: tuple[int, ...] = ()
    limits: Limits = Limits()
    ready_port: int = 0
    ready_log: str = ""
    load: tuple[str, ...] = ()
    counted: str = ""  # The lines of `load` that are a unit of work each.
