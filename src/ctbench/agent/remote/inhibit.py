"""Keeps the owner's engines and the SSH server from starting, for one boot at the most.

The hook is a systemd generator. The boot that it prepares deletes it before anything is held,
so however that boot ends, the next one is the owner's.
"""

import os
import shlex
from pathlib import PurePosixPath

from ctbench.agent import paths
from ctbench.agent.lifecycle.archive import write_durably
from ctbench.agent.remote import remote_paths, systemd
from ctbench.agent.services.containers import SLICE
from ctbench.formats.remote import Order

_REBOOT = ("start", "--no-block", "--job-mode=replace-irreversibly", "reboot.target")


def service(order: Order) -> dict[str, str]:
    """Should the supervisor die, systemd itself gives the device back."""
    existing = order["household"]
    back = ("start", "--no-block", *existing["doors"], *existing["active"])
    rescue = (
        f"test $$SERVICE_RESULT != success && test -e {remote_paths.HELD} || exit 0",
        f"systemctl stop {remote_paths.TURN_SERVICE} {SLICE}",
        f"rm {remote_paths.HELD} {remote_paths.SSHD_HELD}",
        f"systemctl {' '.join(_REBOOT if order['reboots'] else back)}",
    )
    text = f"""[Unit]
Description=Measure this system with ctbench
After=dbus.service
ConditionPathExists={remote_paths.ORDER}

[Service]
Environment={" ".join(remote_paths.ENVIRONMENT)}
ExecStart={shlex.join(remote_paths.python("supervisor"))}
ExecStopPost=sh -c '{"; ".join(rescue)}'
StandardOutput=append:{remote_paths.LOG}
OOMScoreAdjust=-900
TimeoutStopSec=300
"""
    return {remote_paths.SERVICE: text}


def reboot(order: Order, holding: bool) -> None:
    """Into a boot that runs the supervisor, unless the owner is shutting the device down."""
    if systemd.is_stopping():
        return
    # systemd runs no hidden file.
    unfinished = remote_paths.HOOK.with_name(f".{remote_paths.HOOK.name}")
    write_durably(unfinished, hook(order, holding).encode())
    unfinished.chmod(0o755)
    unfinished.rename(remote_paths.HOOK)
    os.sync()
    systemd.ctl(*_REBOOT)


def hook(order: Order, holding: bool) -> str:
    marking = f"ExecStart=touch {remote_paths.HELD} {remote_paths.SSHD_HELD}" if holding else ""
    # A reload forgets what a generator wrote, so it is written again where it lasts for the boot.
    unhook = f"""[Unit]
Description=Make ctbench's changes last for this boot alone
DefaultDependencies=no
After=local-fs.target
Before=sysinit.target

[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart={remote_paths.HOOK} {remote_paths.UNITS}
ExecStart=rm {remote_paths.HOOK}
ExecStart=sync
ExecStart=test -e {remote_paths.ORDER}
ExecStart=mkdir -p {paths.RUNTIME}
{marking}
"""
    supervisor = service(order)[remote_paths.SERVICE].replace(
        "[Unit]\n", f"[Unit]\nRequires={remote_paths.UNHOOK_SERVICE}\n", 1
    )
    files = {
        remote_paths.UNHOOK_SERVICE: unhook,
        remote_paths.SERVICE: supervisor,
        **_conditions(order),
    }
    links = {
        "sysinit.target.wants": remote_paths.UNHOOK_SERVICE,
        "multi-user.target.wants": remote_paths.SERVICE,
    }
    folders = {*links, *(str(PurePosixPath(name).parent) for name in files)}
    lines = [
        "#!/bin/sh",
        "# Of `ctbench ssh`, for the next boot alone. Deleting it is safe.",
        'set -e; mkdir -p "$1"; cd "$1"',
        f"mkdir -p -- {shlex.join(sorted(folders))}",
        *(f"printf %s {shlex.quote(text)} > {shlex.quote(name)}" for name, text in files.items()),
        *(f"ln -sf ../{unit} {folder}/" for folder, unit in links.items()),
    ]
    return "\n".join(lines) + "\n"


def now(order: Order) -> None:
    """With no reboot."""
    existing = order["household"]
    systemd.write(_conditions(order))
    systemd.ctl("daemon-reload")
    remote_paths.HELD.touch()
    remote_paths.SSHD_HELD.touch()
    systemd.COMMANDS.stop_units(*existing["doors"], *existing["held"])


def lift() -> None:
    """Nothing is started by this."""
    for file in (remote_paths.HOOK, remote_paths.HELD, remote_paths.SSHD_HELD):
        file.unlink(missing_ok=True)


def forget() -> None:
    """Removes every unit and drop-in of this boot."""
    for file in (
        *remote_paths.UNITS.glob("ctbench-*.service"),
        *remote_paths.UNITS.glob("*/ctbench*"),
    ):
        file.unlink()
        if not any(file.parent.iterdir()) and file.parent != remote_paths.UNITS:
            file.parent.rmdir()
    systemd.ctl("stop", "ctbench*", check=False)
    systemd.ctl("reset-failed", "ctbench*", check=False)
    systemd.ctl("daemon-reload")


def _conditions(order: Order) -> dict[str, str]:
    existing = order["household"]
    marks = dict.fromkeys(existing["held"], remote_paths.HELD) | dict.fromkeys(
        existing["doors"], remote_paths.SSHD_HELD
    )
    after = f"[Unit]\nAfter={remote_paths.UNHOOK_SERVICE}\n"
    return {
        f"{unit}.d/ctbench.conf": f"{after}ConditionPathExists=!{mark}\n"
        for unit, mark in marks.items()
    }
