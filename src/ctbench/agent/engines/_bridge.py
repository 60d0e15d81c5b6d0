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
    subnet_of,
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
    commands.run(*_NAT, "-A", *_outward(BRIDGE_SUBNET))
    Path("/proc/sys/net/ipv4/ip_forward").write_text("1")
    # So that a published port answers on loopback too, as Docker's does.
    Path("/proc/sys/net/ipv4/conf", NAME, "route_localnet").write_text("1")


def add_subnet(commands: Commands, gateway: str) -> None:
    commands.run("ip", "address", "replace", gateway, "dev", NAME)
    if _lacks(commands, rule := _outward(subnet_of(gateway))):
        commands.run(*_NAT, "-A", *rule)


def remove_subnet(commands: Commands, gateway: str) -> None:
    commands.run("ip", "address", "del", gateway, "dev", NAME)
    commands.run(*_NAT, "-D", *_outward(subnet_of(gateway)))


def _outward(subnet: str) -> tuple[str, ...]:
    return "POSTROUTING", "-s", subnet, "!", "-d", subnet, "-j", "MASQUERADE"


def hardware_address(address: str) -> str:
    """Fixed, or the host's ARP cache would send the next container's packets to the last one."""
    return "02:00:" + ":".join(f"{int(part):02x}" for part in address.split("."))


def link(container: Container) -> str:
    """The host's end. Yocto's networkd takes a link with any other beginning off the bridge."""
    third, fourth = map(int, str(container.address).split(".")[2:])
    return f"veth-ctbench{third % 16:x}{fourth:02x}"


def forward_ports(commands: Commands, container: Container, action: Literal["-A", "-D"]) -> None:
    for rule in _rules(container) if container.address else ():
        if action == "-A":
            commands.run(*_NAT, action, *rule)
        else:
            commands.ensure(*_NAT, action, *rule, done=partial(_lacks, commands, rule))


def _rules(container: Container) -> Iterator[tuple[str, ...]]:
    for port in container.service.ports:
        match = ["-p", port.protocol, f"--dport={port.published}", "-m", "addrtype"]
        match += ["--dst-type=LOCAL", *(("-d", port.host_address) if port.host_address else ())]
        action = ("-j", "DNAT", f"--to-destination={container.address}:{port.target}")
        chains = ("OUTPUT",) if port.host_address.startswith("127.") else ("PREROUTING", "OUTPUT")
        yield from ((chain, *match, *action) for chain in chains)
    if container.service.ports:
        yield "POSTROUTING", "-s", _LOOPBACK, "-d", str(container.address), "-j", "MASQUERADE"


def _lacks(commands: Commands, rule: Sequence[str]) -> bool:
    return not commands.succeeds(*_NAT, "-C", *rule)


class Bridged(Daemonless):
    def prepare_bridge(self) -> None:
        make(self.commands)

    def add_subnet(self, gateway: str) -> None:
        add_subnet(self.commands, gateway)

    def remove_subnet(self, gateway: str) -> None:
        remove_subnet(self.commands, gateway)

    def start(self, container: Container) -> None:
        forward_ports(self.commands, container, "-A")
        super().start(container)

    def stop(self, containers: Sequence[Container]) -> None:
        super().stop(containers)
        for container in containers:
            forward_ports(self.commands, container, "-D")
