"""Gives each service of an application its address, its folders and the names of the others."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from ctbench.agent import paths
from ctbench.agent.engines import Engine
from ctbench.agent.failures import StepFailed
from ctbench.agent.services import peers
from ctbench.agent.services.containers import HOSTS, Container, host_address, own_address
from ctbench.formats.apps.services import ROOT_USERS, Mount, Service

# The volumes and the bind mounts of a compose file.
STACK_FILES = paths.STATE / "stack"


def containers(engine: Engine, services: Sequence[Service], apart: bool) -> dict[str, Container]:
    placed = {
        service.name: Container(
            service._replace(mounts=tuple(_mounts(service))),
            own_address(engine.network(service.network), number),
            prefix="app-",
            is_apart=apart,
        )
        for number, service in enumerate(services)
    }
    for name, one in placed.items():
        _require_devices(one.service)
        if one.service.is_layered and not any(str(f.inside) == HOSTS for f in one.folders):
            file = paths.RUNTIME / f"{one.name}.hosts"
            if file.is_dir():  # Docker made it, to restart a container that a power cut left.
                file.rmdir()
            lines = _hosts(one, [*placed.values()], engine.resolves_names)
            file.write_text("".join(f"{address} {' '.join(names)}\n" for address, *names in lines))
            placed[name] = one._replace(hosts_file=file)
    return placed


def unmet(engine: Engine, container: Container) -> Iterator[str]:
    service = container.service
    yield from engine.unmet(container)
    yield from engine.spec.other_network(service, engine.name)
    yield from service.lost
    if service.user not in ROOT_USERS and not container.account:
        yield f"runs as root: the image's user {service.user} is not a number"
    elif container.account and ":" not in service.user:  # An earlier ctbench prepared it.
        yield "runs with the group 0: add it to the card again to give it its own"


def _mounts(service: Service) -> Iterator[Mount]:
    for number, mount in enumerate(service.mounts):
        on_host = STACK_FILES / mount.source  # An absolute one stays as it is.
        if not mount.source:
            on_host = peers.empty_folder(paths.STATE / "volumes" / service.name / str(number))
            on_host.chmod(0o777)  # Whichever user the application becomes.
        yield mount._replace(source=str(on_host))


def _require_devices(service: Service) -> None:
    for device, _ in service.devices:
        if not Path(device).exists():
            lacking = f"this board has no {device}, which {service.name} is to get"
            raise StepFailed.own("missing-peer", lacking)


def _hosts(own: Container, every: list[Container], is_resolved: bool) -> Iterator[tuple[str, ...]]:
    device = host_address("bridge" if own.address else "host")
    yield host_address("host"), "localhost"
    yield "::1", "localhost"
    # Its host name is one of these, by the engine.
    yield own.address or device, own.full_name, os.uname().nodename
    yield from ((address or device, name) for name, address in own.service.hosts)
    for other in every:
        if not (is_resolved and own.address and other.address):
            yield other.address or device, *other.service.names
