import os
import sys

import pytest

from ctbench.hostutil import capacity


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere one guest runs at a time")
@pytest.mark.parametrize(
    ("cpu", "memory", "count"),
    [("max 100000", "max", 32), ("800000 100000", "max", 4), ("max 100000", str(10 << 20), 5)],
)
def test_guests_fill_the_cores_within_the_memory(tmp_path, monkeypatch, cpu, memory, count):
    (tmp_path / "cpu.max").write_text(cpu)
    (tmp_path / "memory.max").write_text(memory)
    monkeypatch.setattr(capacity, "_CGROUP", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64))
    assert capacity.guests(cores_each=2, memory_mib=1) == count
