"""Runs programs as the user who typed `sudo ctbench`, with that user's logins and variables."""

import os
import shutil
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from ctbench.hostutil import programs

_SET_BY_SUDO = ("HOME", "LOGNAME", "MAIL", "PATH", "SHELL", "USER")


class _Account(NamedTuple):
    user: int
    group: int
    groups: list[int]
    environment: dict[str, str]


def run(
    name: str,
    *arguments: str | PathLike[str],
    stdin: str = "",
    cwd: PathLike[str] | None = None,
    environment: Mapping[str, str] | None = None,
) -> subprocess.CompletedProcess[str]:
    """As `programs.run`. What fails for the user is tried as root, who may be the one logged in."""
    account, as_user = _account(), None
    if account and (program := locate(name)):
        with suppress(PermissionError):
            as_user = subprocess.run(
                [program, *arguments],
                input=stdin,
                cwd=cwd,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                env={**account.environment, "LC_ALL": "C.UTF-8", **(environment or {})},
                user=account.user,
                group=account.group,
                extra_groups=account.groups,
            )
        if as_user and not (as_user.returncode and programs.locate(name)):
            return as_user
    as_self = programs.run(name, *arguments, stdin=stdin, cwd=cwd, environment=environment)
    return as_user if as_user and as_self.returncode else as_self


def locate(name: str) -> str | None:
    account = _account()
    own = account and shutil.which(name, path=account.environment.get("PATH"))
    return own or programs.locate(name)


def cache_folder(name: str) -> Path:
    """A folder of ctbench's in the user's cache, which `run`'s programs may write to."""
    account = _account()
    variables = account.environment if account else os.environ
    home = Path(variables["HOME"]) if account else Path.home()
    folder = Path(variables.get("XDG_CACHE_HOME") or home / ".cache", "ctbench", name).absolute()
    if account:
        run("mkdir", "-p", folder)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def hand_over(folder: Path) -> None:
    """Lets `run`'s programs write to a folder that this process has made."""
    if account := _account():
        os.chown(folder, account.user, account.group)


def _account() -> _Account | None:
    if not int(os.environ.get("SUDO_UID") or 0) or os.geteuid():
        return None
    import pwd  # Windows has none.

    try:
        entry = pwd.getpwuid(int(os.environ["SUDO_UID"]))
    except KeyError:
        return None
    # What is still set was given to sudo as `sudo NAME=VALUE`, or was kept by it.
    kept = {name: value for name, value in os.environ.items() if name not in _SET_BY_SUDO}
    usual = {"HOME": entry.pw_dir, "USER": entry.pw_name, "PATH": programs.search_path()}
    groups = os.getgrouplist(entry.pw_name, entry.pw_gid)
    return _Account(entry.pw_uid, entry.pw_gid, groups, usual | _environment_of_sudo() | kept)


def _environment_of_sudo() -> dict[str, str]:
    """sudo passes few variables on, but was itself started with all of the user's."""
    process = Path("/proc", str(os.getppid()))
    with suppress(OSError):
        while (process / "comm").read_text().strip() != "sudo":
            parent = (process / "stat").read_bytes().rpartition(b")")[2].split()[1]
            process = Path("/proc", parent.decode())
        variables = os.fsdecode((process / "environ").read_bytes()).split("\0")
        return dict(one.partition("=")[::2] for one in variables if "=" in one)
    return {}
