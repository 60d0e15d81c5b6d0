"""No engine: an image's own binaries, as a plain service with the image for its root folder."""

from collections.abc import Sequence

from ctbench.agent.commands import Word
from ctbench.agent.containers import Container
from ctbench.agent.engines import _accounts
from ctbench.agent.engines._daemonless import Daemonless


class Baseline(Daemonless):
    name = "baseline"
    can_harden = False

    def describe(self) -> dict[str, str]:
        return {"storage driver": "folder", "seccomp": "none"}

    def command_line(self, container: Container) -> Sequence[Word]:
        return container.command

    def unit_properties(self, container: Container) -> list[str]:
        # The system's own Python would share its pages with the agent, which no engine's can.
        chroot = chroot_properties(str(self.root(container.image)), container)
        return chroot + _accounts.unit_properties(self.commands, container.user)


def chroot_properties(root: str, container: Container) -> list[str]:
    properties = [f"RootDirectory={root}", "BindPaths=/dev /proc /sys /run"]
    properties += [f"BindPaths={folder.on_host}:{folder.inside}" for folder in container.folders]
    for variable in container.environment:
        escaped = variable.replace("\\", "\\\\").replace('"', '\\"')
        properties.append(f'Environment="{escaped}"')
    # One at a time: systemd-run 257 does not split the list at its colons.
    path = dict(variable.partition("=")[::2] for variable in container.environment).get("PATH", "")
    properties += [f"ExecSearchPath={one}" for one in path.split(":") if one.startswith("/")]
    if container.working_folder:
        properties.append(f"WorkingDirectory={container.working_folder}")
    return properties


ENGINE = Baseline
