"""From a plan that names a compose file to the three files that go on the card."""

import gzip
import hashlib
import tarfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ctbench.applications import rootfs
from ctbench.applications.compose import image_archive, merge_image, parse
from ctbench.applications.compose.mounts import MountSpec
from ctbench.applications.compose.project import Project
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
    project: Project
    images: dict[str, Image]  # By the names under which they are stored.
    mounts: dict[str, list[MountSpec]]  # By the service, as they were asked for.


def build_stack(
    project: Project,
    plan: Plan,
    architecture: str,
    scratch: Path,
    archives: dict[str, Path],
    say: Callable[[str], None],
    names: stacks.Names,
) -> BuiltStack:
    """`archives` are those that the plan names for some services, in place of their images.

    A service that cannot be made is left out, and adds to the project's obstacles.
    """
    specs = parse.services(project)
    with project.obstacles.collecting():
        applications.amended(plan, [spec.service for spec in specs])
    sources = ImageSources(project, scratch, say)
    images = _images(project, specs, archives, sources, architecture)
    made = {name: scratch / Path(name).name for name in (names.images, names.files)}

    services, roots = dict[str, Service](), dict[str, tuple[str, RootFilesystem]]()
    mounts: dict[str, list[MountSpec]] = {}
    with ExitStack() as held, reproducible_tar(made[names.files]) as tar:
        # BusyBox takes an archive with no member for a damaged one.
        tar.addfile(tar_member(".", 0o755, tarfile.DIRTYPE))
        bound = [mount.source for spec in specs for mount in spec.mounts]
        own = [plan.path, *archives.values(), *sources.archives]
        volumes = VolumeArchive(project, bound, own, tar)
        for spec in (spec for spec in specs if spec.service.name in images):
            name, image = spec.service.name, images[spec.service.name]
            with project.obstacles.collecting():
                # Images with the same layers are stored as one, under the first service's name.
                layers = " ".join(image_archive.layer_names(image))
                if layers not in roots:
                    roots[layers] = name, held.enter_context(rootfs.unpacked(image))
                stored_as, root = roots[layers][0], replace(roots[layers][1], image=image)
                service = merge_image.service(project, spec, root)._replace(image=stored_as)
                mounts[name] = merge_image.mounts(project, spec, root, mounts)
                services[name] = volumes.mounted(service, mounts[name], root)
        volume_bytes = bytes_on_disk(tar.getmembers())
    stored = {name: root.image for name, root in roots.values()}
    image_archive.save([*services.values()], stored, architecture, made[names.images])

    values = (value for spec in specs for value in (spec.overrides["environment"] or {}).values())
    stack = Stack(
        digest="",
        checksums={name: sha256(file) for name, file in made.items()},
        services=[*services.values()],
        layers={name: image_archive.layer_names(image) for name, image in stored.items()},
        origins={name: f"{images[name].tag} {images[name].digest}" for name in services},
        private=sorted({*volumes.secrets, *filter(None, values)}),
    )
    stack = stack._replace(digest=_digest(stack, made[names.files]))
    made[names.manifest] = scratch / Path(names.manifest).name
    made[names.manifest].write_bytes(stack.encode())

    for note in (*project.notes, *volumes.notes(), *_notes(stack, specs, images, architecture)):
        say(note)
    sizes = {name: bytes_on_disk(root.headers.values()) for name, root in roots.values()}
    return BuiltStack(stack, made, sizes, volume_bytes, project, stored, mounts)


def build_single_stack(
    service: Service, image: Image, scratch: Path, names: stacks.Names
) -> dict[str, Path]:
    """One application of a plan's table as a stack, so that an update finds its layers."""
    images, manifest = (scratch / Path(name).name for name in (names.images, names.manifest))
    image_archive.save([service], {service.image: image}, image.architecture, images)
    stack = Stack("", {}, [service], {service.image: image_archive.layer_names(image)}, {}, [])
    digest = hashlib.sha256(stack.encode()).hexdigest()
    checksums, origins = {names.images: sha256(images)}, {service.name: image.digest}
    manifest.write_bytes(
        stack._replace(digest=digest, checksums=checksums, origins=origins).encode()
    )
    return {names.images: images, names.manifest: manifest}


def _images(
    project: Project,
    specs: list[parse.ServiceSpec],
    archives: dict[str, Path],
    sources: ImageSources,
    architecture: str,
) -> dict[str, Image]:
    """By the service, for those whose image is found."""
    users: dict[object, list[parse.ServiceSpec]] = {}
    for spec in specs:
        key = spec.images, spec.platform, archives.get(spec.service.name)
        users.setdefault(key, []).append(spec)
    images: dict[str, Image] = {}
    for alike in users.values():
        with project.obstacles.collecting():
            image = sources.find(alike[0], architecture, archives.get(alike[0].service.name))
            images |= {spec.service.name: image for spec in alike}
    return images


def _notes(
    stack: Stack, specs: list[parse.ServiceSpec], images: dict[str, Image], architecture: str
) -> Iterator[str]:
    if own := sorted({mount.source for one in stack.services for mount in one.host_mounts}):
        zone = " A device with no time zone gives UTC's." if "/etc/localtime" in own else ""
        yield f"These are the device's own, not this computer's: {', '.join(own)}.{zone}"
    if users := [one.name for one in stack.services if one.engine_sockets]:
        yield f"The socket of the engine that is measured goes to: {', '.join(users)}."
    if narrow := [name for name, image in images.items() if image.architecture != architecture]:
        yield f"These need a device that can run 32-bit programs: {', '.join(narrow)}."
    yield from (f"Warning: {one.name} {said}." for one in stack.services for said in one.lost)
    if ignored := sorted({key for spec in specs for key in spec.ignored_keys}):
        yield f"These keys do not change how the stack runs, and are ignored: {', '.join(ignored)}."


def _digest(stack: Stack, files: Path) -> str:
    with gzip.open(files) as content:
        digest = hashlib.file_digest(content, "sha256")
    digest.update(stack._replace(checksums={}, origins={}).encode())
    return digest.hexdigest()
