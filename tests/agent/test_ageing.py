"""When the ageing by time samples and ends, on a clock that only sleeping moves."""

import time
from itertools import pairwise
from types import SimpleNamespace

import pytest

from ctbench.agent.ageing import by_time
from ctbench.formats.suites import soak


def aged(monkeypatch, hours, full_after_s):
    clock = SimpleNamespace(now=0.0, said=[0.0])
    monkeypatch.setattr(time, "monotonic", lambda: clock.now)
    monkeypatch.setattr(time, "sleep", lambda s: setattr(clock, "now", clock.now + s + 1e-6))
    bench = SimpleNamespace(plan={soak.HOURS: hours}, say=lambda _: clock.said.append(clock.now))
    holdings = SimpleNamespace(read=lambda: {"memory": {"daemon": clock.now}})
    room = SimpleNamespace(spent=lambda: clock.now / full_after_s)
    return by_time.age(bench, SimpleNamespace(lasting={}), holdings, room), clock


def test_a_long_soak_is_never_silent_for_as_long_as_the_host_waits(monkeypatch):
    history, clock = aged(monkeypatch, 720, full_after_s=1e9)
    assert len(history.days) == soak.SAMPLES and clock.now == pytest.approx(720 * 3600, rel=0.02)
    assert max(later - earlier for earlier, later in pairwise(clock.said)) < 1500


@pytest.mark.parametrize("full_after_s", [30, 600])
def test_a_fast_leak_ends_it_before_the_system_is_full(monkeypatch, full_after_s):
    history, clock = aged(monkeypatch, 6, full_after_s)
    assert clock.now < 1.1 * full_after_s
    assert history.by_day("memory")["daemon"].rate == pytest.approx(86_400, rel=0.1)
