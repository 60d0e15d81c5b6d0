"""The agent against Debian's real engines: one demo, run from the wheel, and what it left."""

import json

import pytest
from support import guest, wheel
from support.commands import records_in

from ctbench.formats.results import holds
from ctbench.targets.demo.packages import DEFAULT_ENGINES

pytestmark = guest.needed


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("demo")


@pytest.fixture(scope="module")
def installed(folder):
    return wheel.install(folder)


@pytest.fixture(scope="module")
def demo(installed, folder):
    (folder / "plan.toml").write_text(guest.SHORT_PLAN)
    return installed(
        "demo", "-o", "results", "--plan", "plan.toml", "--fresh", "--clock", "counted"
    )


def test_the_demo_prints_a_comparison_and_says_what_it_is(demo):
    assert demo.returncode == 0, demo.stderr
    assert "Debian's engines" in demo.stdout
    assert "not a Pi" in demo.stdout
    assert all(engine in demo.stdout for engine in DEFAULT_ENGINES)


@pytest.mark.parametrize("engine", DEFAULT_ENGINES)
def test_each_engine_did_the_work(demo, folder, engine):
    records = records_in(folder / "results" / engine)
    assert [record["failure"] for record in records if "failure" in record] == []
    assert [record["status"] for record in records if record["type"] == "end"] == ["done", "done"]
    values = {name: v for record in records for name, v in record.get("values", {}).items()}
    assert values["workload.messages"]["value"] > 0
    assert values["workload.cpu_per_message"]["unit"] == "M instructions"
    doses = [dose for record in records for dose in record.get("doses", [])]
    assert {dose["kind"] for dose in doses} == {
        "memory",
        "storage",
        "cpu",
        "writes",
        "rate",
        "time",
    }
    assert [dose for dose in doses if not holds(dose)] == []


def test_dockers_daemon_shows_in_idle_memory(demo, installed):
    compared = json.loads(installed("compare", "results", "--format", "json").stdout)
    cost = {
        row["engine"]: row["difference"]
        for row in compared["comparisons"]
        if row["metric"] == "idle.memory_corrected"
    }
    assert cost["docker"] > max(cost["lxc"], cost["flatpak"], 0) + 10


def test_each_engine_has_a_size_of_its_own(demo, folder):
    def size(engine):
        values = (record.get("values", {}) for record in records_in(folder / "results" / engine))
        return next(own["storage.system"]["value"] for own in values if "storage.system" in own)

    assert size("baseline") + 5 < size("lxc") < size("docker") - 100


def test_nothing_else_runs_in_the_guest(tmp_path):
    script = """echo "running: $(ps --ppid 1 -o comm= | sort | xargs)"
    echo "links: $(ls /sys/class/net)"
    systemctl list-timers"""
    console = guest.output_of(script, "docker", tmp_path)
    assert "running: dbus-daemon script systemd-journal systemd-udevd\n" in console
    assert "links: lo\n" in console
    assert "\n0 timers listed" in console
