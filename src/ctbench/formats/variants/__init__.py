"""A variant is an engine with other settings than its defaults. See docs/guides/tune.md."""

import json
import zlib
from collections.abc import Mapping
from typing import Any, NamedTuple

HARDENED = "hardened"

Document = Mapping[str, Any]  # What a JSON or TOML file holds.
_EMPTY: Document = {}


class Variant(NamedTuple):
    """One row of a comparison. With no `name` and nothing set, it is the engine as installed."""

    engine: str
    name: str = ""
    settings: Document = _EMPTY  # The engine's own keys.
    runtime: str = ""
    environment: Mapping[str, str] = {}  # Of the engine's daemons.
    containerd: Document = _EMPTY
    zram_mib: int = 0
    persistent_journal: bool = False
    compose: str = ""  # From the plan's folder. It is laid over the plan's compose files.
    hardened: bool = False

    @property
    def key(self) -> str:
        """What a schedule calls it, whatever the plan's key `hardened` says."""
        return f"{self.engine}-{self.short_name}" if self.name else self.engine

    @property
    def short_name(self) -> str:
        """A table's name may begin with its engine's, so that two engines can each have `lean`."""
        return self.name.removeprefix(f"{self.engine}-")

    @property
    def row(self) -> str:
        """What its results are filed under."""
        is_implied = self.hardened and self.short_name != HARDENED
        return f"{self.key}-{HARDENED}" if is_implied else self.key

    @property
    def configures_engine(self) -> bool:
        return bool(self.settings or self.runtime or self.environment or self.containerd)

    def changes(self) -> dict[str, Any]:
        """The keys of its table, but for `engine`."""
        keys = (key for key in self._fields if key not in ("engine", "name", HARDENED))
        return {key: value for key in keys if (value := getattr(self, key))}

    def digest(self, stack: str = "") -> str:
        """`stack` is the digest of what its compose file comes to, wherever that file lay."""
        changes = self._replace(compose=stack).changes()
        return f"{zlib.crc32(json.dumps(changes, sort_keys=True).encode()):08x}"


class TuningOption(NamedTuple):
    """A setting that is known to matter, which `--tune` tries."""

    variant: Variant
    drawback: str
    source: str
    # Of two options in one group, such as two log drivers, only one can be kept.
    group: str = ""
    is_for_power_cuts: bool = False  # What it may help shows in nothing else.
