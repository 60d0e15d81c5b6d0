"""A mounted card, a device or an image file. Whoever has it boots it."""

from dataclasses import dataclass
from pathlib import Path

from ctbench.cards import collection, contents, files


@dataclass(frozen=True)
class Card:
    name: str
    disk: Path

    def put(self, plan: str, applications: contents.Applications | None = None) -> None:
        contents.put(files.writable(self.disk), plan, applications)

    def collect(self, output: Path) -> collection.Collected:
        return collection.collect(self.disk, output)
