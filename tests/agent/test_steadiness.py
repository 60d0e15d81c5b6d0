"""Windows that settle and extend. A scripted system stands in for the clock and the kernel."""

import threading
import time
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.host_engine import HostEngine

from ctbench.agent.bench import Bench
from ctbench.agent.instruments import cpu_time
from ctbench.agent.windows import settling, spans, steadiness, window
from ctbench.agent.windows.sampler import SystemSample
from ctbench.formats import settings


class System:
    """`busy_ms` and `mib` give the CPU time and the memory in use of each second."""

    cores = 1

    def __init__(self, monkeypatch, busy_ms, mib=lambda second: 100):
        self.now, self.busy_s, self._busy_ms, self._mib = 0, 0.0, busy_ms, mib
        monkeypatch.setattr(time, "sleep", self.sleep)
        monkeypatch.setattr(time, "monotonic", lambda: self.now)
        monkeypatch.setattr(cpu_time, "read", lambda _: cpu_time.Spent(self.now, self.busy_s, 0, 0))

    def sleep(self, seconds):
        for _ in range(round(seconds)):
            self.busy_s += self._busy_ms(self.now) / 1000
            self.now += 1

    def read(self):
        return SystemSample(self.now, self.now - self.busy_s, int(1024 * self._mib(self.now)), 0)

    def bench(self, cpu, markers=False):
        board = SimpleNamespace(celsius=lambda: None, mhz=lambda: None, throttling=set)
        plan = {settings.MARKERS: markers}
        return Bench(plan, HostEngine(None), None, board, self, None, cpu)


def watched(system, cpu, seconds, count_work=dict, **pauses):
    steady = window.Pauses(**pauses)
    seen = window.observe(system.bench(cpu), "workload", seconds, count_work, steady=steady)
    return seen.seconds, seen.reading["values"]


def test_a_steady_window_on_a_board_is_as_long_as_planned(monkeypatch):
    seconds, values = watched(System(monkeypatch, lambda _: 50), "real", 11)
    assert (seconds, values["workload.cpu"]["value"]) == (11, 5)


def test_work_that_comes_every_two_minutes_is_in_a_short_counted_window(monkeypatch):
    collecting = System(monkeypatch, lambda second: 7.5 + 130 * (second % 120 == 110))
    seconds, values = watched(collecting, "counted", 10)
    assert seconds == 240
    assert values["workload.cpu"]["value"] == pytest.approx((7.5 + 130 / 120) / 10, rel=0.001)


def test_on_a_board_only_a_daemon_with_work_to_count_gets_two_minutes(monkeypatch):
    system = System(monkeypatch, lambda _: 20)

    def count_work():
        return {"messages": 5 * system.now}

    assert watched(system, "real", 10, count_work=count_work)[0] == 10
    monkeypatch.setattr(HostEngine, "spec", HostEngine.spec._replace(units=("daemon.service",)))
    assert watched(system, "real", 10)[0] == 10
    assert watched(system, "virtual", 10, count_work=count_work)[0] == 120


def test_a_high_load_is_not_emulated_for_two_minutes(monkeypatch):
    assert watched(System(monkeypatch, lambda _: 990), "counted", 10)[0] == 10


def test_a_single_burst_is_diluted(monkeypatch):
    seconds, values = watched(System(monkeypatch, lambda s: 50 + 45 * (s == 7)), "real", 10)
    assert seconds == 20
    assert values["workload.cpu"]["value"] == pytest.approx(5.225)


def test_a_load_that_keeps_falling_gives_no_cpu_figure_but_its_memory(monkeypatch):
    seconds, values = watched(System(monkeypatch, lambda s: 900 / (1 + s)), "real", 10)
    assert seconds == 40
    assert "CPU load fell from the first half" in values["workload.cpu"]["missing"]
    assert values["workload.memory_corrected"]["value"] == 100


def test_memory_that_keeps_rising_gives_no_figure_of_memory(monkeypatch):
    _, values = watched(System(monkeypatch, lambda _: 50, lambda s: 80 + s), "emulated", 20)
    assert "memory rose from the first half" in values["workload.memory_corrected"]["missing"]
    assert "value" in values["workload.cpu"]


def test_one_health_check_more_in_one_half_is_no_disagreement(monkeypatch):
    checked = System(monkeypatch, lambda second: 10 + 300 * (second % 7 == 0))
    seconds, values = watched(checked, "real", 60, health_check_s=7)
    assert (seconds, "value" in values["workload.cpu"]) == (60, True)


def test_a_window_whose_energy_is_measured_keeps_its_length(monkeypatch):
    bench = System(monkeypatch, lambda s: 900 / (1 + s)).bench("real", markers=True)
    span, unsteady = spans.watch_until_steady(bench, 10)
    assert (span.spent.seconds, list(unsteady)) == (10, ["cpu"])


@given(st.floats(0, 100), st.floats(0, 100), st.floats(0, 1000), st.floats(0, 60))
def test_the_order_of_the_halves_does_not_matter(one, other, work, interval):
    first, second = steadiness.Half(30, one, 0, work), steadiness.Half(30, other, 0, 10)
    asked = (steadiness.CPU_LIMIT, interval)
    assert steadiness.cpu_agrees(first, first, *asked)
    assert steadiness.cpu_agrees(first, second, *asked) == steadiness.cpu_agrees(
        second, first, *asked
    )


@pytest.mark.parametrize(("falls_until", "waited"), [(0, 6), (14, 21), (1000, 30)])
def test_a_window_waits_for_memory_to_settle_but_not_for_ever(monkeypatch, falls_until, waited):
    monkeypatch.setattr(settling, "finish_huge_pages", lambda: None)
    monkeypatch.setattr(settling.os, "sync", lambda: None)
    system = System(monkeypatch, lambda _: 0, lambda s: 100 + max(0, falls_until - s))
    settling.wait(system.bench("real"))
    assert system.now == pytest.approx(waited, abs=3)


def test_khugepaged_is_hurried_through_two_scans_and_then_gets_its_pace_back(tmp_path):
    """Files and a thread stand in for the kernel."""
    (tmp_path / "khugepaged").mkdir()
    (tmp_path / "enabled").write_text("[always] madvise never\n")
    pause, scans = (tmp_path / "khugepaged" / n for n in ("scan_sleep_millisecs", "full_scans"))
    pause.write_text("10000\n")
    scans.write_text("5\n")

    def scan():
        while pause.read_text() != "10":
            time.sleep(0.01)
        (tmp_path / "new").write_text("7\n")
        (tmp_path / "new").replace(scans)

    threading.Thread(target=scan, daemon=True).start()
    settling.finish_huge_pages(tmp_path)
    assert (scans.read_text(), pause.read_text()) == ("7\n", "10000\n")


def test_a_leak_keeps_its_slope_though_the_window_gives_no_level(monkeypatch):
    system = System(monkeypatch, lambda second: 50, mib=lambda second: 100 + 18 / 40 * second)
    _, values = watched(system, "real", 40)
    assert "missing" in values["workload.memory_corrected"]
    assert round(values["workload.memory_rise"]["value"] * 40 / 86_400) == 18
