"""A release of an application: its services, and their images in layers."""

import gzip
import hashlib
import json
import os
import tarfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, NamedTuple, cast

from ctbench.agent.commands import Commands
from ctbench.agent.engines._daemonless import unpack
from ctbench.agent.failures import StepFailed
from ctbench.agent.services.applications import load_root
from ctbench.agent.updates import server
from ctbench.formats.apps import applications, stacks
from ctbench.formats.apps.services import Service
from ctbench.formats.plan import Plan

OLD = "old"
LEVEL = 6  # Of gzip: what `docker push` and `tar -z` use.

_LAYERS = server.WORK / "layers"

# For each regular file, its checksum and its time.
Files = dict[str, tuple[int, int]]


class Layer(NamedTuple):
    """It is named by the digest of its plain form."""

    name: str

    @property
    def packed(self) -> Path:
        return _LAYERS / self.name

    def files(self) -> Files:
        listed = json.loads(self.packed.with_suffix(".json").read_bytes())
        return {name: (checksum, time) for name, (checksum, time) in listed.items()}

    def sizes(self) -> dict[str, int]:
        """This reads all of it."""
        with gzip.open(self.packed) as plain:
            members = _regular_files(cast(IO[bytes], plain))
            return {name: member.size for name, member, _ in members}


class Release(NamedTuple):
    name: str
    services: list[Service]
    images: dict[str, list[Layer]]  # From the lowest.
    settings: dict[str, dict[str, Any]]  # For each service, the `config` of its OCI image.
    volumes: Path | None = None  # An archive of what they hold at the start.

    @property
    def volumes_folder(self) -> Path:
        return _volumes_folder(self.name)

    def files(self, image: str) -> Files:
        """With those that a higher layer hides."""
        return {name: one for layer in self.images[image] for name, one in layer.files().items()}

    def uncovered_files(self, image: str) -> Files:
        """Without those below a mount, which are the application's own to change."""
        own = [service for service in self.services if service.image == image]
        places = [mount.target for service in own for mount in service.mounts]
        places += [place for service in own for place, _ in service.tmpfs]
        covers = tuple(f"{place.strip('/')}/" for place in places)
        return {n: one for n, one in self.files(image).items() if not f"{n}/".startswith(covers)}

    def unpack(self, commands: Commands, image: str, root: Path) -> None:
        with self.bundled(image) as (archive, layers):
            unpack(commands, archive, root, layers)

    @contextmanager
    def bundled(self, image: str) -> Iterator[tuple[Path, list[str]]]:
        archive = server.WORK / "bundle.tar"
        with tarfile.open(archive, "w") as tar:
            for layer in set(self.images[image]):
                tar.add(layer.packed, layer.name)
        yield archive, [layer.name for layer in self.images[image]]
        archive.unlink()


def encode(release: Release) -> dict[str, Any]:
    """For JSON."""
    services = [service._asdict() for service in release.services]
    return release._asdict() | {"services": services, "volumes": str(release.volumes or "")}


def decode(fields: dict[str, Any]) -> Release:
    return Release(**fields)._replace(
        services=[*map(stacks.service_from, fields["services"])],
        images={
            image: [Layer(*one) for one in layers] for image, layers in fields["images"].items()
        },
        volumes=Path(fields["volumes"]) if fields["volumes"] else None,
    )


def keep_layer(plain: IO[bytes]) -> Layer:
    """Compresses it alike whatever it came from, so that no engine gains by the packing."""
    layer = Layer(hashlib.file_digest(cast(Any, plain), "sha256").hexdigest())
    listing = layer.packed.with_suffix(".json")
    if listing.exists():
        return layer
    _LAYERS.mkdir(parents=True, exist_ok=True)
    plain.seek(0)
    with layer.packed.open("wb") as file, gzip.GzipFile("", "wb", LEVEL, file, 0) as packed:
        packed.writelines(pieces(plain))
    plain.seek(0)
    listing.write_text(json.dumps(_files(plain)))
    return layer


def pieces(file: IO[bytes]) -> Iterator[bytes]:
    return iter(lambda: file.read(1 << 20), b"")


def checksum(file: IO[bytes]) -> int:
    total = 0
    for piece in pieces(file):
        total = zlib.crc32(piece, total)
    return total


def _files(plain: IO[bytes]) -> Files:
    found = {}
    with suppress(tarfile.ReadError):
        for name, member, content in _regular_files(plain):
            found[name] = checksum(content), int(member.mtime)
    return found


def _regular_files(plain: IO[bytes]) -> Iterator[tuple[str, tarfile.TarInfo, IO[bytes]]]:
    # A layer may be empty or lack its last padding.
    with suppress(tarfile.ReadError), tarfile.TarFile(fileobj=plain) as tar:
        for member in filter(tarfile.TarInfo.isreg, tar):
            content = cast(IO[bytes], tar.extractfile(member))
            yield os.path.normpath(member.name).lstrip("/"), member, content


def of_plan(plan: Plan, name: str, on_card: stacks.Names) -> Release:
    """One of the user's two, with image names that are the same in both."""
    folder = plan.path.parent
    stack = stacks.read(folder, on_card)
    with tarfile.open(folder / on_card.images, "r:") as tar:

        def opened(member: str) -> IO[bytes]:
            return cast(IO[bytes], tar.extractfile(member))

        def layer(member: str) -> Layer:
            if (known := Layer(member.partition(".")[0])).packed.with_suffix(".json").exists():
                return known
            if keep_layer(cast(IO[bytes], gzip.GzipFile(fileobj=opened(member)))) != known:
                raise StepFailed.own(
                    "self-test", f"{tar.name!s} is damaged; run `ctbench add` again"
                )
            return known

        images = {_own(image): [*map(layer, names)] for image, names in stack.layers.items()}
        listed = json.load(opened("manifest.json"))
        configs = {one["RepoTags"][0]: json.load(opened(one["Config"])) for one in listed}
    services = applications.amended(plan, stack.services)
    # The load stays that of the application as it was measured.
    loads = {service.name: service.image for service in applications.services(plan) if service.load}
    for service in (service for service in services if service.load):
        link = load_root(_own(service.image))
        link.unlink(missing_ok=True)
        link.symlink_to(load_root(loads[service.name]))
    return Release(
        name,
        [_apart(service, _volumes_folder(name)) for service in services],
        images,
        {service.name: configs[stacks.tag(service)]["config"] for service in services},
        folder / on_card.files if on_card.files in stack.checksums else None,
    )


def _own(image: str) -> str:
    """Longer than an application's name can be, where that begins alike."""
    return f"next-release-of-the-image-{image}"


def _apart(service: Service, volumes: Path) -> Service:
    mounts = (m._replace(source=m.source and str(volumes / m.source)) for m in service.mounts)
    in_memory = tuple((str(volumes / place), options) for place, options in service.tmpfs_volumes)
    return service._replace(
        image=_own(service.image), mounts=tuple(mounts), tmpfs_volumes=in_memory
    )


def _volumes_folder(release: str) -> Path:
    return server.WORK / "volumes" / release
