"""systemd-nspawn's command line, its unit, and the network that it is given."""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ctbench.formats.apps import capabilities
from ctbench.formats.apps.services import UNCONFINED, Service
from ctbench.formats.engines._systemd import passes_systemd
from ctbench.formats.engines.native import bridge
from ctbench.formats.engines.native.placement import SYSTEM_BUS, Placement
from ctbench.formats.engines.native.systemd import lacks_locale, rlimit

SPACES = Path("/run/netns")
_PLAIN = ("--quiet", "--keep-unit", "--register=no", "--as-pid2", "--console=pipe")
_LEAVE_IMAGE_ALONE = ("--resolv-conf=off", "--timezone=off", "--link-journal=no")


def options(
    container: Placement, root: Path, hardened: bool, bundle: Path, in_run: Sequence[str]
) -> list[str]:
    """`bundle` is the folder of `bundle_config`. `in_run` have been copied to `run_copies`."""
    return [
        *(*_PLAIN, *_LEAVE_IMAGE_ALONE, f"--directory={root}", f"--machine={container.full_name}"),
        *_privileges(container.service, hardened),
        *_process_options(container, bundle),
        *(f"--bind={run_copies(root) / name}:/run/{name}" for name in in_run),
        *_grants(container),
    ]


def run_copies(root: Path) -> Path:
    return root.with_name("run")


def folders_in_run(root: Path) -> list[str]:
    found = [] if (root / "run").is_symlink() else sorted((root / "run").glob("*"))
    return [one.name for one in found if one.is_dir() and not one.is_symlink()]


def kept_in_run(container: Placement, names: Iterable[str]) -> list[str]:
    """Of the folders in its image's /run, which nspawn covers, those that it must get back."""
    covered = {*dict(container.service.tmpfs), *(str(one.inside) for one in container.folders)}
    if "/run" in covered or not container.service.is_layered:
        return []
    return [name for name in names if f"/run/{name}" not in {*covered, "/run/host"}]


def bundle_config(container: Placement) -> str:
    """If it needs one: the command line takes a user only if the image has getent."""
    if not (container.account or container.service.groups):
        return ""
    user, group = container.account or (0, 0)
    account = {"uid": user, "gid": group, "additionalGids": container.service.groups}
    config = {"ociVersion": "1.0.0", "process": {"user": account}}
    return json.dumps(config, indent=2) + "\n"


def network(container: Placement) -> tuple[list[str], list[str]]:
    """Commands of `ip`, on the host and then inside.

    nspawn's own veth has no address until a systemd inside asks for one.
    """
    space, link = container.full_name, bridge.link(container)
    peer = f"name host0 address {bridge.hardware_address(str(container.address))} netns {space}"
    outside = [
        f"netns add {space}",
        f"link add {link} type veth peer {peer}",
        f"link set {link} master {bridge.name(container.project)} up",
    ]
    inside = [
        f"address add {container.interface_address} dev host0",
        *("link set lo up", "link set host0 up", f"route add default via {container.gateway}"),
    ]
    return outside, inside


def network_sysctls(container: Placement) -> list[str]:
    """The command that sets them in its network, if it has any."""
    asked = [f"{key}={value}" for key, value in container.sysctls.items() if key.startswith("net.")]
    return ["ip", "netns", "exec", container.full_name, "sysctl", "-qw", *asked] if asked else []


def network_removal(container: Placement) -> list[str]:
    """The link first: a namespace takes its own with it only some time later."""
    return [f"link del {bridge.link(container)}", f"netns del {container.full_name}"]


def unit_properties(container: Placement) -> list[str]:
    # The lock would let only one container use an image.
    properties = ["Delegate=yes", "KillMode=mixed", "Environment=SYSTEMD_NSPAWN_LOCK=0"]
    if container.service.is_layered:
        properties.append("Environment=SYSTEMD_NSPAWN_TMPFS_TMP=0")
    if container.service.privileged:
        properties.append("Environment=SYSTEMD_NSPAWN_API_VFS_WRITABLE=yes")
    if container.service.privileged or container.service.seccomp == UNCONFINED:
        properties.append("Environment=SYSTEMD_SECCOMP=0")
    return properties


def _privileges(service: Service, hardened: bool) -> Iterator[str]:
    if hardened:
        service = service._replace(dropped_capabilities=(capabilities.ALL,))
    if hardened or service.no_new_privileges:
        yield "--no-new-privileges=yes"
    if (kept := capabilities.kept(service)) is not None:
        yield from (f"--capability=CAP_{name}" for name in kept)
        others = sorted(capabilities.EVERY.difference(kept))
        yield from (
            (f"--drop-capability=CAP_{name}" for name in others)
            if kept
            else ["--drop-capability=all"]
        )


def _process_options(container: Placement, bundle: Path) -> Iterator[str]:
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
    if bundle_config(container):
        yield f"--oci-bundle={bundle}"


def _grants(container: Placement) -> Iterator[str]:
    service = container.service
    if container.address:
        yield f"--network-namespace-path={SPACES / container.full_name}"
    for on_host, inside, read_only in container.bound_folders():
        yield f"{'--bind-ro' if read_only else '--bind'}={on_host}:{inside}"
    if service.shm_bytes and (shared_memory := container.shared_memory):
        yield f"--tmpfs=/dev/shm:{shared_memory}"
    # Its /run is a tmpfs already, which holds what nspawn itself needs.
    yield from (f"--tmpfs={place}:{how}" for place, how in service.tmpfs if place != "/run")
    yield from (f"--bind={node}:{device}" for node, device in container.nodes)
    if service.bus_names:
        yield f"--bind={SYSTEM_BUS}"
    # Given a name alone, nspawn passes its own value on.
    yield from (f"--setenv={one}" for one in service.environment if passes_systemd(f"{one}="))
    if service.working_folder:
        yield f"--chdir={service.working_folder}"
