"""What the update suite asks of an engine's way to update."""

import importlib
from abc import ABC, abstractmethod

from ctbench.agent.bench import Bench
from ctbench.agent.commands import Word
from ctbench.agent.updates.releases import Release
from ctbench.formats.suites.update import Way

# Every other engine is given a root.
_MODULES = dict.fromkeys(("docker", "podman", "balena"), "registry") | {"flatpak": "ostree"}
_PATIENCE = 10


class Means(ABC):
    """An update is `fetch` while the old release runs, `switch` once that has stopped, and `tidy`
    once the new one runs. Only these three are measured. The server runs during all of them.
    """

    keeps_times = True  # Those of the files.

    def __init__(self, bench: Bench, way: Way) -> None:
        self.engine, self.commands, self.way = bench.engine, bench.commands, way

    @property
    def program(self) -> str:
        """One that it needs, and that does not come with the engine."""
        return ""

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


def of(bench: Bench, way: Way) -> Means:
    module = importlib.import_module(f"{__package__}.{_MODULES.get(bench.engine.name, 'roots')}")
    means: Means = module.MEANS(bench, way)
    return means
