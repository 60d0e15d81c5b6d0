"""Known loads on this computer, which is too noisy to judge most; the demo's tests hold all."""

import os
import shutil
import subprocess
import sys
import time
from types import SimpleNamespace

import pytest
from support.host_engine import HostEngine, WithoutSystemd

from ctbench.agent import calibration, paths
from ctbench.agent.bench import Bench
from ctbench.agent.instruments import cpu_time
from ctbench.agent.instruments.gauges import Gauges
from ctbench.agent.services import containers, peers
from ctbench.agent.suites.calibration import given
from ctbench.agent.windows.sampler import Sampler
from ctbench.formats.measuring import counting, metrics
from ctbench.formats.results import holds

TIMER_LIST = """now at 9000 nsecs

cpu: 0
 clock 0:
  .idle_sleeptime : 7000 nsecs
  .iowait_sleeptime: 500 nsecs

cpu: 1
  .idle_sleeptime : 8000 nsecs
  .iowait_sleeptime: 0 nsecs

Per CPU device: 0
"""


@pytest.fixture
def bench(tmp_path, monkeypatch):
    monkeypatch.setattr(containers, "PYTHON", sys.executable)
    monkeypatch.setattr(paths, "STATE", tmp_path)
    monkeypatch.setattr(paths, "TALLIES", tmp_path / "tallies")
    monkeypatch.setattr(calibration, "_FOLDER", tmp_path / "doses")
    commands = WithoutSystemd(60)
    yield Bench(None, HostEngine(commands), commands, Gauges(), Sampler(), None)
    assert commands.processes.running == {}


def test_messages_are_counted_exactly_and_a_counter_that_doubles_is_caught(bench, monkeypatch):
    with calibration.load_generator(bench, 1) as container:
        (right,) = container.messages()
        monkeypatch.setattr(peers, "total", lambda name: 2 * peers.count(name).total)
        (wrong,) = container.messages()
    assert (right["read"], holds(right), holds(wrong)) == (right["given"], True, False)
    assert container.late_ms > 400


@pytest.mark.parametrize("times", [1, 2])
def test_a_store_that_is_counted_twice_is_caught(bench, tmp_path, monkeypatch, times):
    def statvfs(_):
        """Stands in for a disk that nothing else writes to."""
        used = int(subprocess.check_output(["du", "-sk", tmp_path]).split()[0])
        return SimpleNamespace(f_bfree=10**6 - used, f_frsize=1024)

    (store := tmp_path / "store").mkdir()
    monkeypatch.setattr(os, "statvfs", statvfs)
    monkeypatch.setattr(os, "sync", dict)
    monkeypatch.setattr(bench.engine, "store_folders", lambda: [store] * times)
    found = []
    with calibration.store_growth(bench, found):
        shutil.copy(os.__file__, store)
    assert holds(found[0]) == (times == 1)


@pytest.mark.parametrize(("readings", "tries", "held"), [([9, 1], 2, True), ([9] * 3, 3, False)])
def test_a_misread_load_is_given_again_but_not_for_ever(bench, monkeypatch, readings, tries, held):
    read = iter(readings)
    monkeypatch.setattr(
        calibration.LoadGenerator,
        "memory",
        lambda _: [calibration.known_load("d", "memory", "MiB", 1, next(read), 0.5)],
    )
    (found,) = given(bench._replace(cpu="emulated"), 1)
    assert (found["tries"], holds(found)) == (tries, held)


def test_rest_is_read_for_each_cpu():
    assert cpu_time.rests_ns(TIMER_LIST.encode()) == {0: 7500, 1: 8000}


@pytest.mark.parametrize(("timer_list", "is_fine"), [(TIMER_LIST, True), ("cpu: 0\n", False)])
def test_cpu_time_says_how_fine_it_is(tmp_path, monkeypatch, timer_list, is_fine):
    (tmp_path / "timer_list").write_text(timer_list)
    (tmp_path / "stat").write_text("cpu  1 2 3 400 50 0 0\n")
    visited = []
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1})
    monkeypatch.setattr(os, "sched_setaffinity", lambda _, cpus: visited.append(cpus))
    monkeypatch.setattr(time, "monotonic_ns", lambda: 9000)
    monkeypatch.setattr(time, "monotonic", lambda: 5.0)
    spent = cpu_time.read(2, tmp_path)
    assert (spent.busy_s, spent.step_s) == ((2.5e-6, 0) if is_fine else (5.5, 0.02))
    assert visited == [{0}, {1}, {0, 1}]


def test_counted_cpu_is_never_in_milliseconds():
    load = metrics.value(2.5, "%", "cpu")
    assert counting.in_instructions(load) == metrics.value(25, "M instructions/s", "cpu")
    assert counting.in_instructions(metrics.CPU_TIME.of(0.8))["unit"] == "M instructions"
    assert counting.in_instructions(metrics.CPU_TIME.lacking("no load"))["unit"] != "ms"
    assert counting.in_instructions(metrics.ELAPSED.of(3)) == metrics.ELAPSED.of(3)
