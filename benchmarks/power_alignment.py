"""Alignment and mean power against the truth, on seeded synthetic traces.

    python benchmarks/power_alignment.py

The baseline is the usual practice at its best: meter and boot started at exactly the same
moment, with nothing known of the drift.
"""

import argparse
import sys
from pathlib import Path

import numpy as np

from ctbench.analysis.model.runs import Run
from ctbench.formats import results
from ctbench.power import attachment
from ctbench.power.alignment import fit
from ctbench.power.search import MarkerSearch, PlayedMarker

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.synthetic_power import Bench, as_log

RATES_HZ = (1, 2, 10, 100, 1000)
POWER_TARGET_PERCENT = 0.5


def trial(rate_hz, seed):
    """The worst error in time, the stated one, the baseline's, and the worst in power."""
    bench = Bench(seed, iterations=3)
    boot = bench.boot("docker")
    drift_ppm = 200 if seed % 2 else -200
    log = as_log(*bench.sample(rate_hz, drift_ppm, averaging=seed % 4 < 2))
    run, search = Run(Path(), boot.records), MarkerSearch(log.trace)
    sightings = [search.find(PlayedMarker.of(record)) for record in run.every(results.MarkerRecord)]
    if not all(sightings):
        sys.exit(f"A marker was not found at {rate_hz} Hz with seed {seed}.")
    span = attachment.span_s(run)
    alignment = fit(sightings, span)
    error_s = max(abs(alignment.in_log(end) - bench.in_log(boot, end)) for end in span)
    percents = []
    for window in attachment.windows(run):
        values = attachment.attachment_record(log, alignment, window)["values"]
        truth = boot.true_w[window["suite"], window["iteration"]]
        percents.append(100 * abs(values[f"{window['suite']}.power"]["value"] / truth - 1))
    return error_s, alignment.error_s, span[1] * abs(drift_ppm) * 1e-6, max(percents)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=40)
    seeds = parser.parse_args().seeds
    print(f"The worst of {seeds} boots at each rate.")
    print("samples/s  target ms  error ms  stated ms  within stated  baseline ms  power %")
    met = True
    for rate_hz in RATES_HZ:
        trials = np.array([trial(rate_hz, seed) for seed in range(seeds)])
        error_s, stated_s, baseline_s, percent = trials.max(axis=0)
        target_s, within = max(1 / rate_hz, 0.05), (trials[:, 0] <= trials[:, 1]).sum()
        met &= error_s <= target_s and percent <= POWER_TARGET_PERCENT
        print(
            f"{rate_hz:9}  {target_s * 1e3:9.0f}  {error_s * 1e3:8.2f}  {stated_s * 1e3:9.2f}  "
            f"{f'{within} of {seeds}':>13}  {baseline_s * 1e3:11.0f}  {percent:7.3f}"
        )
    sys.exit(0 if met else "A target was missed.")


if __name__ == "__main__":
    main()
