"""LXC's application containers: `lxc-execute` on the unpacked image, as root."""

from collections.abc import Sequence
from pathlib import Path

from ctbench.agent import paths
from ctbench.agent.commands import Word
from ctbench.agent.engines import _bridge
from ctbench.agent.services.containers import Container
from ctbench.formats.engines.lxc import SPEC
from ctbench.formats.engines.native import lxc

_APPARMOR = Path("/sys/kernel/security/apparmor")


class Lxc(_bridge.Bridged):
    spec = SPEC

    def prepare(self) -> None:
        self.uses_apparmor = _APPARMOR.exists() and self._knows_apparmor()

    def _knows_apparmor(self) -> bool:
        """Built without it, as meta-virtualization's is, LXC refuses a file that names it."""
        trial = paths.RUNTIME / "lxc-trial"
        trial.mkdir(parents=True, exist_ok=True)
        (trial / "config").write_text("lxc.apparmor.profile = unconfined\n")
        ask = ("lxc-info", f"--lxcpath={trial.parent}", f"--name={trial.name}", "--state")
        return "STOPPED" in self.commands.run(*ask, check=False)

    def describe(self) -> dict[str, str]:
        version = self.commands.run("lxc-execute", "--version")
        return {"version": version, "storage driver": "folder", "seccomp": "common.seccomp"}

    def unit_properties(self, container: Container) -> list[str]:
        return lxc.unit_properties(container.service)

    def command_line(self, container: Container) -> Sequence[Word]:
        file = paths.RUNTIME / f"{container.name}.lxc"
        file.write_text(lxc.text(self.config(container)))
        return lxc.command_line(container, file)

    def config(self, container: Container) -> lxc.Config:
        return lxc.config(container, self.root_of(container), self.hardened, self.uses_apparmor)


ENGINE = Lxc
