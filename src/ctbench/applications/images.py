"""An image in an OCI layout: skopeo puts it there, and its layers are checked."""

import gzip
import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ctbench.applications import archive_errors, platforms
from ctbench.applications.listing import Document, blob
from ctbench.formats.errors import InputError
from ctbench.hostutil import programs


@dataclass(frozen=True)
class Image:
    """Several may lie in one layout, where they share their layers."""

    origin: Path  # What messages name.
    layout: Path
    name: str
    config: Document
    layers: list[Path]  # Gzipped, from the lowest.
    digest: str = ""  # Of its configuration, which names its layers: Docker's image ID.
    tag: str = ""  # The name by which it was found for a compose file.

    @property
    def reference(self) -> str:
        """From the layout's parent: skopeo and umoci split at any colon in a path."""
        return f"{self.layout.name}:{self.name}"

    @property
    def architecture(self) -> str:
        return platforms.of(self.config["architecture"], None).architecture

    def setting(self, key: str) -> Any:
        """Such as User or Env; None where the image gives none."""
        return self.config["config"].get(key)

    @property
    def command(self) -> list[str]:
        entrypoint, arguments = (self.setting(key) or [] for key in ("Entrypoint", "Cmd"))
        # To Docker, [""] clears the base image's entrypoint.
        return [*([] if entrypoint == [""] else entrypoint), *arguments]


def copy(source: str, origin: Path, layout: Path, name: str) -> Image:
    """`source` is skopeo's name for one image; a path in it starts from the layout's parent."""

    def skopeo(*arguments: str) -> str:
        # Local files have no signatures to check.
        options = ("--insecure-policy", "--tmpdir", layout.parent.absolute())
        done = programs.run("skopeo", *options, *arguments, cwd=layout.parent)
        if done.returncode:
            raise archive_errors.failure(origin, done.stderr)
        return done.stdout

    # Parsing checks its shape, but drops what Docker has added to OCI, such as Healthcheck.
    config = json.loads(skopeo("inspect", "--config", source))
    text = skopeo("inspect", "--config", "--raw", source)
    raw, digest = json.loads(text), f"sha256:{hashlib.sha256(text.encode()).hexdigest()}"
    config["config"] = (raw.get("config") or {}) | config["config"]
    # It checks each blob against its digest. Older umoci reads no zstd.
    formats = ("--format=oci", "--dest-compress-format=gzip", "--dest-compress-level=1")
    skopeo("copy", "--quiet", *formats, source, f"oci:{layout.name}:{name}")
    manifest = json.loads(skopeo("inspect", "--raw", f"oci:{layout.name}:{name}"))
    for layer in manifest["layers"] or []:
        if "encrypted" in layer.get("mediaType", "") or not (layout / blob(layer)).is_file():
            cause = "A layer of the image is encrypted, or is only a link to a download."
            raise InputError(cause, "Save the image with all its layers in the clear.", origin)
    layers = [layout / blob(layer) for layer in manifest["layers"] or []]
    image = Image(origin, layout, name, config, layers, digest)
    _check(image)
    return image


def _check(image: Image) -> None:
    """Neither program minds a manifest that lists fewer layers than the image was built from."""
    expected = image.config["rootfs"].get("diff_ids") or []
    remedy = "Save it again, with a newer version of the program that wrote it."
    if len(expected) != len(image.layers):
        counts = f"{len(expected)} by its configuration, and {len(image.layers)} by its manifest"
        raise InputError(f"The image's layers are {counts}.", remedy, image.origin)
    if not expected:
        raise InputError(
            "The image has no layers, and so no files.", archive_errors.SAVE, image.origin
        )
    for number, (layer, digest) in enumerate(zip(image.layers, expected, strict=True), 1):
        algorithm = "sha512" if str(digest).startswith("sha512:") else "sha256"
        with archive_errors.reading(image.origin, f"layer {number}"), gzip.open(layer) as content:
            found = hashlib.file_digest(content, algorithm).hexdigest()
        if digest != f"{algorithm}:{found}":
            cause = f"Layer {number} is not the one that the image's configuration names."
            raise InputError(cause, remedy, image.origin)
