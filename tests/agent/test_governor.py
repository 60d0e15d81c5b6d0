"""The CPU governor, against a stand-in for the kernel's cpufreq folder: no guest has one."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest

from ctbench.agent.failures import StepFailed
from ctbench.agent.instruments import governor
from ctbench.formats import planning

OWN = {
    "policy0/scaling_governor": "ondemand",
    "policy4/scaling_governor": "schedutil",
    "ondemand/up_threshold": "50",
    "policy4/schedutil/rate_limit_us": "2000",
}


@pytest.fixture
def stand_in_sysfs(tmp_path, monkeypatch):
    folder = tmp_path / "stand-in-cpufreq"
    for name, value in OWN.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"{value}\n")
    monkeypatch.setattr(governor, "CPUFREQ", folder)
    return folder


def state(folder):
    return {name: (folder / name).read_text().strip() for name in OWN}


def plan_of(folder, text=""):
    (folder / "plan.toml").write_text(f'preset = "smoke"\n{text}')
    return planning.load(str(folder / "plan.toml"))


@pytest.mark.parametrize(
    ("text", "recorded"),
    [
        ("", "performance"),
        ('board.governor = "unchanged"', "ondemand, schedutil"),
        ('board.governor = "powersave"', "powersave"),
        ("power.sensor = true", "ondemand, schedutil"),
        ("power.markers = true", "ondemand, schedutil"),
        ('power.markers = true\nboard.governor = "performance"', "performance"),
    ],
)
def test_the_plan_decides_and_the_former_governor_comes_back(text, recorded, stand_in_sysfs):
    with governor.restored():
        governor.apply(plan_of(stand_in_sysfs.parent, text))
        assert governor.current() == recorded
    assert state(stand_in_sysfs) == OWN


def test_it_comes_back_with_its_tunables_after_a_failure(stand_in_sysfs):
    with pytest.raises(KeyError), governor.restored():
        governor.apply(plan_of(stand_in_sysfs.parent))
        for name in ("ondemand/up_threshold", "policy4/schedutil/rate_limit_us"):
            (stand_in_sysfs / name).write_text("95")  # The kernel goes back to its defaults.
        raise KeyError
    assert state(stand_in_sysfs) == OWN


def test_it_comes_back_after_sigterm(stand_in_sysfs):
    script = f"""
import pathlib, time
from ctbench.agent.instruments import governor
from ctbench.formats import planning
governor.CPUFREQ = pathlib.Path({str(stand_in_sysfs)!r})
with governor.restored():
    governor.apply(planning.load("smoke"))
    print(governor.current(), flush=True)
    time.sleep(60)
"""
    source = Path(governor.__file__).parents[3]
    with subprocess.Popen(
        [sys.executable, "-c", script], stdout=subprocess.PIPE, cwd=source
    ) as agent:
        assert agent.stdout.readline() == b"performance\n"
        agent.terminate()
    assert agent.returncode == -signal.SIGTERM
    assert state(stand_in_sysfs) == OWN


def test_khugepaged_gets_its_pace_back_when_the_process_that_hurried_it_is_killed(
    stand_in_sysfs, monkeypatch
):
    folder = stand_in_sysfs.with_name("huge-pages")
    (pause := folder / governor.KHUGEPAGED_PAUSE).parent.mkdir(parents=True)
    pause.write_text("10000\n")
    pause.with_name("full_scans").write_text("5\n")
    (folder / "enabled").write_text("[always] madvise never\n")
    monkeypatch.setattr(governor, "HUGE_PAGES", folder)
    script = f"""
import os, pathlib
from ctbench.agent.windows import settling
settling.wait_for = lambda *_: os.kill(os.getpid(), 9)
settling.finish_huge_pages(pathlib.Path({str(folder)!r}))
"""
    with governor.restored():
        subprocess.run([sys.executable, "-c", script], cwd=Path(governor.__file__).parents[3])
        assert pause.read_text() == "10"
    assert pause.read_text() == "10000"


def test_only_a_governor_that_was_asked_for_must_exist(stand_in_sysfs, monkeypatch):
    usual = plan_of(stand_in_sysfs.parent)
    asking = plan_of(stand_in_sysfs.parent, 'board.governor = "performance"')

    def refuse(*_):
        raise OSError(22, "Invalid argument")

    monkeypatch.setattr(Path, "write_text", refuse)
    governor.apply(usual)
    with pytest.raises(StepFailed, match="no performance governor"):
        governor.apply(asking)


@pytest.mark.parametrize("text", ["", 'board.governor = "performance"'])
def test_a_system_with_no_cpufreq_is_no_failure(text, tmp_path, monkeypatch):
    monkeypatch.setattr(governor, "CPUFREQ", tmp_path / "absent")
    with governor.restored():
        governor.apply(plan_of(tmp_path, text))
        assert governor.current() == "none"


def test_a_plan_that_says_unchanged_keeps_its_digest(tmp_path):
    usual = plan_of(tmp_path).digest()
    assert plan_of(tmp_path, 'board.governor = "unchanged"').digest() == usual
    assert plan_of(tmp_path, 'board.governor = "powersave"').digest() != usual
