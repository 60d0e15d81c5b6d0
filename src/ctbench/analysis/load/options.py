"""The user's say in how results are read. It imports nothing slow, so that `--help` can use it."""

from collections.abc import Collection
from dataclasses import dataclass, field

from ctbench.formats.traits import TRAITS
from ctbench.hostutil.text import TextFormat


@dataclass(frozen=True)
class ReadOptions:
    allow_unlike: bool = False
    only_plan: str | None = None
    text_format: TextFormat = field(default_factory=TextFormat)
    allow_different: Collection[str] = ()

    @property
    def waived(self) -> Collection[str]:
        return TRAITS if self.allow_unlike else self.allow_different
