"""systemd-nspawn, running one program on the unpacked image and registered nowhere."""

from collections.abc import Sequence
from pathlib import Path

from ctbench.agent import paths
from ctbench.agent.commands import Word
from ctbench.agent.engines import _bridge
from ctbench.agent.services.containers import Container
from ctbench.formats.engines.native import bridge, nspawn
from ctbench.formats.engines.nspawn import SPEC


class Nspawn(_bridge.Bridged):
    spec = SPEC
    kept_mounts = (str(nspawn.SPACES),)

    def describe(self) -> dict[str, str]:
        version = self.commands.run("systemd-nspawn", "--version").split()[1]
        return {"version": version, "storage driver": "folder", "seccomp": "nspawn's filter"}

    def start(self, container: Container) -> None:
        if container.address:
            outside, inside = nspawn.network(container)
            self.commands.run("ip", *_batch(outside))
            self.commands.run("ip", "-netns", container.full_name, *_batch(inside))
            if sysctls := nspawn.network_sysctls(container):
                self.commands.run(*sysctls)
        super().start(container)

    def stop(self, containers: Sequence[Container]) -> None:
        super().stop(containers)
        if bridged := [container for container in containers if container.address]:
            lines = [line for one in bridged for line in nspawn.network_removal(one)]
            made = [Path("/sys/class/net", bridge.link(one)) for one in bridged]
            made += [nspawn.SPACES / one.full_name for one in bridged]
            remove = ("ip", "-force", *_batch(lines))
            self.commands.ensure(*remove, done=lambda: not any(map(Path.exists, made)))

    def unit_properties(self, container: Container) -> list[str]:
        return nspawn.unit_properties(container)

    def command_line(self, container: Container) -> Sequence[Word]:
        root, bundle = self.root_of(container), paths.RUNTIME / f"{container.name}.bundle"
        if config := nspawn.bundle_config(container):
            bundle.mkdir(exist_ok=True)
            (bundle / "config.json").write_text(config)
        if in_run := nspawn.kept_in_run(container, nspawn.folders_in_run(root)):
            copies = nspawn.run_copies(root)
            copies.mkdir()
            self.commands.run("cp", "-a", *(root / "run" / name for name in in_run), copies)
        options = nspawn.options(container, root, self.hardened, bundle, in_run)
        return ["systemd-nspawn", *options, "--", *container.service.command]


def _batch(lines: Sequence[str]) -> tuple[Word, ...]:
    file = paths.RUNTIME / "ip-batch"
    file.write_text("".join(f"{line}\n" for line in lines))
    return "-batch", file


ENGINE = Nspawn
