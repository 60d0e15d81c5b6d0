"""Gives each service of an application its address, its folders and the names of the others."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ctbench.agent import paths
from ctbench.agent.engines import Engine
from ctbench.agent.failures import StepFailed
from ctbench.agent.services import peers
from ctbench.agent.services.containers import HOSTS, Container, Folder, host_address, own_address
from ctbench.formats.apps.services import ROOT_USERS, Service

# The volumes and the bind mounts of a compose file.
STACK_FILES = paths.STATE / "stack"


def containers(engine: Engine, services: Sequence[Service], apart: bool) -> dict[str, Container]:
    placed = {
        service.name: Container(
            f"app-{service.name}",
            service.command,
            own_address(engine.network(service.network), number),
            tuple(_folders(service)),
            tuple(_devices(service)),
            service.bus_names,
            service.image,
            service.environment,
            service.working_folder,
            _numeric(service.user),
            limits=service.limits,
            service=service,
            is_apart=apart,
        )
        for number, service in enumerate(services)
    }
    for name, one in placed.items():
        if one.asked.is_layered and not any(str(f.inside) == HOSTS for f in one.folders):
            file = paths.RUNTIME / f"{one.name}.hosts"
            if file.is_dir():  # Docker made it, to restart a container that a power cut left.
                file.rmdir()
            lines = _hosts(one, [*placed.values()], engine.resolves_names)
            file.write_text("".join(f"{address} {' '.join(names)}\n" for address, *names in lines))
            placed[name] = one._replace(folders=(*one.folders, Folder(file, Path(HOSTS))))
    return placed


def unmet(engine: Engine, container: Container) -> Iterator[str]:
    service = container.asked
    yield from engine.unmet(container)
    yield from engine.spec.other_network(service, engine.name)
    yield from service.lost
    if service.user not in ROOT_USERS and not container.user:
        yield f"runs as root: the image's user {service.user} is not a number"
    elif container.user and ":" not in service.user:  # An earlier ctbench prepared it.
        yield "runs with the group 0: add it to the card again to give it its own"


def _folders(service: Service) -> Iterator[Folder]:
    for number, (source, target, read_only) in enumerate(service.mounts):
        on_host = STACK_FILES / source  # An absolute one stays as it is.
        if not source:
            on_host = peers.empty_folder(paths.STATE / "volumes" / service.name / str(number))
            on_host.chmod(0o777)  # Whichever user the application becomes.
        yield Folder(on_host, Path(target), read_only)


def _devices(service: Service) -> Iterator[Path]:
    for device, _ in service.devices:
        if not Path(device).exists():
            lacking = f"this board has no {device}, which {service.name} is to get"
            raise StepFailed.own("missing-peer", lacking)
        yield Path(device)


def _hosts(own: Container, every: list[Container], is_resolved: bool) -> Iterator[tuple[str, ...]]:
    device = host_address("bridge" if own.address else "host")
    yield host_address("host"), "localhost"
    yield "::1", "localhost"
    # Its host name is one of these, by the engine.
    yield own.address or device, own.full_name, os.uname().nodename
    yield from ((address or device, name) for name, address in own.asked.hosts)
    for other in every:
        if not (is_resolved and own.address and other.address):
            yield other.address or device, *other.asked.names


def _numeric(user: str) -> tuple[int, int] | None:
    numbers = re.fullmatch(r"(\d+)(?::(\d+))?", user)
    return (int(numbers[1]), int(numbers[2] or 0)) if numbers and user not in ROOT_USERS else None
