"""A pull from a registry: plain, in zstd:chunked for Podman, or of balenaEngine's binary delta."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

from ctbench.agent import paths
from ctbench.agent.commands import Word
from ctbench.agent.engines.docker import Docker, reference
from ctbench.agent.instruments import machine
from ctbench.agent.updates import server
from ctbench.agent.updates.method import UpdateMethod
from ctbench.agent.updates.releases import Release
from ctbench.formats import boards
from ctbench.formats.apps import stacks
from ctbench.formats.apps.services import Service
from ctbench.formats.engines import UpdateKind

_TYPE = "application/vnd.docker."
_PLAIN = server.SERVED / "v2" / "plain"
_NO_IMAGES_LABEL = "ctbench-none"  # So that a prune leaves every image alone.
_EPOCH = "1970-01-01T00:00:00Z"


class Registry(UpdateMethod):
    def __init__(self, engine: Docker, kind: UpdateKind) -> None:
        super().__init__(engine.commands, kind)
        self._engine, self._client = engine, engine.program

    def vacate(self) -> bool:
        stack = self._ask("image", "ls", "--quiet", f"--filter=label={stacks.LABEL}").split()
        if stack:
            self._ask("image", "rm", "--force", *set(stack))
        return bool(stack)

    def publish(self, release: Release, base: Release | None = None) -> None:
        for service in release.services:
            _publish_plain(release, service)
        if self.kind == "plain":
            return
        based = {service.name for service in base.services} if base else set()
        for service in release.services:
            plain, delta = _source("plain", release, service), _source("delta", release, service)
            self._registry("pull", plain)
            self._push_delta(plain, delta, reference(service) if service.name in based else "")
        self.forget(release, base)

    def _push_delta(self, plain: str, delta: str, base: str) -> None:
        if base:
            self._ask("image", "delta", f"--tag={delta}", base, plain)
        else:
            self._ask("tag", plain, delta)
        self._registry("push", delta)

    def fetch(self, release: Release) -> None:
        for service in release.services:
            self._registry("pull", _source(self.kind, release, service))

    def switch(self, release: Release) -> None:
        for service in release.services:
            self._ask("tag", _source(self.kind, release, service), reference(service))

    def roll_back(self, old: Release, new: Release) -> None:
        self.switch(old)

    def is_listed(self, release: Release) -> bool:
        return {_source(self.kind, release, one) for one in release.services} <= self._stored()

    def forget(self, release: Release, kept: Release | None = None) -> None:
        kinds: tuple[UpdateKind, ...] = ("plain", "delta")
        names = {_source(kind, release, one) for one in release.services for kind in kinds}
        names |= {*map(reference, release.services)} - {
            *map(reference, kept.services if kept else ())
        }
        if names := names & self._stored():
            self._ask("image", "rm", *sorted(names))
        # In containerd's store, a pull that a power cut ended keeps its layers until any prune.
        self._ask("image", "prune", "--force", f"--filter=label={_NO_IMAGES_LABEL}")

    def before_wiping(self) -> None:
        self._engine.remove_bridge()

    def _stored(self) -> set[str]:
        listed = self._ask("image", "ls", "--format={{.Repository}}:{{.Tag}}").split()
        return {name.removeprefix("localhost/").removesuffix(":latest") for name in listed}

    def _ask(self, *arguments: Word) -> str:
        return self.run(self._client, *arguments)

    def _registry(self, action: str, *arguments: Word) -> None:
        self._ask(action, "--quiet", *arguments)  # Docker asks for no certificate on loopback.


class PodmanRegistry(Registry):
    def __init__(self, engine: Docker, kind: UpdateKind) -> None:
        super().__init__(engine, kind)
        # Podman 4.3 gives each file of a partial pull the time of that pull.
        self.keeps_times = kind == "plain"

    def _push_delta(self, plain: str, delta: str, base: str) -> None:
        self._registry("push", "--format=oci", "--compression-format=zstd:chunked", plain, delta)

    def _registry(self, action: str, *arguments: Word) -> None:
        settings = f"CONTAINERS_STORAGE_CONF={self._storage_settings()}"
        self.run("env", settings, self._client, action, "-q", "--tls-verify=false", *arguments)

    def _storage_settings(self) -> Path:
        """Only a file can turn partial pulls on, and it replaces the system's."""
        file = paths.RUNTIME / f"storage-{self.kind}.conf"
        if not file.exists():
            store = json.loads(self._ask("info", "--format=json"))["store"]
            file.write_text(
                f'[storage]\ndriver = "{store["graphDriverName"]}"\n'
                f'graphroot = "{store["graphRoot"]}"\nrunroot = "{store["runRoot"]}"\n'
                f"transient_store = {json.dumps(store.get('transientStore', False))}\n"
                "[storage.options.pull_options]\n"
                f'enable_partial_images = "{json.dumps(self.kind == "delta")}"\n'
            )
        return file


def _source(kind: UpdateKind, release: Release, service: Service) -> str:
    return f"{server.HOST}/{kind}:{service.name}.{release.name}"


def _publish_plain(release: Release, service: Service) -> None:
    layers = release.images[service.image]
    config = {
        "architecture": boards.oci_architecture(machine.architecture()),
        "os": "linux",
        "created": _EPOCH,
        "history": [{"created": _EPOCH}] * len(layers),
        "config": release.settings[service.name],
        "rootfs": {"type": "layers", "diff_ids": [f"sha256:{layer.name}" for layer in layers]},
    }
    manifest = {
        "schemaVersion": 2,
        "mediaType": f"{_TYPE}distribution.manifest.v2+json",
        "config": _blob(_written(config), "container.image.v1+json"),
        "layers": [_blob(layer.packed, "image.rootfs.diff.tar.gzip") for layer in layers],
    }
    file = _written(manifest)
    for name in (_digest(file), f"{service.name}.{release.name}"):
        _link(file, _PLAIN / "manifests" / name)


def _written(document: dict[str, Any]) -> Path:
    file = server.WORK / "document.json"
    file.unlink(missing_ok=True)  # The last one lives on under its digest.
    file.write_text(json.dumps(document))
    return file


def _blob(file: Path, kind: str) -> dict[str, Any]:
    digest = _digest(file)
    _link(file, _PLAIN / "blobs" / digest)
    return {"mediaType": _TYPE + kind, "size": file.stat().st_size, "digest": digest}


def _digest(file: Path) -> str:
    with file.open("rb") as content:
        return f"sha256:{hashlib.file_digest(content, 'sha256').hexdigest()}"


def _link(file: Path, name: Path) -> None:
    name.parent.mkdir(parents=True, exist_ok=True)
    name.unlink(missing_ok=True)
    os.link(file, name)
