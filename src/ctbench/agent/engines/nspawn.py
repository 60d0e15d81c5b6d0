"""systemd-nspawn, running one program on the unpacked image and registered nowhere."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from ctbench.agent import paths
from ctbench.agent.commands import Word
from ctbench.agent.engines import _bridge, _device_access
from ctbench.agent.engines._daemonless import lacks_locale, rlimit
from ctbench.agent.services.containers import Container
from ctbench.formats.apps import capabilities
from ctbench.formats.apps.services import UNCONFINED, Service
from ctbench.formats.engines._systemd import passes_systemd
from ctbench.formats.engines.nspawn import SPEC

_SPACES = Path("/run/netns")
_PLAIN = ("--quiet", "--keep-unit", "--register=no", "--as-pid2", "--console=pipe")
_LEAVE_IMAGE_ALONE = ("--resolv-conf=off", "--timezone=off", "--link-journal=no")


class Nspawn(_bridge.Bridged):
    spec = SPEC
    kept_mounts = (str(_SPACES),)

    def describe(self) -> dict[str, str]:
        version = self.commands.run("systemd-nspawn", "--version").split()[1]
        return {"version": version, "storage driver": "folder", "seccomp": "nspawn's filter"}

    def unit_properties(self, container: Container) -> list[str]:
        # The lock would let only one container use an image.
        properties = ["Delegate=yes", "KillMode=mixed", "Environment=SYSTEMD_NSPAWN_LOCK=0"]
        if container.service.is_layered:
            properties.append("Environment=SYSTEMD_NSPAWN_TMPFS_TMP=0")
        if container.service.privileged:
            properties.append("Environment=SYSTEMD_NSPAWN_API_VFS_WRITABLE=yes")
        if container.service.privileged or container.service.seccomp == UNCONFINED:
            properties.append("Environment=SYSTEMD_SECCOMP=0")
        return properties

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
        service = container.service
        root = self.root_of(container)
        options = [*_PLAIN, *_LEAVE_IMAGE_ALONE, f"--directory={root}"]
        options += [f"--machine={container.full_name}", *self._privileges(service)]
        options += _process_options(container)
        if service.is_layered and (folders := _in_run(root, container)):
            # nspawn covers /run, where an image may have made folders for its user.
            copies = root.with_name("run")
            copies.mkdir()
            self.commands.run("cp", "-a", *folders, copies)
            options += [f"--bind={copies / one.name}:/run/{one.name}" for one in folders]
        return ["systemd-nspawn", *options, *_grants(container), "--", *service.command]

    def _privileges(self, service: Service) -> Iterator[str]:
        if self.hardened:
            service = service._replace(dropped_capabilities=(capabilities.ALL,))
        if self.hardened or service.no_new_privileges:
            yield "--no-new-privileges=yes"
        if (kept := capabilities.kept(service)) is not None:
            yield from (f"--capability=CAP_{name}" for name in kept)
            others = sorted(capabilities.EVERY.difference(kept))
            yield from (
                (f"--drop-capability=CAP_{name}" for name in others)
                if kept
                else ["--drop-capability=all"]
            )

    def _make_network(self, container: Container, address: str) -> None:
        """nspawn's own veth has no address until a systemd inside asks for one."""
        space, link = container.full_name, _bridge.link(container)
        peer = f"name host0 address {_bridge.hardware_address(address)} netns {space}"
        self._ip(
            f"netns add {space}\nlink add {link} type veth peer {peer}\n"
            f"link set {link} master {_bridge.NAME} up"
        )
        self._ip(
            f"address add {container.interface_address} dev host0\nlink set lo up\n"
            f"link set host0 up\nroute add default via {container.gateway}",
            *("-netns", space),
        )
        asked = container.sysctls.items()
        if sysctls := [f"{key}={value}" for key, value in asked if key.startswith("net.")]:
            self.commands.run("ip", "netns", "exec", space, "sysctl", "-qw", *sysctls)

    def _ip(self, lines: str, *options: str) -> None:
        self.commands.run("ip", *options, *_batch(lines))


def _process_options(container: Container) -> Iterator[str]:
    service = container.service
    if service.read_only:
        yield "--read-only"
    if lacks_locale(service):
        yield "--setenv=LANG="
    if service.hostname:
        yield f"--hostname={service.hostname}"
    if service.is_layered:
        yield "--kill-signal=SIGRTMIN+4"  # Its init then sends SIGTERM. Otherwise all are killed.
    for name, *limits in service.ulimits:
        yield f"--rlimit=RLIMIT_{name.upper()}={rlimit(limits, 'infinity')}"
    if container.account or service.groups:
        yield f"--oci-bundle={_bundle(container)}"


def _bundle(container: Container) -> Path:
    """The command line takes a user only if the image has getent."""
    user, group = container.account or (0, 0)
    account = {"uid": user, "gid": group, "additionalGids": container.service.groups}
    config = {"ociVersion": "1.0.0", "process": {"user": account}}
    folder = paths.RUNTIME / f"{container.name}.bundle"
    folder.mkdir(exist_ok=True)
    (folder / "config.json").write_text(json.dumps(config))
    return folder


def _batch(lines: str) -> tuple[Word, ...]:
    file = paths.RUNTIME / "ip-batch"
    file.write_text(f"{lines}\n")
    return "-batch", file


def _in_run(root: Path, container: Container) -> list[Path]:
    covered = {*dict(container.service.tmpfs), *(str(one.inside) for one in container.folders)}
    found = (
        [] if (root / "run").is_symlink() or "/run" in covered else sorted((root / "run").glob("*"))
    )
    folders = (one for one in found if one.is_dir() and not one.is_symlink())
    return [one for one in folders if f"/run/{one.name}" not in {*covered, "/run/host"}]


def _grants(container: Container) -> Iterator[str]:
    service = container.service
    if container.address:
        yield f"--network-namespace-path={_SPACES / container.full_name}"
    for on_host, inside, read_only in _device_access.folders(container):
        yield f"{'--bind-ro' if read_only else '--bind'}={on_host}:{inside}"
    if service.shm_bytes and (shared_memory := _device_access.own_shared_memory(container)):
        yield f"--tmpfs=/dev/shm:{shared_memory}"
    # Its /run is a tmpfs already, which holds what nspawn itself needs.
    yield from (f"--tmpfs={place}:{how}" for place, how in service.tmpfs if place != "/run")
    yield from (f"--bind={node}:{device}" for node, device in container.nodes)
    if service.bus_names:
        yield f"--bind={paths.SYSTEM_BUS}"
    yield from (f"--setenv={variable}" for variable in filter(passes_systemd, service.environment))
    if service.working_folder:
        yield f"--chdir={service.working_folder}"


ENGINE = Nspawn
