"""Makes each application of a plan into a flat root file system and a manifest."""

import hashlib
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from ctbench.applications import archive, layers, packing
from ctbench.cards import programs, space
from ctbench.formats import applications, card
from ctbench.formats.applications import Manifest
from ctbench.formats.plan import Plan

PROGRAMS = ("skopeo", "umoci")


@dataclass(frozen=True)
class Prepared:
    """`files` are on this computer, by their names on the boot partition."""

    manifests: dict[str, Manifest] = field(default_factory=dict)
    files: dict[str, Path] = field(default_factory=dict)

    @property
    def packed_bytes(self) -> int:
        return sum(file.stat().st_size for file in self.files.values())

    @property
    def unpacked_bytes(self) -> int:
        return sum(manifest.unpacked_bytes for manifest in self.manifests.values())


@contextmanager
def prepared(plan: Plan, architecture: str, say: Callable[[str], None]) -> Iterator[Prepared]:
    """The files last as long as the context."""
    sources = {name: source_of(plan, name) for name in applications.with_archives(plan)}
    result = Prepared()
    with tempfile.TemporaryDirectory(prefix="ctbench-") as scratch:
        for name, source in sources.items():
            say(f"{name}: preparing {source} for {architecture}")
            root, manifest = Path(scratch, f"{name}.tar.gz"), Path(scratch, f"{name}.json")
            with space.blaming(Path(scratch)):
                made = result.manifests[name] = _flatten(source, architecture, root, say)
                manifest.write_bytes(made.encode())
            if not made.command and not plan.of(name, applications.COMMAND):
                cause = f"{name} has no command: its image has neither an Entrypoint nor a Cmd."
                remedy = f"Give command: {applications.COMMAND.expects}."
                raise plan.error(f"{applications.TABLE}.{name}", cause, remedy)
            result.files[f"{card.FOLDER}/{applications.archive_path(name)}"] = root
            result.files[f"{card.FOLDER}/{applications.manifest_path(name)}"] = manifest
        yield result


def source_of(plan: Plan, name: str) -> Path:
    path = plan.path.parent / plan.of(name, applications.IMAGE)
    if not path.is_file():
        raise plan.error(
            applications.IMAGE.key.replace("*", name),
            f"There is no file {path}.",
            "Give an archive's path, from the plan's folder. Nothing is pulled: save a registry's "
            "image with `skopeo copy --override-arch arm64 docker://IMAGE oci-archive:FILE`.",
        )
    return path


def _flatten(source: Path, architecture: str, packed: Path, say: Callable[[str], None]) -> Manifest:
    for program in PROGRAMS:
        programs.require(program)
    with tempfile.TemporaryDirectory(prefix="ctbench-") as folder:
        scratch = Path(folder)
        config, layer_files = archive.to_layout(source, architecture, scratch)
        with archive.reading(source):
            headers = layers.headers(layer_files, source)
        # Rootless for root too, so that everyone gets the same bytes.
        done = programs.run(
            "umoci", "raw", "unpack", "--rootless", "--image", archive.IMAGE, "root", cwd=scratch
        )
        if done.returncode:
            raise archive.failure(source, done.stderr)
        unpacked_bytes = packing.pack(scratch / "root", headers, packed)
        if capable := layers.with_capabilities(headers, scratch / "root"):
            lost = f"the file capabilities of {', '.join(capable)} are dropped"
            say(f"Warning: {source}: {lost}. If they are needed, give the image root as its user.")
    with packed.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    run = config.get("config") or {}
    return Manifest(
        sha256=digest,
        architecture=architecture,
        unpacked_bytes=unpacked_bytes,
        command=[*(run.get("Entrypoint") or []), *(run.get("Cmd") or [])],
        environment=run.get("Env") or [],
        folder=run.get("WorkingDir") or "",
        user=run.get("User") or "",
    )
