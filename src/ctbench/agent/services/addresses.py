"""Which of the addresses that a compose file names this device can give."""

import socket
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from ctbench.agent.engines import Engine
from ctbench.agent.services import loopback
from ctbench.agent.services.containers import Container
from ctbench.formats.apps.services import Port, Service
from ctbench.formats.engines import not_yet
from ctbench.formats.engines.native.placement import subnet_of

# How the links of ctbench's own networks begin, under each engine.
_OWN_LINKS = ("ctbench", "br-", "podman", "cni-")


def usable(engine: Engine, services: Sequence[Service]) -> list[Service]:
    """What it cannot give is replaced, and added to each service's `lost`."""
    gateway = next((one.gateway for one in services if one.gateway), "")
    obstacle = _subnet_obstacle(engine, subnet_of(gateway)) if gateway else ""
    found = []
    for service in services:
        lost = list(service.lost)
        if obstacle and service.has_static_address:
            lost.append(f"lacks the address {service.address}{obstacle}")
        if obstacle:
            service = service._replace(address="", gateway="", has_static_address=False)
        is_mapped = engine.network(service.network) == "bridge"
        ports = tuple(map(_bindable, service.ports)) if is_mapped else service.ports
        for asked, port in zip(service.ports, ports, strict=True):
            if port != asked:
                what = f"publishes the port {port.published} on {port.address}"
                lost.append(f"{what}: this device has no address {asked.address}")
        found.append(service._replace(ports=ports, lost=tuple(lost)))
    return found


@contextmanager
def providing(engine: Engine, containers: Sequence[Container]) -> Iterator[None]:
    """The stack's own subnet. On the host's network, a static address is one of loopback's."""
    with ExitStack() as cleanup:
        if any(one.address for one in containers):
            engine.prepare_bridge()
        for gateway in {one.service.gateway for one in containers if one.address} - {""}:
            engine.add_subnet(gateway)
            cleanup.callback(engine.remove_subnet, gateway)
        for one in containers:
            if one.service.has_static_address and not one.address:
                loopback.add(engine.commands, f"{one.service.address}/32")
                cleanup.callback(loopback.remove, engine.commands, f"{one.service.address}/32")
        yield


def _subnet_obstacle(engine: Engine, subnet: str) -> str:
    if engine.private:
        return not_yet("", "add a subnet to a device that it reaches by SSH")
    for relation in ("root", "match"):
        for route in engine.commands.run("ip", "route", "show", relation, subnet).splitlines():
            destination, link = route.split()[0], route.partition(" dev ")[2]
            is_own = destination == subnet and link.startswith(_OWN_LINKS)
            if destination != "default" and not is_own:
                return f": this device has a network {destination} already"
    return ""


def _bindable(port: Port) -> Port:
    """An address that the device lacks becomes one of loopback's, and so stays apart."""
    with socket.socket() as trial:
        try:
            trial.bind((port.address, 0))
        except OSError:
            return port._replace(address=f"127.{port.address.partition('.')[2]}")
    return port
