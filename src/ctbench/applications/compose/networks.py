"""The published ports and the static addresses of a stack, which all its services share."""

from collections import Counter
from collections.abc import Iterator
from ipaddress import IPv4Address, IPv4Network, ip_network
from itertools import combinations, count

from ctbench.applications.compose.keys import take
from ctbench.applications.compose.project import Project
from ctbench.applications.listing import Document
from ctbench.formats.apps.services import Port, Service

_FIRST_FREE_PORT = 61000  # Above those that Linux gives to outgoing connections.


def take_ports(keys: Document, network: str, lost: list[str]) -> tuple[Port, ...]:
    """One that names no port on the host has 0 for it."""
    ports = []
    for one in keys.get("ports", ()):
        take(one, "mode")
        target, protocol = take(one, "target"), take(one, "protocol", "tcp")
        # Of a range, Docker takes the first that is free.
        published = int(str(take(one, "published") or 0).partition("-")[0])
        address = take(one, "host_ip", "")
        if network == "host":  # Docker discards the mapping.
            ports.append(Port(target, target, protocol))
        elif protocol not in ("tcp", "udp"):
            lost.append(f"does not publish the port {target}: ctbench does not yet map {protocol}")
        elif address in ("127.0.0.1", "::1"):
            ports.append(Port(published, target, protocol, is_local=True))
        else:
            is_every = address == "0.0.0.0" or ":" in address  # The bridge has no IPv6.
            ports.append(Port(published, target, protocol, address="" if is_every else address))
    needed = (port for port in ports if not port.host_address or Port(*port[:3]) not in ports)
    return tuple(dict.fromkeys(needed))


def take_exposed(keys: Document) -> Iterator[tuple[int, str]]:
    for entry in take(keys, "expose", []):
        numbers, _, protocol = str(entry).partition("/")
        first, _, last = numbers.rpartition(":")[2].partition("-")
        if first.isdecimal() and (last or first).isdecimal():
            yield from ((n, protocol or "tcp") for n in range(int(first), int(last or first) + 1))


def with_free_ports(project: Project, services: list[Service]) -> list[Service]:
    """Gives a number to each port that has none, and refuses two that would clash."""
    every = [(port, one.names[0]) for one in services for port in one.ports if port.published]
    for (port, name), (other, other_name) in combinations(every, 2):
        addresses = {port.host_address, other.host_address}
        is_same = (port.published, port.protocol) == (other.published, other.protocol)
        if is_same and (len(addresses) == 1 or "" in addresses):
            which = f"The port {port.published}/{port.protocol} is published twice"
            cause = f"{which}, by {name} and by {other_name}."
            project.refuse(cause, "Give one of them another number on the host's side.")
    taken = {port.published for port, _ in every}
    free = (number for number in count(_FIRST_FREE_PORT) if number not in taken)

    def numbered(port: Port) -> Port:
        return port._replace(published=port.published or next(free))

    return [one._replace(ports=tuple(map(numbered, one.ports))) for one in services]


def with_addresses(project: Project, services: list[Service]) -> list[Service]:
    """If any has a static address, all move into the subnet that holds most of those."""
    static = {one.name: _static_addresses(project, one.names[0]) for one in services}
    subnets = Counter(subnet for own in static.values() for subnet in own)
    if not subnets:
        return services
    chosen = subnets.most_common(1)[0][0]
    subnet, gateway = chosen
    taken = {gateway, *(own[chosen] for own in static.values() if chosen in own)}
    free = (address for address in subnet.hosts() if address not in taken)
    placed = []
    for service in services:
        own = static[service.name]
        address = own.pop(chosen, None)
        if own:
            others = ", ".join(map(str, own.values()))
            lost = f"lacks the address {others}: ctbench does not yet make several networks"
            service = service._replace(lost=(*service.lost, lost))
        if service.network == "bridge":
            service = service._replace(has_static_address=bool(address))
            if not (address := address or next(free, None)):
                cause = f"The subnet {subnet} has too few addresses for all services."
                project.refuse(cause, "Make it larger: ctbench puts all services on one network.")
            service = service._replace(
                address=str(address), gateway=f"{gateway}/{subnet.prefixlen}"
            )
        placed.append(service)
    return placed


def _static_addresses(
    project: Project, service: str
) -> dict[tuple[IPv4Network, IPv4Address], IPv4Address]:
    """By the subnet and its gateway."""
    found = {}
    for name, keys in (project.services[service].get("networks") or {}).items():
        if not (written := (keys or {}).get("ipv4_address")):
            continue
        pools = (project.model["networks"][name].get("ipam") or {}).get("config") or ()
        try:
            address = IPv4Address(written)
            # An external network declares no subnet.
            pool = next(
                (one for one in pools if address in ip_network(one["subnet"], strict=False)),
                {"subnet": f"{address}/24"},
            )
            subnet = IPv4Network(pool["subnet"], strict=False)
            gateway = pool.get("gateway") or next(one for one in subnet.hosts() if one != address)
            found[subnet, IPv4Address(gateway)] = address
        except (ValueError, KeyError, StopIteration):
            cause = f"{service} has the address {written}, which does not suit the network {name}."
            project.refuse(cause, "Give an IPv4 address inside the network's subnet.")
    return found
