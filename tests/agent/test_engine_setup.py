"""Engines as meta-virtualization sets them up, played by a stand-in for their commands."""

import re
import subprocess
from contextlib import nullcontext
from pathlib import Path

import pytest

from ctbench.agent import engines, paths
from ctbench.agent.commands import Commands
from ctbench.agent.engines import _shifted, incus, lxc
from ctbench.agent.failures import StepFailed
from ctbench.agent.lifecycle import required_settings
from ctbench.agent.services.containers import Container
from ctbench.formats.apps.services import Service

ROOT = Path(__file__).parents[2]
PODMAN = {"storage driver": "overlay", "network backend": "cni", "OCI runtime": "crun"}


class Scripted(Commands):
    """Answers by how a command begins."""

    def __init__(self, answers):
        super().__init__(0)
        self.answers, self.lines = answers, []

    def run(self, *command, **_):
        self.lines.append(line := " ".join(map(str, command)))
        answer = next((said for start, said in self.answers.items() if line.startswith(start)), "")
        if isinstance(answer, StepFailed):
            raise answer
        return answer


@pytest.fixture
def stated(tmp_path):
    file = tmp_path / "required-settings"
    file.write_text("storage driver=overlay|btrfs\n network backend=cni\n OCI runtime=crun\n\n")
    return file


def test_the_stated_settings_pass_and_another_system_states_none(stated):
    required_settings.check(PODMAN | {"storage driver": "btrfs", "version": "5"}, stated)
    required_settings.check({"storage driver": "vfs"}, stated.with_name("absent"))


def test_each_other_setting_is_named(stated):
    with pytest.raises(StepFailed) as failed:
        required_settings.check({"storage driver": "vfs", "OCI runtime": "crun"}, stated)
    assert failed.value.kind == "self-test"
    assert "storage driver is vfs, not overlay or btrfs" in failed.value.detail
    assert "network backend is not reported, not cni" in failed.value.detail


def test_podmans_package_puts_overlay_in_place_of_vfs(tmp_path):
    recipe = (ROOT / "recipes-containers/engines/ctbench-engine-podman.bb").read_text()
    script = re.search(r"pkg_postinst.*?\n(.*)^}", recipe, re.DOTALL | re.MULTILINE)[1]
    (file := tmp_path / "containers/storage.conf").parent.mkdir()
    file.write_text('[storage]\ndriver = "vfs"\n')
    subprocess.run(["sh", "-ec", f"D={tmp_path} sysconfdir=\n{script}"], check=True)
    assert file.read_text() == '[storage]\ndriver = "overlay"\n'


@pytest.mark.parametrize(("backend", "made"), [("cni", True), ("netavark", False)])
def test_a_bridge_that_would_outlive_its_containers_is_made_before_them(backend, made):
    commands = Scripted({"podman network inspect": "cni-podman77"})
    podman = engines.load("podman")(commands)
    podman.describe = lambda: {"network backend": backend}
    podman.prepare_bridge()
    assert ("ip link add name cni-podman77 type bridge" in commands.lines) == made


def test_a_container_that_cannot_be_removed_fails_the_step():
    answers = {"docker rm": StepFailed("command", "it is busy"), "docker ps": "ctbench-other"}
    docker = engines.load("docker")(Scripted(answers))
    docker.stop([Container(Service("gone", []))])
    with pytest.raises(StepFailed, match="it is busy"):
        docker.stop([Container(Service("gone", [])), Container(Service("other", []))])


@pytest.mark.parametrize("name", ["lxc", "lxc-unprivileged"])
@pytest.mark.parametrize(
    ("said", "named"),
    [("Failed to load config for lxc-trial", False), ("State: STOPPED", True)],
)
def test_apparmor_is_named_only_to_an_lxc_that_knows_it(name, said, named, tmp_path, monkeypatch):
    monkeypatch.setattr(lxc, "_APPARMOR", tmp_path)
    monkeypatch.setattr(paths, "RUNTIME", tmp_path)
    monkeypatch.setattr(_shifted, "prepare_host", lambda _: False)
    engine = engines.load(name)(Scripted({"lxc-info": said}))
    engine.prepare()
    assert ("apparmor.profile" in dict(engine.config(Container(Service("app", []))))) == named


def test_incus_comes_back_whole_after_its_store_is_emptied(tmp_path, monkeypatch):
    monkeypatch.setattr(incus.Incus, "stores", (tmp_path / "incus",))
    monkeypatch.setattr(incus, "_LXCFS_FILES", tmp_path)
    monkeypatch.setattr(_shifted, "prepare_host", lambda _: False)
    commands = Scripted({"systemctl show": "loaded", "systemctl is-active incus": "active"})
    engine = incus.Incus(commands)
    engine.reset()
    assert "systemctl stop incus.socket incus.service" in commands.lines
    engine.prepare()
    assert (tmp_path / "incus").is_dir()
    started = [line.split()[-1] for line in commands.lines if line.startswith("systemctl start")]
    assert started == ["lxcfs.service", "incus.service"]
    with pytest.raises(StepFailed, match="dead-daemon"):
        engine.check()  # lxcfs is not active.


@pytest.mark.parametrize(("logged", "is_good"), [("", True), ("Child ended on error (3)", False)])
def test_incus_takes_a_one_shots_first_stop_for_its_end(logged, is_good, tmp_path, monkeypatch):
    """Incus 6.0 gives these states in this order."""
    states = iter(["RUNNING", "STOPPED", "RUNNING", "STOPPED"])
    monkeypatch.setattr(paths, "RUNTIME", tmp_path)
    monkeypatch.setattr(incus, "_lxc_log", lambda _: f"Started init\n{logged}")
    engine = incus.Incus(Commands(10))
    engine._run = lambda verb, *_, **__: next(states) if verb == "list" else ""
    with nullcontext() if is_good else pytest.raises(StepFailed, match="status 0"):
        engine.start(Container(Service("seed", ["true"], one_shot=True), "172.31.99.10"))
