"""From a plan that names a compose file to the three files that go on the card."""

import gzip
import hashlib
import tarfile
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ctbench.applications import rootfs
from ctbench.applications.compose import image_archive, merge_image, parse
from ctbench.applications.compose.project import resolve
from ctbench.applications.compose.sources import ImageSources
from ctbench.applications.compose.volume_archive import VolumeArchive
from ctbench.applications.images import Image
from ctbench.applications.packing import bytes_on_disk, reproducible_tar, sha256, tar_member
from ctbench.applications.rootfs import RootFilesystem
from ctbench.formats.apps import applications, stacks
from ctbench.formats.apps.services import Service
from ctbench.formats.apps.stacks import Stack
from ctbench.formats.plan import Plan


class BuiltStack(NamedTuple):
    stack: Stack
    files: dict[str, Path]  # On this computer, by their names below the plan's folder.
    unpacked_bytes: dict[str, int]  # Of each image as a flat root.
    volume_bytes: int


def build_stack(
    plan: Plan,
    architecture: str,
    scratch: Path,
    archives: dict[str, Path],
    say: Callable[[str], None],
    names: stacks.Names,
) -> BuiltStack:
    """`archives` are those that the plan names for some services, in place of their images."""
    key = applications.NEXT if names == stacks.NEXT else applications.COMPOSE
    project = resolve(plan.file(key))
    every = parse.services(project)
    applications.amended(plan, [spec.service for spec in every])  # Refuses before any download.
    images = _images(every, archives, ImageSources(project, architecture, scratch, say))
    made = {name: scratch / Path(name).name for name in (names.images, names.files)}

    services, roots = [], dict[str, tuple[str, RootFilesystem]]()
    with ExitStack() as held, reproducible_tar(made[names.files]) as tar:
        # BusyBox takes an archive with no member for a damaged one.
        tar.addfile(tar_member(".", 0o755, tarfile.DIRTYPE))
        bound = [one.path for spec in every for one in spec.mounts if one.path]
        files = VolumeArchive(project, bound, tar)
        for spec in every:
            image = images[spec.service.name]
            # Images with the same layers are stored as one, under the first service's name.
            layers = " ".join(image_archive.layer_names(image))
            if layers not in roots:
                roots[layers] = spec.service.name, held.enter_context(rootfs.unpacked(image))
            stored_as, root = roots[layers][0], replace(roots[layers][1], image=image)
            service = merge_image.service(project, spec, root)
            mounts = (
                files.mount(one, service, root) for one in merge_image.mounts(project, spec, root)
            )
            services.append(service._replace(image=stored_as, mounts=tuple(mounts)))
        volume_bytes = bytes_on_disk(tar.getmembers())
    stored = {name: root.image for name, root in roots.values()}
    image_archive.save(services, stored, made[names.images])

    values = (value for spec in every for value in (spec.overrides["environment"] or {}).values())
    stack = Stack(
        digest="",
        checksums={name: sha256(file) for name, file in made.items()},
        services=services,
        layers={name: image_archive.layer_names(image) for name, image in stored.items()},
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
    if idle := sorted({key for spec in every for key in spec.ignored_keys}):
        notes.append(f"These keys have no bearing on what is measured: {', '.join(idle)}.")
    for note in notes:
        say(note)
    sizes = {name: bytes_on_disk(root.headers.values()) for name, root in roots.values()}
    return BuiltStack(stack, made, sizes, volume_bytes)


def build_single_stack(
    service: Service, image: Image, scratch: Path, names: stacks.Names
) -> dict[str, Path]:
    """One application of a plan's table as a stack, so that an update finds its layers."""
    images, manifest = (scratch / Path(name).name for name in (names.images, names.manifest))
    image_archive.save([service], {service.image: image}, images)
    stack = Stack("", {}, [service], {service.image: image_archive.layer_names(image)}, {}, [])
    digest = hashlib.sha256(stack.encode()).hexdigest()
    checksums, origins = {names.images: sha256(images)}, {service.name: image.digest}
    manifest.write_bytes(
        stack._replace(digest=digest, checksums=checksums, origins=origins).encode()
    )
    return {names.images: images, names.manifest: manifest}


def _images(
    every: list[parse.ServiceSpec], archives: dict[str, Path], sources: ImageSources
) -> dict[str, Image]:
    found: dict[tuple[str, Path | None], Image] = {}
    images = {}
    for spec in every:
        file = archives.get(spec.service.name)
        if (spec.image, file) not in found:
            found[spec.image, file] = (
                sources.from_archive(file, spec.image) if file else sources.find(spec)
            )
        images[spec.service.name] = found[spec.image, file]
    return images


def _digest(stack: Stack, files: Path) -> str:
    with gzip.open(files) as content:
        digest = hashlib.file_digest(content, "sha256")
    digest.update(stack._replace(checksums={}, origins={}).encode())
    return digest.hexdigest()
