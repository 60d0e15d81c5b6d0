"""A variant's own folder, whose parts are mounted over the system's usual ones for a boot."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from ctbench.agent import paths
from ctbench.agent.commands import Commands
from ctbench.agent.engines import Engine
from ctbench.formats.variants import Variant, planned

_FOLDERS = paths.STATE / "variants"


def folder_of(key: str, digest: str) -> Path:
    return _FOLDERS / f"{key}.{digest}"


def source_of(place: Path, folder: Path) -> Path:
    """What is mounted over `place`."""
    return folder / str(place).strip("/").replace("/", "-")


def assign(variant: Variant, engine: Engine, folder: Path) -> None:
    """What is noted of each row's store can then be read, whichever is mounted."""
    if planned.needs_own_store(variant):
        engine.notes = source_of(paths.STATE / engine.name, folder)
        engine.has_mounted_store = True


def places(variant: Variant, engine: Engine) -> list[Path]:
    """Those that the variant's own store covers."""
    if not engine.has_mounted_store:
        return []
    return [*engine.stores, *([paths.LOADS] if variant.compose else [])]


def covering(place: Path, folder: Path) -> Iterator[list[str]]:
    """The commands that mount the variant's own over `place`."""
    source = str(source_of(place, folder))
    yield ["mkdir", "-p", source, str(place)]
    # Private first, or each of a container's mounts would be made a second time, below `source`.
    yield ["mount", "--bind", source, str(place)]
    yield ["mount", "--make-private", str(place)]
    yield ["mount", "--make-shared", str(place)]


def remove_others(commands: Commands, digests: Mapping[str, str]) -> None:
    """Those of variants that were edited, or that the plan no longer has."""
    kept = [folder_of(key, digest) for key, digest in digests.items()]
    if others := [folder for folder in _FOLDERS.glob("*") if folder not in kept]:
        commands.run("rm", "-rf", *others, patience=5)
