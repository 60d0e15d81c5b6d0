"""The bridge of the engines that bring none: its links and its rules for iptables."""

from collections.abc import Iterator

from ctbench.formats.engines.native.placement import BRIDGE_PREFIX, Placement, bridge_address

NAT = ("iptables", "-w", "-t", "nat")
GATEWAY = f"{bridge_address(1)}/{BRIDGE_PREFIX}"
_LOOPBACK = "127.0.0.0/8"


def name(project: str = "ctbench") -> str:
    return f"{project}0"


def making(bridge: str) -> list[tuple[str, ...]]:
    """The commands that make it, still without an address."""
    return [
        ("ip", "link", "add", bridge, "type", "bridge"),
        # Otherwise it takes the lowest of its ports, which changes as containers come and go.
        ("ip", "link", "set", bridge, "address", hardware_address(bridge_address(1))),
        ("ip", "link", "set", bridge, "up"),
    ]


def switches(bridge: str) -> list[str]:
    """The files that are set to 1. By the second, a published port answers on loopback too."""
    return ["/proc/sys/net/ipv4/ip_forward", f"/proc/sys/net/ipv4/conf/{bridge}/route_localnet"]


def hardware_address(address: str) -> str:
    """Fixed, or the host's ARP cache would send the next container's packets to the last one."""
    return "02:00:" + ":".join(f"{int(part):02x}" for part in address.split("."))


def link(container: Placement) -> str:
    """The host's end. Yocto's networkd takes a link with any other beginning off the bridge."""
    third, fourth = map(int, str(container.address).split(".")[2:])
    return f"veth-{container.project[:7]}{third % 16:x}{fourth:02x}"


def outward_rule(subnet: str) -> tuple[str, ...]:
    return "POSTROUTING", "-s", subnet, "!", "-d", subnet, "-j", "MASQUERADE"


def port_rules(container: Placement) -> Iterator[tuple[str, ...]]:
    for port in container.service.ports:
        match = ["-p", port.protocol, f"--dport={port.published}", "-m", "addrtype"]
        match += ["--dst-type=LOCAL", *(("-d", port.host_address) if port.host_address else ())]
        action = ("-j", "DNAT", f"--to-destination={container.address}:{port.target}")
        chains = ("OUTPUT",) if port.host_address.startswith("127.") else ("PREROUTING", "OUTPUT")
        yield from ((chain, *match, *action) for chain in chains)
    if container.service.ports:
        yield "POSTROUTING", "-s", _LOOPBACK, "-d", str(container.address), "-j", "MASQUERADE"
