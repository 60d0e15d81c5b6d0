"""What balena's tools and supervisor make of a compose file, where that differs from Compose."""

import re

from ctbench.applications.compose.project import Project
from ctbench.applications.listing import Document
from ctbench.formats.apps.services import Mount

SOCKET_FEATURE = "balena-socket"
SOCKET = "/var/run/balena-engine.sock"
# By the feature, what it mounts of the device.
FEATURE_MOUNTS = {
    "dbus": [Mount("/run/dbus", "/host/run/dbus")],
    "sysfs": [Mount("/sys", "/sys")],
    "procfs": [Mount("/proc", "/proc")],
    "kernel-modules": [Mount("/lib/modules", "/lib/modules", True)],
    "firmware": [Mount("/lib/firmware", "/lib/firmware", True)],
    "journal-logs": [
        Mount(path, path, True)
        for path in ("/var/log/journal", "/run/log/journal", "/etc/machine-id")
    ],
}

_FEATURE = re.compile(r"io\.(?:balena|resin)\.features\.(.*)")


def features(keys: Document) -> list[str]:
    """Those that a service's labels turn on."""
    labels = keys.get("labels") or {}
    turned_on = (name for name, value in labels.items() if value.lower() in ("1", "true", "on"))
    return [found[1] for found in map(_FEATURE.fullmatch, turned_on) if found]


def is_balena_project(project: Project) -> bool:
    services = project.services.values()
    contexts = (
        project.folder / one["build"].get("context", "") for one in services if "build" in one
    )
    return (
        (project.folder / "balena.yml").exists()
        or any(map(features, services))
        or any((context / "Dockerfile.template").exists() for context in contexts)
    )


def built_image(project: Project, service: str) -> str:
    """The name that `balena build` gives, as did the first Compose."""
    return f"{project.folder.name}_{service}".lower()
