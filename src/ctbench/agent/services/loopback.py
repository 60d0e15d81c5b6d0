"""Further addresses on the loopback interface."""

from ctbench.agent.commands import Commands


def add(commands: Commands, address: str) -> None:
    commands.ensure(
        "ip", "address", "add", address, "dev", "lo", done=lambda: _has(commands, address)
    )


def remove(commands: Commands, address: str) -> None:
    commands.ensure(
        "ip", "address", "del", address, "dev", "lo", done=lambda: not _has(commands, address)
    )


def _has(commands: Commands, address: str) -> bool:
    return address in commands.run("ip", "address", "show", "dev", "lo").split()
