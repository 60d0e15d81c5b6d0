"""The suites against this computer's real tools, under a stand-in for an engine."""

import os
import re
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from support.host_engine import HostEngine, WithoutSystemd

from ctbench.agent import deadlines, paths
from ctbench.agent.bench import Bench
from ctbench.agent.failures import StepFailed
from ctbench.agent.instruments import balloon, machine
from ctbench.agent.instruments.gauges import Gauges
from ctbench.agent.services import applications, containers, tool_exec
from ctbench.agent.suites import cpu, disk, footprint, headroom, memory, network, startup
from ctbench.agent.tool_results import ToolOutput, ToolResults
from ctbench.agent.windows.sampler import Sampler
from ctbench.formats import planning
from ctbench.formats.measuring.metrics import Measure
from ctbench.parsers import sysbench
from ctbench.workloads.tally import Tally

STREAM = Path(__file__).parents[2] / "recipes-benchmarks/ctbench/ctbench-stream/stream.c"
PLAN = """
cpu = {threads = [1, 2], seconds = 1, pi_digits = 2000}
memory = {stream_elements = 200_000, mbw_mib = 8, repeats = 3}
disk = {size_mib = 16, kilofiles = 1, seconds = 1}
network = {seconds = 1, containers = [2], message_bytes = [64]}
startup = {cold = 1, warm = 3}
"""


def needs(*tools):
    absent = [tool for tool in tools if not shutil.which(tool)]
    return pytest.mark.skipif(bool(absent), reason=f"needs {' '.join(absent)}")


@pytest.fixture
def bench(tmp_path, monkeypatch):
    (tmp_path / "plan.toml").write_text(PLAN)
    monkeypatch.setattr(containers, "PYTHON", sys.executable)
    monkeypatch.setattr(paths, "STATE", tmp_path)
    monkeypatch.setattr(paths, "TALLIES", tmp_path / "tallies")
    monkeypatch.setitem(disk._FOLDERS, "bind", tmp_path / "bind")
    commands = WithoutSystemd(30)
    plan = planning.load(str(tmp_path / "plan.toml"))
    yield Bench(plan, HostEngine(commands), commands, Gauges(), Sampler(), None)
    assert commands.processes.running == {}


def gaps(reading):
    return {name: one["missing"] for name, one in reading["values"].items() if "missing" in one}


@needs("sysbench")
def test_cpu(bench):
    reading = cpu.measure(bench)
    assert gaps(reading) == {}
    assert list(reading["values"]) == ["cpu.sysbench.1_threads", "cpu.sysbench.2_threads", "cpu.pi"]
    assert "Prime numbers limit: 32000" in reading["raw"]["cpu.sysbench.2_threads"]


def compile_stream(folder, source):
    (folder / "stream.c").write_text(source)
    command = [
        "cc",
        "-O2",
        "-Wall",
        "-Werror",
        "-fopenmp",
        "-o",
        "ctbench-stream",
        "stream.c",
        "-lm",
    ]
    subprocess.run(command, cwd=folder, check=True)


@needs("mbw", "cc")
def test_memory_and_a_stream_kernel_that_miscounts(bench, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    compile_stream(tmp_path, STREAM.read_text())
    reading = memory.measure(bench)
    assert (len(reading["values"]), gaps(reading)) == (7, {})

    compile_stream(tmp_path, STREAM.read_text().replace("c[i] = a[i] + b[i]", "c[i] = a[i] + a[i]"))
    assert "Failed Validation" in gaps(memory.measure(bench))["memory.stream.add"]


@needs("bonnie++", "sysbench")
def test_disk(bench, tmp_path):
    reading = disk.measure(bench)
    assert reading["values"]["disk.bind.random_write"]["value"] > 0
    assert all("too quick" in why for name, why in gaps(reading).items() if ".bind." in name)
    assert reading["values"]["disk.volume.seeks"]["compare_with"] == "disk.bind.seeks"
    assert "cache" in reading["unmet"][0]
    assert list((tmp_path / "bind").iterdir()) == []


def test_disk_files_that_cannot_be_removed_fail_the_suite(bench, monkeypatch):
    monkeypatch.setattr(ToolResults, "run", lambda *_, **__: ToolOutput([], "not run"))
    monkeypatch.setattr(disk, "_REMOVE", "raise SystemExit('it is busy')")
    with pytest.raises(StepFailed, match="it is busy"):
        disk.measure(bench)


def test_disk_without_room_names_the_remedy(bench, monkeypatch):
    monkeypatch.setattr(disk.disk, "needed_mib", lambda *_: 2**40)
    reading = disk.measure(bench)
    assert len(gaps(reading)) == len(reading["values"])
    assert "CTBENCH_FREE_MIB" in gaps(reading)["disk.bind.rewrite"]


@needs("iperf3", "netperf", "netserver")
def test_network(bench):
    reading = network.measure(bench)
    lacking = {name: why for name, why in gaps(reading).items() if ".host." in name}
    assert set(lacking.values()) <= {"this kernel or CPU does not count them"}
    assert reading["values"]["network.host.udp_stream_64.2_containers"]["value"] > 0
    assert gaps(reading)["network.bridge.tcp_up"] == "baseline has no bridge network"
    assert reading["facts"]["network peer"].startswith("none")


def test_startup_keeps_every_sample(bench, monkeypatch):
    monkeypatch.setattr(machine, "drop_caches", lambda: None)
    reading = startup.measure(bench)
    assert [len(samples) for samples in reading["samples"].values()] == [1, 3, 3, 3]
    mean = sum(reading["samples"]["startup.warm"]) / 3
    assert reading["values"]["startup.warm"]["value"] == pytest.approx(mean, abs=1e-4)


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        (["no-such-tool"], "is not in the payload"),
        (["sh", "-c", "echo events per second: 5; exit 3"], "status 3"),
        (["echo", "events per second: 5"], "not the output of sysbench"),
        (["sleep", "60"], "did not end"),
    ],
)
def test_what_went_wrong_is_no_number(bench, command, reason):
    with tool_exec.opened(bench) as (shell,):
        bench.commands.seconds = 1 if "sleep" in command else 30
        printed = ToolResults().run("test", shell, command, sysbench.parse, 0)
    assert reason in printed.pick(".events", Measure("1/s"))["missing"]


def test_a_container_that_dies_fails_the_suite(bench):
    with tool_exec.opened(bench) as (shell,), pytest.raises(StepFailed, match="dead-container"):
        shell.run(["sh", "-c", "kill -KILL $PPID"])


def test_the_first_containers_extra_cost_is_fixed():
    assert footprint.line_through([57, 60, 63, 66]) == pytest.approx((54, 3))


def test_headroom_is_the_last_amount_that_was_borne():
    class MemoryHog:
        mib = 0

        def take(self, mib):
            self.mib += mib

    hog = MemoryHog()
    found = headroom.squeeze(hog, 100, 8, lambda: "a missed rate" * (hog.mib > 120))
    assert (found, hog.mib) == ((116, "a missed rate"), 124)


def test_the_balloon_is_the_first_to_be_killed_and_that_ends_the_squeeze():
    def kill_at_three_mib():
        if hog.mib == 3:
            assert re.search(r"VmLck:\s+3072 kB", (holder / "status").read_text())
            assert (holder / "oom_score_adj").read_text() == "1000\n"
            os.kill(hog.holder, signal.SIGKILL)
        return ""

    with balloon.empty() as hog:
        holder = Path(f"/proc/{hog.holder}")
        found = headroom.squeeze(hog, 2, 1, kill_at_three_mib)
    assert found == (3, "the kernel's refusal of more")
    assert not holder.exists()


def test_the_balloon_bursts_by_itself_when_the_agent_stalls():
    with balloon.empty(hold_seconds=1) as hog:
        assert not hog.has_burst()
        hog.take(1)
        assert deadlines.wait_for(hog.has_burst, 30)


def test_a_peer_that_falls_silent_as_the_window_ends_is_named(bench):
    paths.TALLIES.mkdir()
    silent = applications.Application([], {}, [], ["logger"], ["--time-service"])
    threading.Timer(0.3, Tally(paths.TALLIES, "logger").complain, ["no line came"]).start()
    with pytest.raises(StepFailed, match="no line came") as failure:
        applications.RunningApplication(bench, silent).prove({}, since=1)
    assert failure.value.kind == "missing-peer"
