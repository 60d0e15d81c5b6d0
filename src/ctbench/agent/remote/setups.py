"""How the owner's engines are set up, as far as that bears on what a container costs.

The survey reads this, and ctbench's own engines get it in files of their own. Settings that name
the owner's folders, ports or peers are left out.
"""

import json
import re
import tomllib
from pathlib import Path
from typing import Any

from ctbench.agent.remote import existing_services, remote_paths, systemd
from ctbench.agent.remote.systemd import COMMANDS
from ctbench.formats.remote import Setup
from ctbench.formats.variants import documents

Settings = dict[str, Any]

_OF_DAEMON = """default-runtime default-ulimits exec-opts firewall-backend init ip6tables iptables
    live-restore no-new-privileges runtimes seccomp-profile userland-proxy"""
_OF_CONTAINERD = "version disabled_plugins plugins/io.containerd.service.v1.diff-service"
_OF_PODMAN = """containers/cgroupns containers/cgroups containers/init containers/init_path
    containers/log_driver containers/log_size_max containers/pids_limit containers/seccomp_profile
    engine/cgroup_manager engine/conmon_path engine/events_logger engine/helper_binaries_dir
    engine/runtime engine/runtimes network/cni_plugin_dirs network/firewall_driver
    network/network_backend"""
_OF_STORAGE = "storage/options/overlay/mount_program storage/options/overlay/mountopt"
_PODMANS_FOLDERS = ("usr/share/containers", "etc/containers", "root/.config/containers")
# The others would send ctbench's lines to the owner's servers.
_LOCAL_LOG_DRIVERS = ("journald", "json-file", "local", "none")
_SNAPSHOTTER = "containerd-snapshotter"
_GRAPH_DRIVERS = ("overlay2", "fuse-overlayfs", "btrfs", "zfs", "devicemapper", "aufs", "vfs")
# These keep all in plain folders. The others need a pool, subvolumes or a daemon of the owner's.
_IN_FOLDERS = ("overlay", "overlay2", "overlayfs", "fuse-overlayfs", "native", "vfs")


class Unsupported(Exception):
    """Its text is the cause."""


def read(engine: str) -> Setup | None:
    """None for an engine that takes no settings over. It starts nothing."""
    if engine == "podman":
        return of_podman(Path("/"))
    if engine not in existing_services.DAEMONS:
        return None
    properties = ("ActiveState", "ExecStart", "Environment", "EnvironmentFiles")
    (unit,) = systemd.show([existing_services.DAEMONS[engine]], *properties)
    options = [unit["ExecStart"], unit["Environment"]]
    for file in filter(Path.is_file, map(Path, re.findall(r"/\S+", unit["EnvironmentFiles"]))):
        options.append(re.sub(r"(?m)^\s*#.*", "", file.read_text(errors="replace")))
    info = None
    if unit["ActiveState"] == "active":
        info = json.loads(
            COMMANDS.run(existing_services.CLIENTS[engine], "info", "--format={{json .}}")
        )
    return of_daemon(engine, Path("/"), " ".join(options), info)


def of_daemon(engine: str, root: Path, options: str, info: Settings | None) -> Setup:
    """`options` are those in its unit, and `info` is what it says if it is running."""
    folder = existing_services.CLIENTS[engine]
    file = _option(options, "--config-file") or f"/etc/{folder}/daemon.json"
    owners = _parsed(_below(root, file))
    for key in ("data-root", "log-driver", "storage-driver"):
        if value := _option(options, f"--{key}"):
            owners[key] = value
    if driver := _option(options, "-s") or _option(options, "DOCKER_DRIVER"):
        owners["storage-driver"] = driver
    if feature := re.search(rf"--feature[= ]{_SNAPSHOTTER}(=false)?", options):
        owners["features"] = {_SNAPSHOTTER: not feature[1]}
    if info:
        owners |= _as_running(info, owners)
    settings = _picked(owners, _OF_DAEMON)
    if owners.get("log-driver", "json-file") in _LOCAL_LOG_DRIVERS:
        settings |= _picked(owners, "log-driver log-opts")

    data_root = _below(root, owners.get("data-root", f"/var/lib/{folder}"))
    driver, in_containerd = _store(owners, data_root)
    store = "the default store"
    if driver:
        _require_in_folders(engine, driver)
        store = f"containerd's store with {driver}" if in_containerd else driver
        settings |= {"storage-driver": driver, "features": {_SNAPSHOTTER: in_containerd}}

    files = {}
    if (profile := settings.get("seccomp-profile", "")).startswith("/"):
        files[f"{folder}/seccomp.json"] = _below(root, profile).read_text()
        settings["seccomp-profile"] = f"/etc/{folder}/seccomp.json"
    files[f"{folder}/daemon.json"] = json.dumps(settings)
    if engine == "docker":
        containerd = _picked(_parsed(root / "etc/containerd/config.toml"), _OF_CONTAINERD)
        files["containerd/config.toml"] = documents.toml(containerd)
    return Setup(store=store, files=files, live_restore=bool(settings.get("live-restore")))


def _as_running(info: Settings, owners: Settings) -> Settings:
    settings = {
        "storage-driver": info["Driver"],
        "features": {_SNAPSHOTTER: "io.containerd.snapshotter" in str(info["DriverStatus"])},
        "log-driver": info["LoggingDriver"],
        "live-restore": info["LiveRestoreEnabled"],
        "exec-opts": [f"native.cgroupdriver={info['CgroupDriver']}"],
        "default-runtime": (runtime := info["DefaultRuntime"]),
    }
    path = info["Runtimes"].get(runtime, {}).get("path")
    if path and "runc" not in runtime and runtime not in owners.get("runtimes", {}):
        settings["runtimes"] = {runtime: {"path": path}}  # A flag added it.
    return settings


def _store(owners: Settings, data_root: Path) -> tuple[str, bool]:
    """The driver, and whether it is containerd's. With none, ours chooses as theirs would."""
    driver = owners.get("storage-driver", "")
    chosen = owners.get("features", {}).get(_SNAPSHOTTER)
    if chosen or (chosen is None and driver and driver not in _GRAPH_DRIVERS):
        return driver or "overlayfs", True
    # From version 29 a new store is containerd's, but one that an older version made is kept.
    used = (name for name in _GRAPH_DRIVERS if any((data_root / name).glob("*")))
    return driver or next(used, "" if chosen is None else "overlay2"), False


def of_podman(root: Path) -> Setup:
    """From its files alone: asking Podman would set a store up where there is none."""
    folders = [root / name for name in _PODMANS_FOLDERS]
    settings: Settings = {}
    for folder in folders:
        for file in (folder / "containers.conf", *sorted(folder.glob("containers.conf.d/*.conf"))):
            for table, values in _picked(_parsed(file), _OF_PODMAN).items():
                settings.setdefault(table, {}).update(values)
    owners = _parsed(folders[1] / "storage.conf") or _parsed(folders[0] / "storage.conf")
    stated = owners.get("storage", {})
    graph_root = _below(root, stated.get("graphroot") or "/var/lib/containers/storage")

    # A store keeps the driver and the network backend that it was made with.
    used = [one.name.removesuffix("-images") for one in graph_root.glob("*-images")]
    driver = used[0] if len(used) == 1 else stated.get("driver") or "overlay"
    _require_in_folders("podman", driver)
    network = settings.setdefault("network", {})
    if not network.get("network_backend") and (graph_root / "defaultNetworkBackend").exists():
        network["network_backend"] = (graph_root / "defaultNetworkBackend").read_text().strip()

    storage = _picked(owners, _OF_STORAGE).get("storage", {}) | {
        "driver": driver,
        "graphroot": str(remote_paths.STORES / "podman"),
        "runroot": str(remote_paths.PODMANS_RUN_ROOT),
    }
    files = {
        "containers/storage.conf": documents.toml({"storage": storage}),
        "containers/policy.json": json.dumps({"default": [{"type": "insecureAcceptAnything"}]}),
    }
    profile = settings.get("containers", {}).pop("seccomp_profile", "")
    if (file := _below(root, profile or "/etc/containers/seccomp.json")).is_file():
        files["containers/seccomp.json"] = file.read_text()
    files["containers/containers.conf"] = documents.toml(settings)
    return Setup(store=driver, files=files, live_restore=False)


def _require_in_folders(engine: str, driver: str) -> None:
    if driver not in _IN_FOLDERS:
        raise Unsupported(
            f"{engine} stores its images with {driver}, of which ctbench cannot safely make a "
            "second store."
        )


def _option(options: str, name: str) -> str:
    found = re.search(rf"""(?:^|[\s"'=]){name}[= ]["']?([^\s"';]+)""", options)
    return found[1] if found else ""


def _below(root: Path, path: str) -> Path:
    return root / path.lstrip("/")


def _parsed(file: Path) -> Settings:
    try:
        text = file.read_text(encoding="utf-8-sig").strip() if file.exists() else ""
        is_toml = file.suffix in (".conf", ".toml") or not text
        return dict(tomllib.loads(text) if is_toml else json.loads(text))
    except (TypeError, ValueError) as error:
        raise Unsupported(f"{file} cannot be read: {error}.") from None


def _picked(settings: Settings, keys: str) -> Settings:
    """A slash in a key leads into a table."""
    picked: Settings = {}
    for *tables, name in (key.split("/") for key in keys.split()):
        source = settings
        for table in tables:
            source = source.get(table, {})
        if name in source:
            target = picked
            for table in tables:
                target = target.setdefault(table, {})
            target[name] = source[name]
    return picked
