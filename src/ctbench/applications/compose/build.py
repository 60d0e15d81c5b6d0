"""From a plan that names a compose file to the three files that go on the card."""

import gzip
import hashlib
import math
import tarfile
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ctbench.applications import flat
from ctbench.applications.compose import merge_image, parse, resolving, saving
from ctbench.applications.compose.files import Files
from ctbench.applications.compose.sources import Sources
from ctbench.applications.flat import Root
from ctbench.applications.images import Image
from ctbench.applications.packing import reproducible_tar, sha256, tar_member
from ctbench.formats.apps import applications, stacks
from ctbench.formats.apps.services import Service
from ctbench.formats.apps.stacks import Stack
from ctbench.formats.plan import Plan

_BLOCK = 4096


class Stacked(NamedTuple):
    stack: Stack
    files: dict[str, Path]  # On this computer, by their names below the plan's folder.
    unpacked_bytes: dict[str, int]  # Of each image as a flat root.
    volume_bytes: int


def stacked(
    plan: Plan,
    architecture: str,
    scratch: Path,
    archives: dict[str, Path],
    say: Callable[[str], None],
    names: stacks.Names,
) -> Stacked:
    """`archives` are those that the plan names for some services, in place of their images."""
    key = applications.NEXT if names == stacks.NEXT else applications.COMPOSE
    project = resolving.resolve(plan.file(key))
    every = parse.services(project)
    applications.amended(plan, [asked.service for asked in every])  # Refuses before any download.
    images = _images(every, archives, Sources(project, architecture, scratch, say))
    made = {name: scratch / Path(name).name for name in (names.images, names.files)}

    services, roots = [], dict[str, tuple[str, Root]]()
    with ExitStack() as held, reproducible_tar(made[names.files]) as tar:
        # BusyBox takes an archive with no member for a damaged one.
        tar.addfile(tar_member(".", 0o755, tarfile.DIRTYPE))
        bound = [one.path for asked in every for one in asked.mounts if one.path]
        files = Files(project, bound, tar)
        for asked in every:
            image = images[asked.service.name]
            # Images with the same layers are stored as one, under the first service's name.
            layers = " ".join(saving.layer_names(image))
            if layers not in roots:
                roots[layers] = asked.service.name, held.enter_context(flat.unpacked(image))
            stored_as, root = roots[layers][0], replace(roots[layers][1], image=image)
            service = merge_image.service(project, asked, root)
            mounts = (
                files.mount(one, service, root) for one in merge_image.mounts(project, asked, root)
            )
            services.append(service._replace(image=stored_as, mounts=tuple(mounts)))
        volume_bytes = _bytes_on_disk(tar.getmembers())
    stored = {name: root.image for name, root in roots.values()}
    saving.save(services, stored, made[names.images])

    values = (value for asked in every for value in (asked.overrides["environment"] or {}).values())
    stack = Stack(
        digest="",
        checksums={name: sha256(file) for name, file in made.items()},
        services=services,
        layers={name: saving.layer_names(image) for name, image in stored.items()},
        origins={
            one.service.name: f"{one.image} {images[one.service.name].digest}" for one in every
        },
        private=sorted({*files.secrets, *filter(None, values)}),
    )
    stack = stack._replace(digest=_digest(stack, made[names.files]))
    made[names.manifest] = scratch / Path(names.manifest).name
    made[names.manifest].write_bytes(stack.encode())

    notes = [*project.notes, *files.notes]
    notes += [f"Warning: {one.name} {said}." for one in services for said in one.lost]
    if idle := sorted({key for asked in every for key in asked.idle_keys}):
        notes.append(f"These keys have no bearing on what is measured: {', '.join(idle)}.")
    for note in notes:
        say(note)
    sizes = {name: _bytes_on_disk(root.headers.values()) for name, root in roots.values()}
    return Stacked(stack, made, sizes, volume_bytes)


def layered(service: Service, image: Image, scratch: Path, names: stacks.Names) -> dict[str, Path]:
    """One application of a plan's table as a stack, so that an update finds its layers."""
    images, manifest = (scratch / Path(name).name for name in (names.images, names.manifest))
    saving.save([service], {service.image: image}, images)
    stack = Stack("", {}, [service], {service.image: saving.layer_names(image)}, {}, [])
    digest = hashlib.sha256(stack.encode()).hexdigest()
    checksums, origins = {names.images: sha256(images)}, {service.name: image.digest}
    manifest.write_bytes(
        stack._replace(digest=digest, checksums=checksums, origins=origins).encode()
    )
    return {names.images: images, names.manifest: manifest}


def _images(
    every: list[parse.Asked], archives: dict[str, Path], sources: Sources
) -> dict[str, Image]:
    found: dict[tuple[str, Path | None], Image] = {}
    images = {}
    for asked in every:
        file = archives.get(asked.service.name)
        if (asked.image, file) not in found:
            found[asked.image, file] = (
                sources.from_archive(file, asked.image) if file else sources.find(asked)
            )
        images[asked.service.name] = found[asked.image, file]
    return images


def _digest(stack: Stack, files: Path) -> str:
    with gzip.open(files) as content:
        digest = hashlib.file_digest(content, "sha256")
    digest.update(stack._replace(checksums={}, origins={}).encode())
    return digest.hexdigest()


def _bytes_on_disk(members: Iterable[tarfile.TarInfo]) -> int:
    # Hard links share a header.
    return _BLOCK * sum(math.ceil(one.size / _BLOCK) + one.isdir() for one in set(members))
