"""Whom an image runs as, by its own /etc/passwd and /etc/group, as Docker resolves it."""

from typing import NamedTuple

from ctbench.applications.rootfs import RootFilesystem
from ctbench.formats.errors import InputError


class Account(NamedTuple):
    user: int
    group: int
    other_groups: dict[str, int]
    home: str = "/"

    def __str__(self) -> str:
        return f"{self.user}:{self.group}"


def resolve(given: str, root: RootFilesystem) -> Account:
    """`given` is USER or USER:GROUP, each a name or a number."""
    user, _, group = given.partition(":")
    users = [row for row in _rows(root, "/etc/passwd") if _is_number(row[3])]
    groups = _rows(root, "/etc/group")
    # A number needs no entry, and then has the group 0.
    name, _, user_id, group_id, *more = _find(user or "0", users, "user", "/etc/passwd", root)
    home = "".join(more[1:2]) or "/"
    if group:
        return Account(
            int(user_id), int(_find(group, groups, "group", "/etc/group", root)[2]), {}, home
        )
    others = {row[0]: int(row[2]) for row in groups if name and name in row[3].split(",")}
    others = {name: number for name, number in others.items() if number != int(group_id)}
    return Account(int(user_id), int(group_id), others, home)


def _rows(root: RootFilesystem, file: str) -> list[list[str]]:
    """Each starts with a name, a password, a number, and a group or the members."""
    lines = (line.strip() for line in root.read(file).decode(errors="replace").splitlines())
    rows = ([*line.split(":"), "", "", ""] for line in lines if not line.startswith("#"))
    return [row for row in rows if _is_number(row[2])]


def _find(
    wanted: str, rows: list[list[str]], kind: str, file: str, root: RootFilesystem
) -> list[str]:
    if _is_number(wanted):
        return next((row for row in rows if int(row[2]) == int(wanted)), ["", "", wanted, "0"])
    for row in rows:
        if row[0] == wanted:
            return row
    raise InputError(
        f"The {kind} {wanted!r} is not in the image's {file}, so no engine could start it.",
        f"Add that {kind} to the image, or give USER as numbers, such as 1000:1000.",
        root.image.origin,
    )


def _is_number(text: str) -> bool:
    return text.isascii() and text.isdigit()
