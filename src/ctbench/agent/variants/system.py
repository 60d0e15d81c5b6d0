"""Changes the system for one boot. All of it is a mount or lies in /run, so a reboot undoes it."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from ctbench.agent.engines import Engine
from ctbench.agent.failures import StepFailed
from ctbench.agent.variants import power_on, stores
from ctbench.formats.variants import Variant, files

_UNITS = Path("/run/systemd/system")
_LOGS = Path("/var/log")


class VariantSystem:
    def __init__(self, variant: Variant, engine: Engine, folder: Path) -> None:
        """`folder` is the variant's own."""
        self._variant, self._engine, self._folder = variant, engine, folder
        self._commands = engine.commands

    @property
    def has_another(self) -> bool:
        """Whether this boot has been given another variant."""
        return power_on.applied() not in ("", self._folder.name)

    @property
    def _is_applied(self) -> bool:
        # Turns over SSH may share a boot, and each ends by releasing its mounts.
        return power_on.applied() == self._folder.name and not self._engine.private

    def needs_power_on(self) -> bool:
        """Whether systemd starts the engine before the agent could change it."""
        engine = self._engine
        is_changed = self._variant.configures_engine or engine.has_mounted_store
        if engine.private or not (engine.units and is_changed):
            return False
        return (
            self._commands.run("systemctl", "is-enabled", engine.units[0], check=False) == "enabled"
        )

    def is_too_late(self) -> bool:
        """Not where arming has had no effect, since arming again would loop for ever."""
        return not self._is_applied and not power_on.is_armed() and self.needs_power_on()

    def arm(self) -> None:
        """For the next boot. It does nothing for the defaults, or before the variant's setup."""
        if not power_on.applied():
            self._copy_settings()
        has_copies = all(stores.source_of(one, self._folder).exists() for one in self._settings())
        if self._variant.name and has_copies:
            power_on.arm(self._folder.name, self._mounts(), self._drop_ins())

    def apply(self) -> None:
        variant = self._variant
        power_on.disarm()
        if self._engine.private:
            self._forget_environment()
        if not variant.name:
            return
        if variant.runtime and not shutil.which(variant.runtime):
            remedy = "install it, or remove runtime from the variant"
            raise StepFailed.own("variant", f"{variant.runtime} is not installed; {remedy}")
        if not self._is_applied:
            self._change_engine()
        for place in stores.places(variant, self._engine):
            if not place.samefile(stores.source_of(place, self._folder)):
                raise StepFailed.own("variant", f"its own store is not mounted on {place}")
        for path, text in files.system_files(variant, ()).items():
            _write(Path("/run", _below_etc(path)), text)
        if variant.zram_mib and not self._commands.succeeds("systemctl", "start", files.ZRAM_UNIT):
            cause = (
                "no zram device could be made; build the kernel with CONFIG_ZRAM and CONFIG_SWAP"
            )
            raise StepFailed.own("variant", cause, self._commands.unit_log(files.ZRAM_UNIT))
        if variant.persistent_journal:
            for command in stores.covering(_LOGS, self._folder):
                self._commands.run(*command)
            self._commands.run("systemctl", "restart", "systemd-journald.service")
            self._commands.run("journalctl", "--flush")

    def release(self) -> None:
        """Or journald would keep the shutdown from unmounting its folder."""
        if self._variant.persistent_journal:
            self._commands.run("journalctl", "--relinquish-var", check=False)

    def _change_engine(self) -> None:
        engine = self._engine
        _write(power_on.APPLIED, self._folder.name)
        if self._variant.configures_engine or engine.has_mounted_store:
            self._commands.stop_units(*engine.units)
        if private := engine.private:
            own = private.settings_files
            changed = files.engine_files(self._variant, lambda path: own.get(_below_etc(path), ""))
            laid_over = {**own, **{_below_etc(path): text for path, text in changed.items()}}
            engine.private = private._replace(settings_files=laid_over)
        self._copy_settings()
        for command in self._mounts():
            self._commands.run(*command)
        for unit, text in self._drop_ins().items():
            _write(_UNITS / f"{unit}.d" / power_on.DROP_IN, text)
        if self._variant.environment:
            # A reload would count as the variant's cost at boot; a unit not yet read needs none.
            asked = ("systemctl", "show", "--property=NeedDaemonReload", "--value", *engine.units)
            if "yes" in self._commands.run(*asked).split():
                self._commands.run("systemctl", "daemon-reload")

    def _settings(self) -> list[Path]:
        """The folders of the files that it changes, since one that is absent cannot be covered."""
        named = {} if self._engine.private else self._engine.spec.tuning.files(self._variant)
        return sorted({Path(path).parent for path, keys in named.items() if keys})

    def _copy_settings(self) -> None:
        """Once, while nothing covers the installed ones."""
        for place in self._settings():
            if (copy := stores.source_of(place, self._folder)).exists():
                continue
            unfinished = copy.with_suffix(".new")
            shutil.rmtree(unfinished, ignore_errors=True)
            place.mkdir(exist_ok=True)
            shutil.copytree(place, unfinished, symlinks=True)
            for path, text in files.engine_files(self._variant, _installed).items():
                if Path(path).parent == place:
                    # A link would lead out of the copy.
                    (file := unfinished / Path(path).name).unlink(missing_ok=True)
                    _write(file, text)
            self._commands.run("sync")
            unfinished.rename(copy)

    def _mounts(self) -> Iterator[list[str]]:
        for place in (*stores.places(self._variant, self._engine), *self._settings()):
            yield from stores.covering(place, self._folder)

    def _drop_ins(self) -> dict[str, str]:
        text = files.environment_drop_in(self._variant)
        return dict.fromkeys(self._engine.units, text) if text else {}

    def _forget_environment(self) -> None:
        """Where turns share a boot. Their mounts and their engines' files are made anew anyway."""
        if earlier := [*_UNITS.glob(f"*.d/{power_on.DROP_IN}")]:
            for file in earlier:
                file.unlink()
            self._commands.run("systemctl", "daemon-reload")


def _write(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text, encoding="utf-8")


def _below_etc(path: str) -> str:
    return path.removeprefix("/etc/")


def _installed(path: str) -> str:
    """A storage.conf in /etc replaces the vendor's, which must therefore be taken over."""
    vendors = [Path("/usr/share", _below_etc(path))] if path.endswith("storage.conf") else []
    found = (file for file in (Path(path), *vendors) if file.exists())
    return next((file.read_text(encoding="utf-8-sig") for file in found), "")
