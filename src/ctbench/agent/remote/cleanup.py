"""Removes what the engines and the measurement leave behind."""

from contextlib import suppress
from pathlib import Path

from ctbench.agent import paths
from ctbench.agent.remote import mounts, remote_paths, systemd
from ctbench.agent.remote.systemd import COMMANDS
from ctbench.agent.services.containers import SLICE

_ABSENT = remote_paths.HOME / "absent.txt"
# Folders that the measurement or an engine makes where they are lacking.
_MADE_ON_DEMAND = (
    *(str(file.parent) for file in (remote_paths.HOOK, remote_paths.BUS_POLICY)),
    *("/var/lib/lxc", "/var/log/lxc"),
)


def note_absent() -> None:
    _ABSENT.write_text("\n".join(name for name in _MADE_ON_DEMAND if not Path(name).exists()))


def end_engines() -> None:
    """ctbench's own containers and daemons."""
    systemd.ctl("kill", "--signal=KILL", SLICE, check=False)
    ours = [one["Id"] for one in systemd.show(["ctbench-*.service", "ctbench-*.timer"])]
    daemons = [
        name for name in ours if name not in (remote_paths.SERVICE, remote_paths.UNHOOK_SERVICE)
    ]
    COMMANDS.stop_units(SLICE, *daemons)
    mounts.release()


def remove_all_but_the_results() -> None:
    mounts.release()
    remote_paths.BUS_POLICY.unlink(missing_ok=True)
    for name in _ABSENT.read_text().splitlines() if _ABSENT.exists() else ():
        # Only folders, and empty ones: the owner may have begun to use the engine since.
        for folder in sorted([Path(name), *Path(name).rglob("*")], reverse=True):
            with suppress(OSError):
                folder.rmdir()
    kept = (remote_paths.HOME.name, "lost+found")
    COMMANDS.run("rm", "-rf", "--", *(one for one in paths.STATE.iterdir() if one.name not in kept))


def remove_all() -> None:
    remove_all_but_the_results()
    remote_paths.ORDER.unlink(missing_ok=True)
    COMMANDS.run("rm", "-rf", "--", remote_paths.HOME, paths.RUNTIME)
    with suppress(OSError):  # The owner has mounted something there.
        paths.STATE.rmdir()
    COMMANDS.run("sync")
