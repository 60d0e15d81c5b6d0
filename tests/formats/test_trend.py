"""A leak is told from what levels off, in seeded simulations of each shape."""

import json
from collections import Counter
from pathlib import Path

import pytest
from support import shapes
from support.shapes import WITHOUT_LEAK, fitted

from ctbench.agent.windows.steadiness import MEMORY_LIMIT
from ctbench.formats.measuring import trend

SEEDS = range(200)
LEAK = 6  # 1 MiB an hour, in the default soak.


@pytest.mark.parametrize("shape", WITHOUT_LEAK)
def test_what_levels_off_is_never_a_leak(shape):
    found = Counter(fitted(shape, seed).shape for seed in SEEDS)
    assert not found["steady"]
    # A cache that is still filling at the end is rightly unclear.
    assert shape is shapes.cache or found["unclear"] <= len(SEEDS) / 15


def test_false_leaks_are_rare_even_in_the_fewest_samples():
    every = [
        fitted(one, seed, samples=trend.FEWEST_SAMPLES) for one in WITHOUT_LEAK for seed in SEEDS
    ]
    assert sum(one.shape == "steady" for one in every) <= len(every) / 400


def test_a_leak_is_read_within_its_interval_and_within_ten_per_cent():
    every = [fitted(shapes.passing_processes, seed, LEAK) for seed in SEEDS]
    steady = [one for one in every if one.shape == "steady"]
    assert len(steady) >= 0.97 * len(every)
    assert all(one.rate == pytest.approx(LEAK, rel=0.1) for one in steady)
    assert sum(abs(one.rate - LEAK) <= one.error for one in steady) >= 0.95 * len(steady)


@pytest.mark.parametrize("shape", [shapes.step, shapes.cache, shapes.capped])
def test_what_levels_off_does_not_add_to_a_leaks_rate(shape):
    steady = [one for seed in SEEDS if (one := fitted(shape, seed, LEAK)).shape == "steady"]
    assert steady and all(one.rate == pytest.approx(LEAK, rel=0.1) for one in steady)


@pytest.mark.parametrize("shape", WITHOUT_LEAK)
def test_a_leak_that_is_missed_is_below_what_is_said_to_go_unseen(shape):
    every = [fitted(shape, seed, LEAK) for seed in SEEDS]
    assert sum(one.shape == "level" and one.unseen < LEAK for one in every) <= len(SEEDS) / 100


@pytest.mark.parametrize("start", [0.25, 0.3, 0.4, 0.5, 0.55, 0.7])
def test_a_leak_that_shows_late_gets_its_true_rate_or_none(start):
    times = [number / 64 for number in range(64)]
    found = trend.fit(times, [max(0, 20 * (time - start)) for time in times], 0.25)
    assert found.shape == ("steady" if start < 0.6 else "unclear")
    assert found.rate == pytest.approx(20, rel=0.05)


def test_no_kept_window_of_a_real_guest_has_a_rise():
    tests = Path(__file__).parents[1]
    files = [*tests.glob("results/**/records.jsonl"), *tests.glob("data/co*/**/records.jsonl")]
    records = (json.loads(line) for file in files for line in file.read_text().splitlines())
    windows = [
        one["series"] for one in records if len(one.get("series", {}).get("time_s", ())) >= 20
    ]
    assert len(windows) > 20
    for series in windows:
        memory = series["memory_corrected_mib"]
        least = max(MEMORY_LIMIT.least, MEMORY_LIMIT.share * memory[0])
        assert trend.fit(series["time_s"], memory, least).shape != "steady"
