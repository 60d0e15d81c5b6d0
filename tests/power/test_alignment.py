import numpy as np
import pytest
from support.synthetic_power import Bench, as_log

from ctbench.power.alignment import ClockJumpError, fit
from ctbench.power.search import MarkerSearch, PlayedMarker


def markers_of(boot):
    return [PlayedMarker.of(record) for record in boot.records if record["type"] == "marker"]


def aligned(bench, boot, log):
    """The alignment and its true error at the worse end."""
    markers = markers_of(boot)
    span = markers[0].start_s, markers[-1].end_s
    alignment = fit(list(filter(None, map(MarkerSearch(log.trace).find, markers))), span)
    return alignment, max(abs(alignment.in_log(end) - bench.in_log(boot, end)) for end in span)


@pytest.mark.parametrize("averaging", [False, True])
@pytest.mark.parametrize(("rate_hz", "drift_ppm"), [(1, 200), (3, -200), (20, 200), (1000, -200)])
def test_within_a_sample_or_50_ms_and_half_a_percent(rate_hz, drift_ppm, averaging):
    bench = Bench(rate_hz, iterations=1)
    boot = bench.boot("docker")
    log = as_log(*bench.sample(rate_hz, drift_ppm, averaging=averaging))
    alignment, error_s = aligned(bench, boot, log)
    assert alignment.markers == 2
    assert error_s <= alignment.error_s <= max(1 / rate_hz, 0.05)
    for record in boot.records:
        if record["type"] == "measurement":
            mean_w = log.trace.integral(*map(alignment.in_log, record["window_s"])).mean_w
            assert mean_w == pytest.approx(boot.true_w[record["suite"], 1], rel=0.005)
    if rate_hz == 1000:
        assert alignment.drift_ppm == pytest.approx(drift_ppm, abs=2)


@pytest.mark.parametrize(
    ("rate_hz", "trouble"), [(1, {"noise_w": 0.3, "dropped": 0.1}), (200, {"noise_w": 2})]
)
def test_a_poor_log_still_aligns(rate_hz, trouble):
    bench = Bench(7, window_s=30)
    boot = bench.boot()
    alignment, error_s = aligned(bench, boot, as_log(*bench.sample(rate_hz, **trouble)))
    assert alignment.markers == 2
    assert error_s <= min(alignment.error_s, max(1 / rate_hz, 0.05))


def test_boots_in_one_log_are_told_apart_and_strangers_are_not_found():
    bench, elsewhere = Bench(1, window_s=5), Bench(2, window_s=5)
    for _ in range(20):
        bench.boot()
        elsewhere.boot()
    log = as_log(*bench.sample(1))
    assert max(aligned(bench, boot, log)[1] for boot in bench.boots) < 1
    search = MarkerSearch(log.trace)
    assert not any(search.find(marker) for boot in elsewhere.boots for marker in markers_of(boot))


@pytest.mark.parametrize("noise_w", [0, 0.5])
@pytest.mark.parametrize("seconds", [3, 5000])
def test_nothing_is_found_in_a_log_without_a_pattern(noise_w, seconds):
    watts = np.random.default_rng(1).normal(3, noise_w, seconds)
    search = MarkerSearch(as_log(np.arange(seconds, dtype=float), watts).trace)
    assert search.find(markers_of(Bench(1).boot())[0]) is None


def test_one_marker_widens_the_error_by_the_unknown_drift():
    bench = Bench(3)
    boot = bench.boot()
    time_s, watts = bench.sample(50, drift_ppm=150)
    alignment, error_s = aligned(bench, boot, as_log(time_s[:-2500], watts[:-2500]))
    assert (alignment.markers, alignment.drift_ppm) == (1, 0)
    assert 0.1 < error_s <= alignment.error_s < 0.25


def test_a_jump_of_the_clock_is_not_taken_for_drift():
    bench = Bench(4)
    boot = bench.boot()
    time_s, watts = bench.sample(10, drift_ppm=0)
    with pytest.raises(ClockJumpError, match=r"\+30 s"):
        aligned(bench, boot, as_log(time_s + 30 * (time_s > 400), watts))


def test_a_pause_of_years_costs_nothing():
    bench = Bench(5, window_s=5)
    marker = markers_of(bench.boot())[0]
    time_s, watts = bench.sample(5, drift_ppm=0)
    time_s[1:] += 1.8e9
    sighting = MarkerSearch(as_log(time_s, watts).trace).find(marker)
    assert sighting.log_s - 1.8e9 == pytest.approx(
        bench.in_log(bench.boots[0], sighting.board_s), abs=0.2
    )
