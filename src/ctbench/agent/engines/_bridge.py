"""A bridge for the engines that bring none, or one with a DHCP server that nothing here needs."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Literal

from ctbench.agent.commands import Commands
from ctbench.agent.engines._daemonless import Daemonless
from ctbench.agent.services.containers import Container
from ctbench.formats.engines.native import bridge
from ctbench.formats.engines.native.placement import subnet_of

NAME = bridge.name()


def make(commands: Commands) -> None:
    if Path("/sys/class/net", NAME).exists():
        return
    for command in bridge.making(NAME):
        commands.run(*command)
    add_subnet(commands, bridge.GATEWAY)
    for file in bridge.switches(NAME):
        Path(file).write_text("1")


def add_subnet(commands: Commands, gateway: str) -> None:
    commands.run("ip", "address", "replace", gateway, "dev", NAME)
    if _lacks(commands, rule := bridge.outward_rule(subnet_of(gateway))):
        commands.run(*bridge.NAT, "-A", *rule)


def remove_subnet(commands: Commands, gateway: str) -> None:
    commands.run("ip", "address", "del", gateway, "dev", NAME)
    commands.run(*bridge.NAT, "-D", *bridge.outward_rule(subnet_of(gateway)))


def forward_ports(commands: Commands, container: Container, action: Literal["-A", "-D"]) -> None:
    for rule in bridge.port_rules(container) if container.address else ():
        if action == "-A":
            commands.run(*bridge.NAT, action, *rule)
        else:
            commands.ensure(*bridge.NAT, action, *rule, done=partial(_lacks, commands, rule))


def _lacks(commands: Commands, rule: Sequence[str]) -> bool:
    return not commands.succeeds(*bridge.NAT, "-C", *rule)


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
