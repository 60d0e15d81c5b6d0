"""A stack's images, in the form in which a product takes them in at its first boot."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ctbench.applications import layers, packing, rootfs
from ctbench.applications.compose import image_archive
from ctbench.applications.compose.build import BuiltStack
from ctbench.formats.apps.services import Service
from ctbench.formats.engines.native import nspawn
from ctbench.formats.engines.native.deployment import StackPaths


class Images(NamedTuple):
    places: Mapping[str, str]  # By the service: a name in the engine's store, or a folder.
    folders_in_run: Mapping[str, Sequence[str]] = {}
    has_capabilities: bool = False  # Some of their files do, which BusyBox's tar would drop.


def in_layers(built: BuiltStack, layout: StackPaths, architecture: str, folder: Path) -> Images:
    def tag(service: Service) -> str:
        return f"localhost/{layout.name}/{service.name}:current"

    services, file = built.stack.services, folder / "images.tar"
    image_archive.save(services, built.images, architecture, file, tag, layout.package)
    return Images({service.name: tag(service) for service in services})


def as_roots(built: BuiltStack, layout: StackPaths, folder: Path) -> Images:
    in_run, has_capabilities = {}, False
    for name, image in built.images.items():
        with rootfs.unpacked(image) as root:
            is_capable = bool(layers.with_capabilities(root.headers, root.folder))
            packing.pack(root.folder, root.headers, folder / f"{name}.tar.gz", is_capable)
            in_run[name] = nspawn.folders_in_run(root.folder)
        has_capabilities |= is_capable
    services = built.stack.services
    return Images(
        {service.name: str(layout.state / "images" / service.image) for service in services},
        {service.name: in_run[service.image] for service in services},
        has_capabilities,
    )
