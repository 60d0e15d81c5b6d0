"""Writes a stack's images as one docker-archive, in which each layer stands once."""

import hashlib
import io
import json
import tarfile
from collections.abc import Callable, Mapping
from pathlib import Path

from ctbench.applications.images import Image
from ctbench.applications.listing import Document
from ctbench.applications.packing import tar_member
from ctbench.formats.apps import stacks
from ctbench.formats.apps.services import Service

_EPOCH = "1970-01-01T00:00:00Z"


def layer_names(image: Image) -> list[str]:
    return [f"{digest.partition(':')[2]}.tar.gz" for digest in image.config["rootfs"]["diff_ids"]]


def save(
    services: list[Service],
    images: Mapping[str, Image],
    architecture: str,
    file: Path,
    tag: Callable[[Service], str] = stacks.tag,
    label: str = stacks.LABEL,
) -> None:
    """Each is marked with the card's `architecture`, so that no engine refuses a 32-bit one."""
    layers = {
        name: path
        for image in images.values()
        for name, path in zip(layer_names(image), image.layers, strict=True)
    }
    texts, listed = {}, []
    for service in services:
        image = images[service.image]
        config = json.dumps(
            _config(service, image, label) | {"architecture": architecture}
        ).encode()
        name = f"{hashlib.sha256(config).hexdigest()}.json"
        texts[name] = config
        listed.append({"Config": name, "RepoTags": [tag(service)], "Layers": layer_names(image)})
    texts["manifest.json"] = json.dumps(listed).encode()
    with tarfile.open(file, "w", format=tarfile.GNU_FORMAT) as tar:
        for name, text in texts.items():
            tar.addfile(tar_member(name, size=len(text)), io.BytesIO(text))
        for name, path in layers.items():
            with path.open("rb") as content:
                tar.addfile(tar_member(name, size=path.stat().st_size), content)


def _config(service: Service, image: Image, label: str) -> Document:
    """No command, user or volume: the service has those, so that every engine is told the same."""
    run: Document = {"Labels": {label: service.name}}
    if (health := service.health).command:
        run["Healthcheck"] = {
            "Test": ["CMD", *health.command],
            "Interval": round(health.interval_s * 1e9),
            "Timeout": round(health.timeout_s * 1e9),
            "StartPeriod": round(health.start_s * 1e9),
            "Retries": health.retries,
        }
    kept = {key: image.config[key] for key in ("architecture", "os", "rootfs")}
    history = [{"created": _EPOCH}] * len(image.layers)
    return kept | {"created": _EPOCH, "history": history, "config": run}
