"""A mounted card, a device or an image file. Whoever has it boots it."""

from dataclasses import dataclass, field
from pathlib import Path

from ctbench.cards import collection, contents, files
from ctbench.formats.errors import InputError
from ctbench.hostutil import space


@dataclass(frozen=True)
class Card:
    name: str
    disk: Path
    # If the old applications and the new do not fit together.
    remove_old_first: bool = field(default=False, kw_only=True)

    def put(self, plan: str, applications: contents.Applications | None = None) -> None:
        boot = files.writable(self.disk)
        try:
            contents.put(boot, plan, applications, keep_old=not self.remove_old_first)
        except contents.NoRoomForBoth as room:
            raise InputError(
                f"The new application needs {space.gb(room.needed)} beside the old one, and "
                f"{space.gb(room.free)} are free. Nothing was changed.",
                "Add --remove-old-first. If that is interrupted, the card has no application "
                "until you run it again.",
                self.disk,
            ) from None

    def collect(self, output: Path) -> collection.Collected:
        return collection.collect(self.disk, output)
