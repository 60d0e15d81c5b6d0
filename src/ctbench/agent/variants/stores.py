"""A variant's own store, which is mounted over the engine's usual one for a boot."""

from collections.abc import Mapping
from pathlib import Path

from ctbench.agent import paths
from ctbench.agent.commands import Commands
from ctbench.agent.engines import Engine
from ctbench.formats.variants import Variant, planned

_FOLDERS = paths.STATE / "variants"


def folder_of(key: str, digest: str) -> Path:
    return _FOLDERS / f"{key}.{digest}"


def assign(variant: Variant, engine: Engine, folder: Path) -> None:
    """So that what is noted of its store can be read before that is mounted."""
    if planned.needs_own_store(variant):
        engine.notes = _hidden(paths.STATE / engine.name, folder)
        engine.has_mounted_store = True


def mount(variant: Variant, engine: Engine, folder: Path) -> None:
    if not engine.has_mounted_store:
        return
    own = paths.STATE / engine.name
    places = [own, *(store for store in engine.stores if not store.is_relative_to(own))]
    for place in (*places, paths.LOADS) if variant.compose else places:
        cover(engine.commands, place, folder)


def cover(commands: Commands, place: Path, folder: Path) -> None:
    source = _hidden(place, folder)
    for needed in (source, place):
        needed.mkdir(parents=True, exist_ok=True)
    commands.run("mount", "--bind", source, place)
    # Or each of a container's mounts would be made a second time, below `source`.
    commands.run("mount", "--make-private", place)
    commands.run("mount", "--make-shared", place)


def remove_others(commands: Commands, digests: Mapping[str, str]) -> None:
    """Those of variants that were edited, or that the plan no longer has."""
    kept = [folder_of(key, digest) for key, digest in digests.items()]
    if others := [folder for folder in _FOLDERS.glob("*") if folder not in kept]:
        commands.run("rm", "-rf", *others, patience=5)


def _hidden(place: Path, folder: Path) -> Path:
    return folder / str(place).strip("/").replace("/", "-")
