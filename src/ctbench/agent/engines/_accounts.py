"""Names on the host for the numbers that containers run as: systemd and D-Bus refuse strangers."""

import grp
import pwd
from collections.abc import Callable

from ctbench.agent.commands import Commands
from ctbench.formats.engines.native.placement import Placement


def ensure(commands: Commands, user: int, group: int) -> None:
    lines = []
    if not _is_known(grp.getgrgid, group):
        lines.append(f"g ctbench-{group} {group}")
    if not _is_known(pwd.getpwuid, user):
        lines.append(f"u ctbench-{user} {user}:{group}")
    if lines:
        commands.run("systemd-sysusers", "--inline", *lines)


def unit_properties(commands: Commands, container: Placement) -> list[str]:
    for group in container.service.groups:
        ensure(commands, 0, group)
    if not (account := container.account):
        return []
    ensure(commands, *account)
    return [f"User={account[0]}", f"Group={account[1]}"]


def _is_known(look_up: Callable[[int], object], number: int) -> bool:
    try:
        look_up(number)
    except KeyError:
        return False
    return True
