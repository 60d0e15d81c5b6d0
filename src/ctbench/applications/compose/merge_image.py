"""Joins what a compose file asks with what the image says, by Docker's rules."""

import posixpath
from collections.abc import Iterator

from ctbench.applications import accounts, layers
from ctbench.applications.compose.keys import seconds
from ctbench.applications.compose.mounts import MountSpec, Volume, plain_path
from ctbench.applications.compose.parse import ServiceSpec
from ctbench.applications.compose.project import Project
from ctbench.applications.images import Image
from ctbench.applications.listing import Document
from ctbench.applications.rootfs import RootFilesystem
from ctbench.formats.apps.services import Health, Service

_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


def service(project: Project, spec: ServiceSpec, root: RootFilesystem) -> Service:
    """Still without its mounts."""
    image, own, name = root.image, spec.overrides, spec.service.names[0]
    account = accounts.resolve(own["user"] or image.setting("User") or "", root)
    groups = [*account.other_groups.values()] if account.user else []
    groups += [accounts.resolve(f"0:{group}", root).group for group in own["group_add"] or ()]
    folder = _followed(own["working_dir"] or image.setting("WorkingDir") or "/", root)
    command, health = _command(own, image, folder), _health(own, image)
    if not command:
        cause = f"{name} has no command, and its image has neither an Entrypoint nor a Cmd."
        raise project.error(cause, "Give it a command.")
    if spec.must_be_healthy and not health.command:
        cause = f"Another service waits for {name} to be healthy, and it has no health check."
        raise project.error(cause, "Give it a healthcheck, or wait for service_started.")
    return spec.service._replace(
        command=command,
        environment=tuple(_environment(own, image, account.home)),
        working_folder=folder,
        user=str(account),
        tmpfs=tuple((_followed(place, root), options) for place, options in spec.service.tmpfs),
        groups=tuple(dict.fromkeys(groups)),
        stop_signal=_signal(spec.service.stop_signal or image.setting("StopSignal") or ""),
        health=health,
    )


def mounts(
    project: Project, spec: ServiceSpec, root: RootFilesystem, earlier: dict[str, list[MountSpec]]
) -> list[MountSpec]:
    """With a volume of its own wherever the image declares one; each before those inside it.

    `earlier` has those of the services that start before it.
    """
    name = spec.service.names[0]

    def place(path: str) -> str:
        return plain_path(project, name, _followed(path, root))

    declared = set(map(place, root.image.setting("Volumes") or ()))
    declared -= {place(path) for path, _ in spec.service.tmpfs}
    inherited = [
        mount._replace(read_only=mount.read_only or read_only)
        for other, read_only in spec.volumes_from.items()
        for mount in earlier.get(other, ())
    ]
    wanted = {path: MountSpec(Volume(f"{name}:{path}"), path) for path in declared}
    for mount in (*inherited, *spec.mounts):
        wanted[place(mount.target)] = mount._replace(target=place(mount.target))
    return [wanted[path] for path in sorted(wanted)]


def _followed(path: str, root: RootFilesystem) -> str:
    """LXC mounts on no path that has a link in it."""
    return posixpath.normpath(f"/{layers.followed(path, root.headers) or path.lstrip('/')}")


def _signal(given: str) -> str:
    name = given.upper() if given.isdecimal() else f"SIG{given.upper().removeprefix('SIG')}"
    return "" if name in ("SIG", "SIGTERM", "15") else name


def _command(own: Document, image: Image, folder: str) -> list[str]:
    entrypoint, arguments = own["entrypoint"], own["command"]
    if not entrypoint:
        arguments = arguments or image.setting("Cmd")
    if entrypoint is None:
        entrypoint = image.setting("Entrypoint")
    words = [*([] if entrypoint == [""] else entrypoint or []), *(arguments or [])]
    if words and "/" in words[0]:  # systemd takes no relative path.
        words[0] = posixpath.normpath(posixpath.join(folder, words[0]))
    return words


def _environment(own: Document, image: Image, home: str) -> Iterator[str]:
    variables = {"PATH": _PATH, "HOME": home}
    variables |= dict(variable.partition("=")[::2] for variable in image.setting("Env") or ())
    variables |= own["environment"] or {}
    return (f"{name}={value}" for name, value in variables.items() if value is not None)


def _health(own: Document, image: Image) -> Health:
    built = image.setting("Healthcheck") or {}
    kind, *words = own["test"] or built.get("Test") or ["NONE"]
    if own["disable"] or kind == "NONE":
        return Health()

    def duration(key: str, built_key: str, usual: float) -> float:
        return seconds(own[key]) or built.get(built_key, 0) / 1e9 or usual

    usual = Health()
    return Health(
        ("/bin/sh", "-c", *words) if kind == "CMD-SHELL" else tuple(words),
        duration("interval", "Interval", usual.interval_s),
        duration("timeout", "Timeout", usual.timeout_s),
        own["retries"] or built.get("Retries") or usual.retries,
        duration("start_period", "StartPeriod", usual.start_s),
    )
