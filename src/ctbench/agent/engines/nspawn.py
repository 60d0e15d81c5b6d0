"""systemd-nspawn, running one program on the unpacked image and registered nowhere."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ctbench.agent import engines, paths
from ctbench.agent.commands import Word
from ctbench.agent.containers import BRIDGE_PREFIX, Container, bridge_address
from ctbench.agent.engines import _bridge

_SPACES = Path("/run/netns")
_PLAIN = ("--quiet", "--keep-unit", "--register=no", "--as-pid2", "--console=pipe")
_LEAVE_IMAGE_ALONE = ("--resolv-conf=off", "--timezone=off", "--link-journal=no")
_HARDENED = ("--drop-capability=all", "--no-new-privileges=yes")


class Nspawn(_bridge.Bridged):
    name = "nspawn"
    kept_mounts = (str(_SPACES),)
    kernel_options = (*engines.NAMESPACE_OPTIONS, *engines.BRIDGE_OPTIONS)

    def describe(self) -> dict[str, str]:
        version = self.commands.run("systemd-nspawn", "--version").split()[1]
        return {"version": version, "storage driver": "folder", "seccomp": "nspawn's filter"}

    def unit_properties(self, container: Container) -> list[str]:
        # The lock would let only one container use an image.
        return ["Delegate=yes", "KillMode=mixed", "Environment=SYSTEMD_NSPAWN_LOCK=0"]

    def start(self, container: Container) -> None:
        if container.address:
            self._make_network(container, container.address)
        super().start(container)

    def stop(self, containers: Sequence[Container]) -> None:
        super().stop(containers)
        if bridged := [container for container in containers if container.address]:
            # The link first: a namespace takes its own with it only some time later.
            lines = (f"link del {_bridge.link(one)}\nnetns del {one.full_name}" for one in bridged)
            made = [Path("/sys/class/net", _bridge.link(one)) for one in bridged]
            made += [_SPACES / one.full_name for one in bridged]
            remove = ("ip", "-force", *_batch("\n".join(lines)))
            self.commands.ensure(*remove, done=lambda: not any(map(Path.exists, made)))

    def command_line(self, container: Container) -> Sequence[Word]:
        image = (f"--directory={self.root(container.image)}", f"--machine={container.full_name}")
        options = (*_PLAIN, *_LEAVE_IMAGE_ALONE, *image, *(_HARDENED if self.hardened else ()))
        return ["systemd-nspawn", *options, *_grants(container), "--", *container.command]

    def unmet(self, container: Container) -> list[str]:
        return ["runs as root: nspawn needs getent in the image"] if container.user else []

    def _make_network(self, container: Container, address: str) -> None:
        """nspawn's own veth has no address until a systemd inside asks for one."""
        space, link = container.full_name, _bridge.link(container)
        peer = f"name host0 address {_bridge.hardware_address(address)} netns {space}"
        self._ip(
            f"netns add {space}\nlink add {link} type veth peer {peer}\n"
            f"link set {link} master {_bridge.NAME} up"
        )
        self._ip(
            f"address add {address}/{BRIDGE_PREFIX} dev host0\nlink set lo up\n"
            f"link set host0 up\nroute add default via {bridge_address(1)}",
            *("-netns", space),
        )

    def _ip(self, lines: str, *options: str) -> None:
        self.commands.run("ip", *options, *_batch(lines))


def _batch(lines: str) -> tuple[Word, ...]:
    file = paths.RUNTIME / "ip-batch"
    file.write_text(f"{lines}\n")
    return "-batch", file


def _grants(container: Container) -> Iterator[str]:
    if container.address:
        yield f"--network-namespace-path={_SPACES / container.full_name}"
    yield from (f"--bind={folder.on_host}:{folder.inside}" for folder in container.folders)
    yield from (f"--bind={device.resolve()}:{device}" for device in container.devices)
    if container.bus_names:
        yield f"--bind={paths.SYSTEM_BUS}"
    yield from (f"--setenv={variable}" for variable in container.environment)
    if container.working_folder:
        yield f"--chdir={container.working_folder}"


ENGINE = Nspawn
