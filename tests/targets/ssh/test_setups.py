"""What ctbench's engines take over from the owner's, and what they never see."""

import json
import tomllib

import pytest

from ctbench.agent.remote import remote_paths, setups

SNAPSHOTTER = "containerd-snapshotter"
INFO = {
    "Driver": "overlay2",
    "DriverStatus": [["Backing Filesystem", "extfs"]],
    "LoggingDriver": "json-file",
    "LiveRestoreEnabled": False,
    "CgroupDriver": "systemd",
    "DefaultRuntime": "runc",
    "Runtimes": {"runc": {"path": "runc"}},
}
IN_CONTAINERD = {
    "Driver": "overlayfs",
    "DriverStatus": [["driver-type", "io.containerd.snapshotter.v1"]],
}


@pytest.fixture
def device(tmp_path):
    def holding(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(content if type(content) is str else json.dumps(content))
        return tmp_path

    return holding


def docker(root, options="", info=None):
    return json.loads(
        setups.of_daemon("docker", root, options, info)["files"]["docker/daemon.json"]
    )


def store_of(settings):
    return settings.get("storage-driver"), settings.get("features", {}).get(SNAPSHOTTER)


@pytest.mark.parametrize(
    ("info", "store"), [({}, ("overlay2", False)), (IN_CONTAINERD, ("overlayfs", True))]
)
def test_a_running_docker_is_believed_over_its_files(device, info, store):
    root = device({"etc/docker/daemon.json": {"storage-driver": "vfs"}})
    assert store_of(docker(root, info=INFO | info)) == store


@pytest.mark.parametrize(
    ("files", "options", "store"),
    [
        ({}, "", (None, None)),
        ({"var/lib/docker/overlay2/l/a": ""}, "", ("overlay2", False)),
        ({"var/lib/docker/volumes/a": ""}, "", (None, None)),
        ({"ssd/overlay2/a": ""}, "dockerd --data-root /ssd -H fd:// ;", ("overlay2", False)),
        ({"ssd/overlay2/a": ""}, 'OPTS="--data-root=/ssd"', ("overlay2", False)),
        ({"x.json": {"data-root": "/d"}, "d/vfs/a": ""}, " --config-file=/x.json", ("vfs", False)),
        ({}, "dockerd -s overlay2", ("overlay2", False)),
        ({}, "dockerd --storage-driver=native", ("native", True)),
        ({}, f"dockerd --feature {SNAPSHOTTER}=false", ("overlay2", False)),
        (
            {
                "etc/docker/daemon.json": {"features": {SNAPSHOTTER: True}},
                "var/lib/docker/overlay2/a": "",
            },
            "",
            ("overlayfs", True),
        ),
    ],
)
def test_a_stopped_docker_gets_the_store_that_it_would_start_with(device, files, options, store):
    assert store_of(docker(device(files), options)) == store


@pytest.mark.parametrize("driver", ["zfs", "btrfs", "devicemapper", "devmapper", "stargz"])
def test_a_driver_that_is_more_than_folders_is_refused(device, driver):
    root = device({"etc/containers/storage.conf": f'[storage]\ndriver = "{driver}"'})
    with pytest.raises(setups.Unsupported, match=driver):
        docker(root, info=INFO | {"Driver": driver})
    with pytest.raises(setups.Unsupported, match=driver):
        setups.of_podman(root)


def test_a_file_that_cannot_be_read_is_named(device):
    with pytest.raises(setups.Unsupported, match=r"daemon\.json cannot be read"):
        docker(device({"etc/docker/daemon.json": "{,}"}))


def test_what_bears_on_cost_is_taken_over_and_no_place_of_the_owners(device):
    daemon = {
        "data-root": "/owners/docker",
        "hosts": ["unix:///owners/socket"],
        "log-driver": "syslog",
        "log-opts": {"syslog-address": "udp://owners:514"},
        "seccomp-profile": "/owners/filter.json",
        "userland-proxy": False,
    }
    root = device(
        {
            "etc/docker/daemon.json": daemon,
            "owners/filter.json": "{}",
            "etc/containerd/config.toml": 'version = 2\nimports = ["/owners/*"]\n'
            'disabled_plugins = ["io.containerd.grpc.v1.cri"]\n'
            '[plugins."io.containerd.snapshotter.v1.overlayfs"]\nroot_path = "/owners/snap"\n'
            '[plugins."io.containerd.service.v1.diff-service"]\nsync_fs = true\n'
            '[proxy_plugins.lazy]\naddress = "/owners/lazy.sock"\n',
        }
    )
    files = setups.of_daemon("docker", root, "", None)["files"]
    assert json.loads(files["docker/daemon.json"]) == {
        "seccomp-profile": "/etc/docker/seccomp.json",
        "userland-proxy": False,
    }
    assert files["docker/seccomp.json"] == "{}"
    assert tomllib.loads(files["containerd/config.toml"]) == {
        "version": 2,
        "disabled_plugins": ["io.containerd.grpc.v1.cri"],
        "plugins": {"io.containerd.service.v1.diff-service": {"sync_fs": True}},
    }


def test_podman_keeps_the_driver_and_the_network_that_its_store_was_made_with(device):
    root = device(
        {
            "etc/containers/storage.conf": '[storage]\ndriver = "overlay"\ngraphroot = "/owners"\n'
            '[storage.options]\nadditionalimagestores = ["/owners/more"]\n',
            "owners/vfs-images/images.json": "[]",
            "owners/defaultNetworkBackend": "cni",
            "usr/share/containers/containers.conf": '[engine]\nruntime = "crun"\n',
            "etc/containers/containers.conf.d/a.conf": '[engine]\nruntime = "runc"\n'
            'static_dir = "/owners/db"\nhelper_binaries_dir = ["/opt/ü", {append = true}]\n',
        }
    )
    files = setups.of_podman(root)["files"]
    assert "/owners" not in str(files)
    storage = tomllib.loads(files["containers/storage.conf"])["storage"]
    assert (storage["driver"], storage["graphroot"]) == ("vfs", str(remote_paths.STORES / "podman"))
    assert tomllib.loads(files["containers/containers.conf"]) == {
        "engine": {"runtime": "runc", "helper_binaries_dir": ["/opt/ü", {"append": True}]},
        "network": {"network_backend": "cni"},
    }
