"""A bridge for the engines that bring none, or one with a DHCP server that nothing here needs."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Literal

from ctbench.agent.commands import Commands
from ctbench.agent.engines._daemonless import Daemonless
from ctbench.agent.services.containers import (
    BRIDGE_PREFIX,
    BRIDGE_SUBNET,
    Container,
    bridge_address,
)

NAME = "ctbench0"
_NAT = ("iptables", "-w", "-t", "nat")
_LOOPBACK = "127.0.0.0/8"


def make(commands: Commands) -> None:
    if Path("/sys/class/net", NAME).exists():
        return
    commands.run("ip", "link", "add", NAME, "type", "bridge")
    # Otherwise it takes the lowest of its ports, which changes as containers come and go.
    commands.run("ip", "link", "set", NAME, "address", hardware_address(bridge_address(1)))
    commands.run("ip", "address", "add", f"{bridge_address(1)}/{BRIDGE_PREFIX}", "dev", NAME)
    commands.run("ip", "link", "set", NAME, "up")
    outward = ("-s", BRIDGE_SUBNET, "!", "-d", BRIDGE_SUBNET)
    commands.run(*_NAT, "-A", "POSTROUTING", *outward, "-j", "MASQUERADE")
    Path("/proc/sys/net/ipv4/ip_forward").write_text("1")
    # So that a published port answers on loopback too, as Docker's does.
    Path("/proc/sys/net/ipv4/conf", NAME, "route_localnet").write_text("1")


def hardware_address(address: str) -> str:
    """Fixed, or the host's ARP cache would send the next container's packets to the last one."""
    return "02:00:" + ":".join(f"{int(part):02x}" for part in address.split("."))


def link(container: Container) -> str:
    """The host's end. Yocto's networkd takes a link with any other beginning off the bridge."""
    return f"veth-ctbench{str(container.address).rpartition('.')[2]}"


def forward_ports(commands: Commands, container: Container, action: Literal["-A", "-D"]) -> None:
    for rule in _rules(container) if container.address else ():
        if action == "-A":
            commands.run(*_NAT, action, *rule)
        else:
            commands.ensure(*_NAT, action, *rule, done=partial(_lacks, commands, rule))


def _rules(container: Container) -> Iterator[tuple[str, ...]]:
    for published, target, protocol, is_local in container.service.ports:
        match = ("-p", protocol, f"--dport={published}", "-m", "addrtype", "--dst-type=LOCAL")
        action = ("-j", "DNAT", f"--to-destination={container.address}:{target}")
        if is_local:
            yield "OUTPUT", "-d", _LOOPBACK, *match, *action
        else:
            yield from ((chain, *match, *action) for chain in ("PREROUTING", "OUTPUT"))
    if container.service.ports:
        yield "POSTROUTING", "-s", _LOOPBACK, "-d", str(container.address), "-j", "MASQUERADE"


def _lacks(commands: Commands, rule: Sequence[str]) -> bool:
    return not commands.succeeds(*_NAT, "-C", *rule)


class Bridged(Daemonless):
    def prepare_bridge(self) -> None:
        make(self.commands)

    def start(self, container: Container) -> None:
        forward_ports(self.commands, container, "-A")
        super().start(container)

    def stop(self, containers: Sequence[Container]) -> None:
        super().stop(containers)
        for container in containers:
            forward_ports(self.commands, container, "-D")
