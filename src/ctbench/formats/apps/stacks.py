"""A compose file as it lies on the card: resolved into services, with their images and files."""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

from ctbench.formats import card
from ctbench.formats.apps.services import Health, Limits, Mount, Port, Service
from ctbench.formats.errors import InputError

FORMAT = 2
_FIELDS_OF_FORMAT_1 = Service._fields[: Service._fields.index("host_mounts")]


class Names(NamedTuple):
    """Below the plan's folder. An application's name has no dot, so none can take these."""

    images: str  # A docker-archive that holds each layer once, and a tag for each service.
    files: str  # What the volumes and the bind mounts hold at each start.
    manifest: str


def _named(stem: str) -> Names:
    ends = ("images.tar", "files.tar.gz", "stack.json")
    return Names(*(f"{card.APPLICATIONS_FOLDER}/{stem}.{end}" for end in ends))


# The compose file; for an update, one application's image in its layers, and the next release.
COMPOSED, LAYERED, NEXT = EVERY = tuple(map(_named, ("compose", "update-from", "update-to")))
IMAGES, FILES, MANIFEST = COMPOSED
LABEL = "ctbench-stack"  # On each of those images.
_VARIANT = "variant-"

ADD_AGAIN = "On your computer, run: ctbench add CARD --plan PLAN"


def of_variant(names: Names, variant: str) -> Names:
    """For the same release with the variant's compose file laid over it."""
    return Names(*(name.replace(".", f".{_VARIANT}{variant}.", 1) for name in names))


def is_of_variant(path: str) -> bool:
    return f".{_VARIANT}" in path


def is_ours(path: str) -> bool:
    """Whether a file below the plan's folder is one of a stack's."""
    return any(re.sub(rf"\.{_VARIANT}[^.]+", "", path) in names for names in EVERY)


class Stack(NamedTuple):
    digest: str  # Of all that runs, however its layers were compressed.
    checksums: dict[str, str]  # Of IMAGES and FILES.
    services: list[Service]  # In their order of starting.
    layers: dict[str, list[str]]  # Each image's, by their names in IMAGES, from the lowest.
    origins: dict[str, str]  # Each service's image, by its name and its digest.
    private: list[str]  # Secrets and the environment's values. They are part of the digest.

    def encode(self) -> bytes:
        """In format 1 where that holds it all, so that such a stack keeps its digest."""
        services = [_in_format_1(service) for service in self.services]
        version = 1
        if [*map(service_from, services)] != self.services:
            version, services = FORMAT, [service._asdict() for service in self.services]
        fields = {"format": version, **self._asdict(), "services": services}
        return json.dumps(fields, indent=1).encode() + b"\n"


def _in_format_1(service: Service) -> dict[str, Any]:
    fields = {name: getattr(service, name) for name in _FIELDS_OF_FORMAT_1}
    return fields | {"ports": [list(port[:4]) for port in service.ports]}


def tag(service: Service) -> str:
    return f"ctbench-{service.image}:{service.name}"


def read(folder: Path, names: Names = COMPOSED) -> Stack:
    path = folder / names.manifest
    try:
        fields = json.loads(path.read_bytes())
        if fields.pop("format") not in (1, FORMAT):
            raise InputError("Another version of ctbench wrote this.", ADD_AGAIN, path)
        return Stack(**fields | {"services": [*map(service_from, fields["services"])]})
    except FileNotFoundError:
        what = "The compose file" if names == COMPOSED else "A release for the update"
        what = "A variant's compose file" if is_of_variant(path.name) else what
        raise InputError(f"{what} is not on the card.", ADD_AGAIN, path) from None
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError("This manifest is damaged.", ADD_AGAIN, path) from None


def service_from(fields: dict[str, Any]) -> Service:
    plain = Service(**{key: _as_tuples(value) for key, value in fields.items()})
    return plain._replace(
        command=list(plain.command),
        mounts=tuple(Mount(*one) for one in plain.mounts),
        host_mounts=tuple(Mount(*one) for one in plain.host_mounts),
        ports=tuple(Port(*one) for one in plain.ports),
        limits=Limits(*plain.limits),
        health=Health(*plain.health),
    )


def _as_tuples(value: Any) -> Any:
    return tuple(map(_as_tuples, value)) if isinstance(value, list) else value
