"""What a service has mounted: volumes, files of the project, secrets, configs and tmpfs."""

import os
import posixpath
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from ctbench.applications.compose.keys import take
from ctbench.applications.compose.project import Project
from ctbench.applications.listing import Document

# No engine's options can hold these in a path.
UNSAFE_IN_PATH = re.compile(r"""[\s:,"'\\%\x00-\x1f]""")

_INSTEAD = {
    "/dev/": "Name a device under devices.",
    "dbus": "For the system bus, give dbus_names in the plan.",
    ".sock": "A service that drives the engine cannot be compared across engines; leave it out.",
}


class MountSpec(NamedTuple):
    """It is one of a volume, a file or folder of the project, and a text."""

    target: str
    read_only: bool = False
    volume: str = ""
    is_filled: bool = True  # The volume, from the image.
    path: Path | None = None
    text: str | None = None
    is_secret: bool = False


def take_all(
    project: Project, name: str, keys: Document, lost: list[str]
) -> tuple[list[MountSpec], tuple[tuple[str, str], ...]]:
    """Also each tmpfs, with its options. What cannot be kept is added to `lost`."""
    wanted, tmpfs = [], dict(line.partition(":")[::2] for line in take(keys, "tmpfs", []))
    for one in keys.get("volumes", ()):
        kind, source = take(one, "type"), take(one, "source", "")
        target = plain_path(project, name, take(one, "target", ""))
        read_only = take(one, "read_only", False)
        if kind == "bind":
            take(one, "bind.create_host_path")
            wanted.append(MountSpec(target, read_only, path=project.folder / source))
        elif kind == "volume":
            lost += _unlike_a_folder(project, source)
            is_filled = not take(one, "volume.nocopy")
            wanted.append(MountSpec(target, read_only, source or f"{name}:{target}", is_filled))
        elif kind == "tmpfs":
            size, mode = take(one, "tmpfs.size"), take(one, "tmpfs.mode")
            options = (size and f"size={size}", mode and f"mode={mode:o}", read_only and "ro")
            tmpfs[target] = ",".join(filter(None, options))
        else:
            cause = f"{name} has a mount of the type {kind}, which ctbench cannot make."
            raise project.error(cause, "Use a volume, a bind mount or a tmpfs.")
    for kind, folder in (("secrets", "/run/secrets"), ("configs", "/")):
        wanted += [_given(project, name, one, kind, folder) for one in keys.get(kind, ())]
    places = (plain_path(project, name, place) for place in tmpfs)
    return wanted, tuple(zip(places, map(_open_to_all, tmpfs.values()), strict=True))


def plain_path(project: Project, name: str, path: str) -> str:
    plain = posixpath.normpath(f"/{path.lstrip('/')}")
    if plain == "/" or UNSAFE_IN_PATH.search(plain):
        cause = f"{name} mounts something at {path!r}, which not every engine can be told."
        raise project.error(cause, "Use a path below /, with no space, quote, comma, colon or %.")
    return plain


def require_inside(project: Project, every: Mapping[str, list[MountSpec]]) -> None:
    """The card gets what lies beside the compose file, and nothing else of this computer."""
    outside: dict[str, dict[str, str]] = {}  # By the path, each service's target.
    for name, wanted in every.items():
        for one in wanted:
            if one.path and not one.path.resolve().is_relative_to(project.folder.resolve()):
                outside.setdefault(str(one.path), {})[name] = one.target
    if not outside:
        return
    listed = "; ".join(f"{path} ({', '.join(users)})" for path, users in outside.items())
    name, target = next(pair for users in outside.values() for pair in users.items())
    example = f"services: {{{name}: {{volumes: [./copy:{target}]}}}}"
    remedies = [
        "Mount a copy from beside the compose file, or a volume. In a compose.override.yaml, "
        f"a mount replaces the one with the same target: {example}",
        *(said for sign, said in _INSTEAD.items() if any(sign in path for path in outside)),
    ]
    raise project.error(f"These mounts lie outside the project: {listed}.", "\n".join(remedies))


def _open_to_all(options: str) -> str:
    """As Docker's is; systemd's would be root's alone."""
    return options if "mode=" in options else f"{options},mode=1777".lstrip(",")


def _unlike_a_folder(project: Project, volume: str) -> Iterator[str]:
    declared = project.model.get("volumes", {}).get(volume) or {}
    if declared.get("external"):
        yield f"gets a new volume {volume}, not the external one"
    if declared.get("driver_opts") or declared.get("driver", "local") != "local":
        yield f"gets a plain folder for the volume {volume}, without its driver"


def _given(project: Project, name: str, keys: Document, kind: str, folder: str) -> MountSpec:
    source = take(keys, "source")
    declared = project.model[kind][source]
    target = plain_path(project, name, posixpath.join(folder, take(keys, "target") or source))
    wanted = MountSpec(target, read_only=True, is_secret=kind == "secrets")
    if file := declared.get("file"):
        if not (project.folder / file).exists():
            raise project.error(f"There is no file {file}, for {source} in {kind}.", "Create it.")
        return wanted._replace(path=project.folder / file)
    text = declared.get("content", os.environ.get(declared.get("environment", "")))
    if text is None:
        cause = (
            f"{source} in {kind} has no content: it is external, or its variable is not exported."
        )
        raise project.error(cause, "Give it a file beside the compose file.")
    return wanted._replace(text=text)
