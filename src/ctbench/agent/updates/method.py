"""What the update suite asks of an engine's way to update."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

from ctbench.agent.commands import Commands, Word
from ctbench.agent.failures import StepFailed
from ctbench.formats.engines import UpdateKind

if TYPE_CHECKING:  # Every driver imports this module, and only the update suite needs releases.
    from ctbench.agent.updates.releases import Release

_PATIENCE = 10


class UpdateMethod(ABC):
    """An update is `fetch` while the old release runs, `switch` once that has stopped, and `tidy`
    once the new one runs. Only these three are measured. The server runs during all of them.
    """

    keeps_times = True  # Those of the files.
    program = ""  # One that it needs, and that does not come with the engine.

    def __init__(self, commands: Commands, kind: UpdateKind) -> None:
        self.commands, self.kind = commands, kind

    def vacate(self) -> bool:
        """Removes the images with which a release would share data; says if there were any."""
        return False

    @abstractmethod
    def publish(self, release: Release, base: Release | None = None) -> None:
        """Does what a build server would. `base` is published and installed already."""

    def offer(self, release: Release) -> None:
        """Makes it the latest, where a device cannot ask for a release by its name."""
        return

    @abstractmethod
    def fetch(self, release: Release) -> None: ...

    def switch(self, release: Release) -> None:
        return

    def tidy(self, release: Release) -> None:
        return

    def roll_back(self, old: Release, new: Release) -> None:
        """Undoes `switch` before `tidy`, with no server. Raises if the old release is gone."""
        raise StepFailed.own("unsupported", "the update has replaced the old release")

    def is_listed(self, release: Release) -> bool | None:
        """Whether the engine says that it has all of it. None if it keeps no such list."""
        return None

    @abstractmethod
    def forget(self, release: Release, kept: Release | None = None) -> None:
        """Leaves nothing of it in the store, but for what the installed release `kept` needs."""

    def withdraw(self, release: Release) -> None:
        """Frees the server's room, where that is much."""
        return

    def before_wiping(self) -> None:
        """Removes what only the store knows of."""
        return

    def install(self, release: Release) -> None:
        self.offer(release)
        self.fetch(release)
        self.switch(release)
        self.tidy(release)

    def go_back(self, old: Release, new: Release) -> None:
        self.install(old)
        self.forget(new, old)

    def run(self, *command: Word) -> str:
        return self.commands.run(*command, patience=_PATIENCE)
