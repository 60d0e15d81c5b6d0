"""Against this computer's own /proc. The Pi's files are stand-ins made in a folder."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctbench.agent import engines
from ctbench.agent.bench import Bench
from ctbench.agent.commands import Commands
from ctbench.agent.instruments import processes
from ctbench.agent.instruments.gauges import Gauges
from ctbench.agent.instruments.store_size import allocated_mib
from ctbench.agent.windows import spans, window
from ctbench.agent.windows.sampler import Sampler, used_kib

FIELDS = ("MemTotal", "MemFree", "MemAvailable", "Buffers", "Cached", "SwapCached", "SReclaimable")


def engine(name):
    return engines.load(name)(Commands(5))


def stand_in_pi(root, celsius=48.2, undervoltage=False):
    for name, content in {
        "sys/class/thermal/thermal_zone0/temp": round(celsius * 1000),
        "sys/devices/system/cpu/cpufreq/policy0/scaling_cur_freq": 1_500_000,
        "sys/devices/system/cpu/cpufreq/policy0/scaling_governor": "ondemand",
        "sys/class/hwmon/hwmon1/name": "rpi_volt",
        "sys/class/hwmon/hwmon1/in0_lcrit_alarm": int(undervoltage),
    }.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"{content}\n")
    return Gauges(root)


@given(st.fixed_dictionaries({name: st.integers(0, 10**9) for name in FIELDS}))
def test_used_is_the_studys_formula(kib):
    meminfo = "".join(f"{name}: {kib[name]:>12} kB\n" for name in FIELDS)
    cache = kib["Cached"] + kib["SReclaimable"]
    assert used_kib(meminfo.encode()) == kib["MemTotal"] - kib["MemFree"] - kib["Buffers"] - cache


def test_free_pages_are_summed_over_every_zone_and_core(tmp_path):
    for name in ("stat", "meminfo"):
        (tmp_path / name).write_bytes(Path("/proc", name).read_bytes())
    core = "    cpu: 0\n              count:    25\n              high:     9999\n"
    (tmp_path / "zoneinfo").write_text(f"Node 0, zone DMA\n  pagesets\n{core * 4}" * 3)
    assert Sampler(tmp_path).read().percpu_free_kib == 300 * os.sysconf("SC_PAGE_SIZE") // 1024


def test_a_window_sees_a_busy_core_and_keeps_a_throttled_reading(tmp_path):
    board, sampler = stand_in_pi(tmp_path, undervoltage=True), Sampler()
    bench = Bench(None, engine("baseline"), None, board, sampler, None)
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as spinner:
        try:
            reading = window.observe(bench, "idle", 1).reading
        finally:
            spinner.kill()
    values = {name: one.get("value") for name, one in reading["values"].items()}
    assert 50 / sampler.cores < values["idle.cpu"] <= 100
    assert 0 < values["idle.memory_corrected"] <= values["idle.memory_used"]
    assert values["idle.memory.agent"] > 1
    assert reading["throttled"] == ["undervoltage"]
    assert (reading["series"]["celsius"], reading["series"]["mhz"]) == ([48.2], [1500])


def test_a_board_without_gauges_reports_none_rather_than_zero(tmp_path):
    board = Gauges(tmp_path)
    assert (board.celsius(), board.mhz(), board.throttling()) == (None, None, set())


@pytest.mark.parametrize(
    ("name", "process", "program", "cgroup", "owner"),
    [
        ("docker", "dockerd", "/usr/bin/dockerd", "docker.service", "daemon"),
        ("docker", "containerd", "containerd", "containerd.service", "daemon"),
        ("docker", "containerd-shim", "shim", "containerd.service", "helpers"),
        ("docker", "python3", "/usr/bin/python3", "ctbench.slice/docker-1.scope", "workloads"),
        ("balena", "balena-engine-c", "containerd", "balena-engine.service", "daemon"),
        ("balena", "balena-containe", "shim", "balena-engine.service", "helpers"),
        ("podman", "conmon", "/usr/bin/conmon", "ctbench.slice/libpod-conmon-1.scope", "helpers"),
        ("podman", "podman", "/usr/bin/python3", "ctbench.slice/libpod-1.scope", "workloads"),
        ("podman", "podman-exporter", "/usr/bin/podman-exporter", "exporter.service", "system"),
        ("flatpak", "bwrap", "bwrap", "ctbench.slice/ctbench-logger.service", "helpers"),
        ("lxc", "python3", "/usr/bin/python3", "ctbench-peers.service", "peers"),
        ("baseline", "dockerd", "/usr/bin/dockerd", "docker.service", "system"),
    ],
)
def test_who_owns_a_process(name, process, program, cgroup, owner):
    found = processes.Process(1, process, [program], f"/{cgroup}")
    assert processes.owner(found, engine(name), ["/usr/bin/python3"]) == owner


def test_the_inventory_shows_a_process_that_stays():
    before = processes.inventory(engine("baseline"))
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as stayer:
        stayer.stdin.write(b"running\n")
        stayer.stdin.flush()
        stayer.stdout.readline()
        after = processes.inventory(engine("baseline"))
    assert f"process {stayer.pid}" not in before
    assert after[f"process {stayer.pid}"] == {"what": "process", "name": "cat", "owner": "system"}


def test_storage_agrees_with_du_on_links_and_holes(tmp_path):
    (tmp_path / "store/skipped").mkdir(parents=True)
    (tmp_path / "store/skipped/file").write_bytes(b"x" * 50_000)
    (tmp_path / "file").write_bytes(b"x" * 100_000)
    (tmp_path / "store/hard").hardlink_to(tmp_path / "file")
    (tmp_path / "soft").symlink_to("/usr")
    with (tmp_path / "hole").open("wb") as sparse:
        sparse.truncate(10**8)
    du = subprocess.check_output(["du", "-sxk", "--exclude=skipped", tmp_path])
    assert allocated_mib([tmp_path], [tmp_path / "store/skipped"]) * 1024 == int(du.split()[0])


def test_a_restarted_daemon_is_no_leftover_but_a_second_one_is():
    daemon = {"what": "process", "name": "dockerd", "owner": "daemon"}
    assert processes.added({"process 1": daemon}, {"process 2": daemon}) == []
    assert processes.added({"process 1": daemon}, {"process 2": daemon, "process 3": daemon}) == [
        daemon
    ]


def test_any_other_process_is_a_leftover_even_if_its_like_has_ended():
    stray = {"what": "process", "name": "sleep", "owner": "system"}
    assert processes.added({"process 1": stray}, {"process 2": stray}) == [stray]


def test_a_mount_that_the_engine_keeps_is_no_leftover():
    engine = engines.load("nspawn")(Commands(5))
    before = {
        key: one for key, one in processes.inventory(engine).items() if one["name"] != "/proc"
    }

    def mounts_left():
        left = processes.added(before, processes.inventory(engine))
        return {one["name"] for one in left if one["what"] == "mount"}

    assert mounts_left() == {"/proc"}
    engine.kept_mounts = ("/proc",)
    assert mounts_left() == set()


@pytest.mark.parametrize("period", [1, 2, 5, 10])
def test_samples_meet_periodic_work_for_its_share_of_the_time_whenever_it_begins(period):
    moments = list(spans.moments(120))
    assert len(moments) == moments[-1] == 120 and moments == sorted(moments)
    for start in range(20):
        met = sum((moment - start / 20) % period < 0.15 * period for moment in moments)
        assert met / 120 == pytest.approx(0.15, abs=0.03)
