"""Changes the system for one boot. All of it is a mount or lies in /run, so a reboot undoes it."""

import shutil
from collections.abc import Mapping
from pathlib import Path

from ctbench.agent import paths
from ctbench.agent.commands import Commands
from ctbench.agent.engines import Engine
from ctbench.agent.failures import StepFailed
from ctbench.agent.variants import stores
from ctbench.formats.variants import Variant, files

_CHANGED = paths.RUNTIME / "variant"
_UNITS = Path("/run/systemd/system")
_DROP_IN = "ctbench-variant.conf"
_LOGS = Path("/var/log")


def is_changed() -> bool:
    return _CHANGED.exists()


def apply(variant: Variant, engine: Engine, folder: Path, mark: Mapping[str, object]) -> None:
    """`folder` is the variant's own. `mark` joins its settings."""
    commands = engine.commands
    _forget_environment(commands)
    if not variant.name:
        return
    _CHANGED.mkdir(parents=True, exist_ok=True)
    if variant.runtime and not shutil.which(variant.runtime):
        remedy = "install it, or remove runtime from the variant"
        raise StepFailed.own("variant", f"{variant.runtime} is not installed; {remedy}")
    commands.stop_units(*engine.units)  # On a system that starts them by itself.
    stores.mount(variant, engine, folder)
    _configure_engine(variant._replace(settings={**variant.settings, **mark}), engine)
    _configure_systemd(variant, engine)
    if variant.zram_mib:
        _start_zram(commands)
    if variant.persistent_journal:
        stores.cover(commands, _LOGS, folder)
        commands.run("systemctl", "restart", "systemd-journald.service")
        commands.run("journalctl", "--flush")


def release(variant: Variant, commands: Commands) -> None:
    """Or journald would keep the shutdown from unmounting its folder."""
    if variant.persistent_journal:
        commands.run("journalctl", "--relinquish-var", check=False)


def _configure_engine(variant: Variant, engine: Engine) -> None:
    if private := engine.private:
        own = private.settings_files
        changed = files.engine_files(variant, lambda path: own.get(_below_etc(path), ""))
        laid_over = {**own, **{_below_etc(path): text for path, text in changed.items()}}
        engine.private = private._replace(settings_files=laid_over)
        return
    changed = files.engine_files(variant, _installed)
    # A whole folder, since a file that is not there cannot be covered.
    for place in {Path(path).parent for path in changed}:
        place.mkdir(exist_ok=True)
        copy = shutil.copytree(place, _CHANGED / place.name, symlinks=True)
        engine.commands.run("mount", "--bind", copy, place)
    for path, text in changed.items():
        Path(path).unlink(missing_ok=True)  # A link would lead out of the copy.
        Path(path).write_text(text, encoding="utf-8")


def _below_etc(path: str) -> str:
    return path.removeprefix("/etc/")


def _installed(path: str) -> str:
    """A storage.conf in /etc replaces the vendor's, which must therefore be taken over."""
    vendors = [Path("/usr/share", _below_etc(path))] if path.endswith("storage.conf") else []
    found = (file for file in (Path(path), *vendors) if file.exists())
    return next((file.read_text(encoding="utf-8-sig") for file in found), "")


def _configure_systemd(variant: Variant, engine: Engine) -> None:
    for path, text in files.system_files(variant, engine.units).items():
        file = Path("/run", _below_etc(path))
        if file.name == files.ENVIRONMENT:
            file = file.with_name(_DROP_IN)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")
    if variant.environment:
        _reload_if_needed(engine)


def _reload_if_needed(engine: Engine) -> None:
    """A reload would count as the variant's cost at boot, and a unit not yet read needs none."""
    asked = ("systemctl", "show", "--property=NeedDaemonReload", "--value", *engine.units)
    if "yes" in engine.commands.run(*asked).split():
        engine.commands.run("systemctl", "daemon-reload")


def _forget_environment(commands: Commands) -> None:
    """Where turns share a boot. Their mounts and their engines' files are made anew anyway."""
    if earlier := [*_UNITS.glob(f"*.d/{_DROP_IN}")]:
        for file in earlier:
            file.unlink()
        commands.run("systemctl", "daemon-reload")


def _start_zram(commands: Commands) -> None:
    if not commands.succeeds("systemctl", "start", files.ZRAM_UNIT):
        cause = "no zram device could be made; build the kernel with CONFIG_ZRAM and CONFIG_SWAP"
        raise StepFailed.own("variant", cause, commands.unit_log(files.ZRAM_UNIT))
