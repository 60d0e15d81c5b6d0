"""No engine: an image's own binaries, as a plain service with the image for its root folder."""

from collections.abc import Sequence

from ctbench.agent.commands import Word
from ctbench.agent.engines import _accounts
from ctbench.agent.engines._daemonless import (
    Daemonless,
)
from ctbench.agent.services.containers import Container
from ctbench.formats.engines.baseline import SPEC
from ctbench.formats.engines.native.baseline import chroot_properties
from ctbench.formats.engines.native.placement import Placement


class Baseline(Daemonless):
    spec = SPEC

    def describe(self) -> dict[str, str]:
        return {"storage driver": "folder", "seccomp": "none"}

    def command_line(self, container: Container) -> Sequence[Word]:
        return container.service.command

    def unit_properties(self, container: Container) -> list[str]:
        # The system's own Python would share its pages with the agent, which no engine's can.
        chroot = chroot_properties(str(self.root_of(container)), container)
        return chroot + _accounts.unit_properties(self.commands, container)

    def ready_for_boot(self, container: Placement) -> Placement:
        _accounts.unit_properties(self.commands, container)
        return container


ENGINE = Baseline
