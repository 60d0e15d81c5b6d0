"""The count of writes. A file stands in for the kernel's counter of a partition."""

import os
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.host_engine import HostEngine, WithoutSystemd

from ctbench.agent.bench import Bench
from ctbench.agent.instruments import flash
from ctbench.agent.services import applications
from ctbench.agent.suites.application import start_and_stop
from ctbench.formats import planning
from ctbench.formats.apps.services import Service
from ctbench.formats.measuring import phases, wear

DAILY = phases.DAILY.at(phase="idle")


class Partition:
    """What is written reaches its counter only with a sync."""

    def __init__(self, file):
        self.file, self.sectors = file, 1000

    def write(self, kib):
        self.sectors += 2 * kib

    def sync(self):
        self.file.write_text(f"11 12 13 14 15 16 {self.sectors} 18 0 20 21 22 23 24 25\n")


@pytest.fixture
def partition(tmp_path, monkeypatch):
    made = Partition(tmp_path / "stat")
    made.sync()
    (tmp_path / "expiry").write_text("3000\n")
    monkeypatch.setattr(os, "sync", made.sync)
    monkeypatch.setattr(flash, "_counter", lambda _: made.file)
    monkeypatch.setattr(flash, "_EXPIRY", tmp_path / "expiry")
    return made


def daily(*window):
    return wear.per_day(DAILY, *window)[DAILY.name]


def test_a_mib_a_minute_is_1440_a_day():
    assert (daily(1024, 60)["value"], daily(1024, 60)["unit"]) == (1440, "MiB/day")


@pytest.mark.parametrize(
    ("window", "needs"), [((500, 59), 60), ((500, 120, 90), 180), ((0, 600), 3600)]
)
def test_a_window_that_is_too_short_says_how_long_it_must_be(window, needs):
    assert "too short" in daily(*window)["missing"]
    assert daily(*window)["missing"].endswith(f"it needs {needs} s")


@given(st.integers(0, 10**7), st.integers(1, 86_400))
def test_no_window_gives_nothing_a_day(kib, seconds):
    assert daily(kib, seconds).get("value", 1) > 0


@pytest.mark.parametrize(("expiry", "period"), [("60000", 0), ("3000", 600)])
def test_slow_writeback_and_rare_health_checks_need_a_longer_window(partition, expiry, period):
    flash._EXPIRY.write_text(expiry)
    meter = flash.Flash(HostEngine(None))
    partition.write(100)
    meter.lap()
    assert "it needs 1200 s" in meter.per_day(DAILY, 120, period)[DAILY.name]["missing"]


def test_start_and_stop_are_counted_apart_from_what_comes_before_and_between(partition):
    class Writing(HostEngine):
        def start(self, container):
            partition.write(300)
            super().start(container)

        def stop(self, containers):
            partition.write(40)
            super().stop(containers)

    engine = Writing(WithoutSystemd(5))
    bench = Bench(planning.load("smoke"), engine, engine.commands, None, None, None)
    sleeper = Service("app", [sys.executable, "-c", "import time; time.sleep(60)"])
    meter = flash.Flash(engine)
    partition.write(7000)
    with applications.started(bench, applications.Application([sleeper], {}, [], []), meter):
        partition.write(9000)
    counted = {name: one["value"] for name, one in start_and_stop(meter, "application").items()}
    assert counted == {"application.start_written": 300, "application.stop_written": 40}


def test_a_root_in_ram_gives_no_figure(partition):
    partition.file.unlink()
    meter = flash.Flash(HostEngine(None))
    meter.lap()
    assert "block device" in meter.per_day(DAILY, 7200)[DAILY.name]["missing"]


def test_a_window_causes_no_sync_and_counts_what_still_waits(partition, tmp_path, monkeypatch):
    def waiting(kib):
        flash._MEMINFO.write_text(f"Dirty: {kib - 8} kB\nWriteback: 8 kB\nWritebackTmp: 99 kB\n")

    monkeypatch.setattr(flash, "_MEMINFO", tmp_path / "meminfo")
    monkeypatch.setattr(os, "sync", lambda: pytest.fail("synced"))
    waiting(40)
    meter = flash.SteadyWrites(HostEngine(None))
    partition.write(100)
    partition.sync()
    waiting(64)
    meter.lap()
    assert meter.kib[""] == 124
