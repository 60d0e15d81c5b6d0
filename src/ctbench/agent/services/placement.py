"""Gives each service of an application its address, its folders and the names of the others."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

from ctbench.agent import paths
from ctbench.agent.engines import Engine
from ctbench.agent.services import addresses, devices, host_mounts, peers
from ctbench.agent.services.containers import Container
from ctbench.formats.apps.services import ROOT_USERS, Mount, Service
from ctbench.formats.engines.native.placement import HOSTS, RESOLV_CONF, own_address

# The volumes and the bind mounts of a compose file.
STACK_FILES = paths.STATE / "stack"
PREFIX = "app-"
_RESOLVERS = (Path(RESOLV_CONF), Path("/run/systemd/resolve/resolv.conf"))


def containers(
    engine: Engine, services: Sequence[Service], apart: bool, stand_ins: Collection[str] = ()
) -> dict[str, Container]:
    devices.require(services, stand_ins)
    placed = {}
    for number, service in enumerate(addresses.usable(engine, services)):
        usual = own_address(engine.network(service.network), number)
        placed[service.name] = Container(
            _on_device(engine, service, stand_ins),
            usual and (service.address or usual),
            prefix=PREFIX,
            is_apart=apart,
        )
    for name, one in placed.items():
        mounted = {str(folder.inside) for folder in one.folders}
        if one.service.is_layered and HOSTS not in mounted:
            # Its host name is its own or the device's, by the engine.
            lines = one.hosts_lines([*placed.values()], engine.resolves_names, os.uname().nodename)
            one = one._replace(hosts_file=_written(f"{one.name}.hosts", lines))
        if one.service.is_layered and RESOLV_CONF not in mounted and not engine.writes_resolv_conf:
            one = one._replace(resolver_file=_written(f"{one.name}.resolv", _resolver(one)))
        placed[name] = one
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


def _on_device(engine: Engine, service: Service, stand_ins: Collection[str]) -> Service:
    lost = [*service.lost, *host_mounts.unmet(service)]
    if replaced := [path for path in service.device_paths if path in stand_ins]:
        lost.append(f"has a stand-in for {', '.join(replaced)}, as the plan asks")
    own = [*host_mounts.found(service)]
    if service.engine_sockets and engine.api_socket:
        own += [Mount(str(engine.api_socket), target) for target in service.engine_sockets]
    found = service._replace(
        mounts=tuple(_mounts(service)), host_mounts=tuple(own), lost=tuple(lost)
    )
    return devices.with_stand_ins(found, stand_ins)


def _written(name: str, lines: Iterable[Sequence[str]]) -> Path:
    file = paths.RUNTIME / name
    if file.is_dir():  # Docker made it, to restart a container that a power cut left.
        file.rmdir()
    file.write_text("".join(f"{' '.join(words)}\n" for words in lines))
    return file


def _resolver(container: Container) -> Iterator[Sequence[str]]:
    """As Docker's: the device's, but for a server on its loopback, which a bridge cannot reach."""
    service, own = container.service, list[list[str]]()
    for file in filter(Path.is_file, _RESOLVERS):
        own = [line.split() for line in file.read_text(errors="replace").splitlines()]
        if container.address:
            own = [
                words for words in own if not re.match(r"nameserver (127\.|::1$)", " ".join(words))
            ]
        if any(words[:1] == ["nameserver"] for words in own):
            break
    asked: dict[str, list[Sequence[str]]] = {
        "nameserver": [[server] for server in service.dns],
        "search": [service.dns_search] if service.dns_search else [],
        "options": [service.dns_options] if service.dns_options else [],
    }
    for key, lines in asked.items():
        usual = (words[1:] for words in own if words[:1] == [key])
        yield from ((key, *words) for words in lines or usual)
