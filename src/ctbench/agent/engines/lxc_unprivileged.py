"""LXC with a user namespace: root starts the container, but its root is nobody on the host."""

from collections.abc import Sequence
from pathlib import Path

from ctbench.agent.engines import _shifted
from ctbench.agent.engines.lxc import Lxc
from ctbench.agent.services.containers import Container
from ctbench.agent.updates.method import UpdateMethod
from ctbench.formats.engines import UpdateKind
from ctbench.formats.engines.lxc_unprivileged import SPEC
from ctbench.formats.engines.native.lxc import Config, unprivileged_config
from ctbench.formats.engines.native.placement import Placement


class LxcUnprivileged(Lxc):
    spec = SPEC

    def prepare(self) -> None:
        super().prepare()
        _shifted.prepare_host(self.commands)

    def take_in(self, archive: Path, image: str, layers: Sequence[str] = ()) -> None:
        super().take_in(archive, image, layers)
        _shifted.shift_tree(self.root(image))

    def updater(self, kind: UpdateKind) -> UpdateMethod:
        from ctbench.agent.updates.roots import RootFolders

        return RootFolders(self, kind, needs_mirror=True)

    def start(self, container: Container) -> None:
        _shifted.hand_over(container)
        super().start(container)

    def stop(self, containers: Sequence[Container]) -> None:
        super().stop(containers)
        for container in containers:
            _shifted.take_back(container)

    def config(self, container: Container) -> Config:
        root = self.root_of(container)
        return unprivileged_config(container, root, self.hardened, self.uses_apparmor)

    def ready_for_boot(self, container: Placement) -> Placement:
        return _shifted.ready_for_boot(container)


ENGINE = LxcUnprivileged
