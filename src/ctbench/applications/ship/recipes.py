"""The layer's BitBake files and its README."""

import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import jinja2

from ctbench.applications.compose.build import BuiltStack
from ctbench.applications.ship.contents import LeftOut
from ctbench.applications.ship.images import Images
from ctbench.formats.engines.native.bridge import GATEWAY
from ctbench.formats.engines.native.deployment import Deployment, is_checked
from ctbench.formats.engines.native.placement import subnet_of
from ctbench.formats.variants import Variant
from ctbench.formats.variants.files import ZRAM_UNIT

TEMPLATES = Path(__file__).with_name("templates")

_JINJA = jinja2.Environment(
    loader=jinja2.FileSystemLoader(TEMPLATES),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_JINJA.filters["cell"] = lambda text: re.sub(r"[\x00-\x1f`|<>]", "?", text)
_HOSTS = {"arm64": "aarch64", "arm": "arm", "amd64": "x86_64"}
_OF_META_VIRTUALIZATION = {"crun", "docker-moby", "lxc", "podman"}
# A small image has none of these.
_TIME_ZONES = {
    "/etc/localtime": "tzdata-core",
    "/etc/timezone": "tzdata-core",
    "/usr/share/zoneinfo": "tzdata",
}
_ENGINES_OWN = {
    "podman": {
        "container-host-config.bbappend": "container-host-config/container-host-config.bbappend"
    },
    "balena": {
        "balena-engine.bb": "balena-engine/balena-engine_20.10.43.bb",
        "balena-engine.service": "balena-engine/balena-engine/balena-engine.service",
    },
}


class ShippedLayer(NamedTuple):
    stack: Deployment
    variant: Variant
    architecture: str
    images: Images
    left_out: Sequence[LeftOut]
    differences: Sequence[str]  # From the compose file, under this engine.
    copied_once: Sequence[str]


def rendered(layer: ShippedLayer, built: BuiltStack, own: Path) -> Iterator[tuple[str, str]]:
    """Each file's path in the layer, and its text. `own` holds all that the recipe installs."""
    stack, package = layer.stack, layer.stack.layout.package
    services = [container.service for container in stack.containers]
    mounted = {mount.source for service in services for mount in service.host_mounts}
    packages = sorted({*_packages(layer), *(_TIME_ZONES[one] for one in mounted & {*_TIME_ZONES})})
    archives = sorted((own / "data/images").iterdir())
    facts = {
        "layer": layer,
        "stack": stack,
        "layout": stack.layout,
        "engine": stack.engine,
        "variant": layer.variant,
        "host": _HOSTS[layer.architecture],
        "folders": sorted(folder.name for folder in own.iterdir()),
        "has_project_files": (own / "data/project").exists(),
        "packages": packages,
        "needs_meta_virtualization": not _OF_META_VIRTUALIZATION.isdisjoint(packages),
        "enabled": [stack.layout.target, *([ZRAM_UNIT] if layer.variant.zram_mib else [])],
        "archives": [file.name for file in archives],
        "archives_mib": sum(file.stat().st_size for file in archives) / 2**20,
        "spare_kib": _spare_kib(built),
        "origins": built.stack.origins,
        "host_paths": sorted(mounted.union(*(service.device_paths for service in services))),
        "subnets": [subnet_of(gateway or GATEWAY) for gateway in stack.gateways],
        "bus_names": [name for service in services for name in service.bus_names],
    }
    wanted = {
        "README.md": "README.md",
        "layer.conf": "conf/layer.conf",
        "distro.inc": f"conf/distro/include/{package}.inc",
        "stack.bb": f"recipes-containers/{package}/{package}_1.0.bb",
        "linux.bbappend": "recipes-kernel/linux/linux-%.bbappend",
        "kernel.cfg": f"recipes-kernel/linux/files/{package}.cfg",
    }
    for template, path in _ENGINES_OWN.get(stack.engine.name, {}).items():
        wanted[template] = f"recipes-containers/{path}"
    for template, path in wanted.items():
        yield path, _JINJA.get_template(f"{template}.jinja").render(facts)


def _packages(layer: ShippedLayer) -> Iterator[str]:
    engine = layer.stack.engine
    yield from engine.yocto_packages or ()
    if not engine.client and any(map(is_checked, layer.stack.containers)):
        yield "util-linux-nsenter"
    if layer.images.has_capabilities:
        yield "tar"
    if engine.units and layer.variant.runtime not in (
        "",
        "runc",
    ):  # Podman's recipe sees to its own.
        yield layer.variant.runtime


def _spare_kib(built: BuiltStack) -> int:
    """For the images, a second release while it downloads and unpacks, and the volumes."""
    needed = 3 * sum(built.unpacked_bytes.values()) + built.volume_bytes
    return 64 * 1024 * math.ceil(needed / (64 << 20))
