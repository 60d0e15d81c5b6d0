"""Looks at mounts, and changes the owner's files for a while by mounting over them."""

import grp
import pwd
import re
import shutil
from collections.abc import Collection
from pathlib import Path

from ctbench.agent import paths
from ctbench.agent.remote.systemd import COMMANDS

_COVERS = paths.RUNTIME / "covers"
_COVERED = paths.RUNTIME / "covered.txt"


def file_system(folder: Path) -> str:
    return [kind for place, kind in table() if folder.resolve().is_relative_to(place)][-1]


def _cover(target: Path) -> Path:
    """Hides a file under a copy. Returns the copy, which may be changed."""
    own = _COVERS / target.relative_to("/")
    if not own.exists():
        own.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(target, own)
        with _COVERED.open("a") as listing:
            print(target.resolve(), file=listing)
        COMMANDS.run("mount", "--bind", own, target)
    return own


def name_accounts(accounts: Collection[tuple[int, int]]) -> None:
    """systemd and D-Bus refuse strangers, and the agent would add them to the system for good."""
    users = dict(accounts)
    for user in users.keys() - {one.pw_uid for one in pwd.getpwall()}:
        with _cover(Path("/etc/passwd")).open("a") as file:
            print(f"ctbench-{user}:*:{user}:{users[user]}::/:/bin/false", file=file)
    for group in {group for _, group in accounts} - {one.gr_gid for one in grp.getgrall()}:
        with _cover(Path("/etc/group")).open("a") as file:
            print(f"ctbench-{group}:*:{group}:", file=file)


def release() -> None:
    """The covers, and whatever the engines left mounted in ctbench's folders."""
    covered = _COVERED.read_text().splitlines() if _COVERED.exists() else []
    ours = {paths.STATE.resolve(), paths.RUNTIME}
    for place, _ in reversed(table()):
        if str(place) in covered or ours.intersection(place.parents):
            # It fails for one that went with another.
            COMMANDS.run("umount", "-l", place, check=False)
    if left := [place for place, _ in table() if ours.intersection(place.parents)]:
        raise OSError(f"{left[0]} cannot be unmounted")
    _COVERED.unlink(missing_ok=True)
    shutil.rmtree(_COVERS, ignore_errors=True)


def table() -> list[tuple[Path, str]]:
    rows = map(str.split, Path("/proc/self/mounts").read_text(errors="replace").splitlines())
    return [(Path(re.sub(r"\\(\d{3})", lambda m: chr(int(m[1], 8)), r[1])), r[2]) for r in rows]
