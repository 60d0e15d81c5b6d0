import gzip
import subprocess
import sys
import time
from pathlib import Path

import pytest

from ctbench.agent import deadlines, engines, failures, install
from ctbench.agent.commands import Commands
from ctbench.agent.failures import StepFailed
from ctbench.agent.lifecycle import boot, selftest
from ctbench.formats.errors import InputError

DOCKER = engines.load("docker")(Commands(5))


@pytest.mark.parametrize(
    ("command", "kind"),
    [
        (["sleep", "5"], "hung"),
        (["no-such-engine"], "missing-program"),
        (["ls", "/no/such/store"], "command"),
        (["dd", "if=/dev/zero", "of=/dev/full", "count=1"], "card-full"),
    ],
)
def test_a_command_that_fails_says_how(command, kind, monkeypatch):
    monkeypatch.setenv("LC_ALL", "C")
    with pytest.raises(StepFailed) as failed:
        Commands(0.5 if kind == "hung" else 60).run(*command)
    assert failures.describe(failed.value)["kind"] == kind


def test_a_step_is_interrupted_at_its_deadline():
    with pytest.raises(StepFailed, match="deadline: napping"), deadlines.within(0.05, "napping"):
        time.sleep(30)


def test_the_self_test_names_a_missing_kernel_option(tmp_path):
    lines = [f"CONFIG_{name}=m" for name in DOCKER.spec.all_kernel_options() if name != "VETH"]
    config = tmp_path / "config.gz"
    config.write_bytes(gzip.compress("\n".join([*lines, "# CONFIG_VETH is not set"]).encode()))
    with pytest.raises(StepFailed, match=r"with CONFIG_VETH$"):
        selftest.check_kernel(DOCKER, "", config)
    with pytest.raises(StepFailed, match=r"with CONFIG_VETH, CONFIG_BLK_DEV_THROTTLING$"):
        selftest.check_kernel(DOCKER, "crun", config)


def test_the_self_test_knows_the_pis_memory_cgroup(tmp_path):
    (tmp_path / "cgroup.controllers").write_text("cpuset cpu io pids\n")
    with pytest.raises(StepFailed, match=r"cgroup_enable=memory$"):
        selftest.check_cgroups(DOCKER, tmp_path)


def test_a_faulty_plan_leaves_a_note_until_it_is_mended(tmp_path):
    (tmp_path / "ctbench.toml").write_text('preset = "smoke"\nbots = 3')
    with pytest.raises(InputError):
        boot.read_plan(tmp_path)
    note = (tmp_path / "PLAN-ERROR.txt").read_text()
    assert "line 2" in note
    assert "Did you mean boots" in note

    (tmp_path / "ctbench.toml").write_text("boots = 3")
    assert boot.read_plan(tmp_path).boots == 3
    assert not (tmp_path / "PLAN-ERROR.txt").exists()


def test_installing_names_this_python_and_keeps_a_plan(tmp_path):
    plan = tmp_path / "data/ctbench.toml"
    plan.parent.mkdir()
    plan.write_text("boots = 2")
    install.install(tmp_path, "lxc", Path("/data"))
    unit = (tmp_path / "etc/systemd/system/ctbench-agent.service").read_text()
    assert f'"{sys.executable}" -m ctbench.agent --engine lxc --card "/data" --unattended' in unit
    assert (tmp_path / "etc/dbus-1/system.d/com.rpi.program.conf").exists()
    assert plan.read_text() == "boots = 2"


def test_every_module_of_the_agent_loads_with_the_standard_library_alone():
    source = Path(engines.__file__).parents[3]
    script = (
        "import importlib, pkgutil, re, ctbench.agent as agent\n"
        "for module in pkgutil.walk_packages(agent.__path__, 'ctbench.agent.'):\n"
        "    if not re.search('__main__|peer[.]', module.name):\n"
        "        print(importlib.import_module(module.name).__name__)"
    )
    loaded = subprocess.check_output([sys.executable, "-S", "-c", script], cwd=source, text=True)
    assert "ctbench.agent.engines.flatpak" in loaded.split()
