import os
import resource
import time
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctbench.agent.instruments import markers
from ctbench.formats import records
from ctbench.formats.measuring.markers import DEFAULT_CHIP_SECONDS, MIN_CHIP_SECONDS
from ctbench.power.search import MarkerSearch, PlayedMarker
from ctbench.power.trace import Trace


@given(st.text())
def test_a_meter_with_one_sample_a_second_sees_every_run(seed):
    chip = DEFAULT_CHIP_SECONDS
    edges = markers.schedule(seed, chip)
    runs = [later - earlier for earlier, later in pairwise([0, *edges, markers.duration(chip)])]
    assert min(runs) > 1
    assert len(edges) % 2 == 0
    assert len(edges) >= 10


def test_each_seed_has_its_own_pattern():
    patterns = {tuple(markers.schedule(f"boot{boot}/before", 1)) for boot in range(300)}
    assert len(patterns) == 300
    assert tuple(markers.schedule("boot7/before", 1)) in patterns


def test_play_loads_the_cpu_and_leaves_no_process(monkeypatch):
    signalled, kill = set(), os.kill
    monkeypatch.setattr(os, "kill", lambda pid, number: (signalled.add(pid), kill(pid, number)))
    chip = MIN_CHIP_SECONDS
    cpu_before, before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime, time.monotonic()

    marker = markers.play("boot/before", chip)

    start, end = marker["window_s"]
    assert before < start < end < time.monotonic()
    assert end - start >= markers.duration(chip) - 0.001
    for real, planned in zip(marker["edges_s"], markers.schedule("boot/before", chip), strict=True):
        assert start + planned - 0.001 <= real <= end
    assert resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime > cpu_before + 0.05
    assert records.decode(records.encode(marker)).records == [marker]
    assert len(signalled) == marker["cores"] == len(os.sched_getaffinity(0))
    for pid in signalled:
        with pytest.raises(ChildProcessError):
            os.waitpid(pid, os.WNOHANG)


def test_the_host_finds_what_the_agent_played():
    record = markers.play("boot/after", 0.1)
    start, end = record["window_s"]
    time_s = np.arange(start - 3, end + 3, 0.001)
    watts = 3.0 + 2 * (np.searchsorted(record["edges_s"], time_s) % 2)
    sighting = MarkerSearch(Trace.of(time_s + 100, watts)).find(PlayedMarker.of(record))
    assert sighting.log_s - 100 == pytest.approx(sighting.board_s, abs=0.001)


def test_a_load_that_cannot_start_is_an_error(monkeypatch):
    monkeypatch.setattr(markers.sys, "executable", "false")
    with pytest.raises(ChildProcessError, match="did not start"):
        markers.play("boot/before", 0.05)
