"""A made-up board and meter with a known truth. Nothing here was measured."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from click.testing import CliRunner
from support import synthetic

from ctbench.agent.instruments import markers
from ctbench.cli import main
from ctbench.formats.measuring.markers import DEFAULT_CHIP_SECONDS
from ctbench.power.logs.meter_log import Log
from ctbench.power.trace import Trace

OFF_W, IDLE_W, LOADED_W = 0.3, 2.7, 5.4
WORKLOAD_W = {"baseline": 2.91, "docker": 2.9225, "lxc": 3.21}
MESSAGES_A_SECOND = 60


@dataclass
class Boot:
    engine: str
    start_s: float  # On the bench's clock, which is also the board's rate.
    records: list = field(default_factory=list)
    true_w: dict = field(default_factory=dict)


class Bench:
    """One board that is booted again and again, drawing a power that changes in steps."""

    def __init__(self, seed, chip_s=DEFAULT_CHIP_SECONDS, window_s=180, iterations=2):
        self.seed, self.chip_s, self.window_s, self.iterations = seed, chip_s, window_s, iterations
        self.rng = np.random.default_rng(seed)
        self.boots, self.times, self.levels = [], [0.0], []

    def boot(self, engine="baseline", marks=("before", "after")):
        self._draw(OFF_W, self.rng.uniform(2, 9))
        boot = Boot(engine, self.times[-1])
        self.boots.append(boot)
        self._bustle(20)
        if "before" in marks:
            self._mark(boot, "before")
        drift_w = self.rng.normal(0, 0.001)
        for suite, level in (("idle", IDLE_W), ("workload", WORKLOAD_W[engine])):
            for iteration in range(1, self.iterations + 1):
                self._bustle(6)
                self._measure(boot, suite, iteration, level + drift_w)
        self._bustle(4)
        if "after" in marks:
            self._mark(boot, "after")
        self._bustle(3)
        return boot

    def write(self, root):
        """The folder of each boot."""
        return [
            synthetic.write_run(root, boot.engine, counter, boot.records)
            for counter, boot in enumerate(self.boots, 2)
        ]

    def sample(self, rate_hz, drift_ppm=200, noise_w=0.03, dropped=0.02, averaging=False):
        """Times on the meter's clock, and watts. An averaging meter stamps the period's middle."""
        at = np.arange(0.5 / rate_hz, self.times[-1], 1 / rate_hz / (1 + drift_ppm * 1e-6))
        if averaging:
            energy = np.concatenate(([0], np.cumsum(np.diff(self.times) * self.levels)))
            ends = [np.interp(at + side / rate_hz, self.times, energy) for side in (-0.5, 0.5)]
            watts = (ends[1] - ends[0]) * rate_hz
        else:
            watts = np.array(self.levels)[np.searchsorted(self.times, at) - 1]
        watts = watts + self.rng.normal(0, noise_w, len(at))
        kept = self.rng.random(len(at)) >= dropped
        kept[0] = True
        self.first_sample_s, self.drift_ppm = at[0], drift_ppm
        return (np.arange(len(at)) / rate_hz)[kept], watts[kept]

    def in_log(self, boot, board_s):
        """The truth: when the last log that was sampled shows this moment of a boot."""
        return (boot.start_s + board_s - self.first_sample_s) * (1 + self.drift_ppm * 1e-6)

    def _draw(self, watts, seconds):
        self.levels.append(watts)
        self.times.append(self.times[-1] + seconds)

    def _bustle(self, bursts):
        """Booting and starting containers: as strong as a marker, and as abrupt."""
        for _ in range(bursts):
            self._draw(self.rng.uniform(IDLE_W, LOADED_W), self.rng.uniform(0.2, 2))

    def _mark(self, boot, which):
        start = self.times[-1] - boot.start_s
        edges = markers.schedule(f"{self.seed}-{len(self.boots)}/{which}", self.chip_s)
        length = markers.duration(self.chip_s)
        for run, seconds in enumerate(np.diff([0, *edges, length])):
            self._draw(LOADED_W + 0.005 * run if run % 2 else IDLE_W, seconds)
        window, edges = [start, start + length], [start + edge for edge in edges]
        boot.records.append(
            {"type": "marker", "chip_s": self.chip_s, "window_s": window, "edges_s": edges}
        )

    def _measure(self, boot, suite, iteration, watts):
        self._draw(watts, 2)
        start = self.times[-1] - boot.start_s
        self._draw(watts, self.window_s + 2)
        boot.true_w[suite, iteration] = watts
        values = {f"{suite}.cpu": synthetic.value(8 if suite == "workload" else 1, "%", "cpu")}
        raw = {"messages": MESSAGES_A_SECOND * self.window_s} if suite == "workload" else {}
        window = [start, start + self.window_s]
        boot.records.append(
            synthetic.measurement(suite, iteration, values, window_s=window, raw=raw)
        )


def as_log(time_s, watts):
    """What reading these samples from a file would give."""
    trace = Trace.of(time_s - time_s[0], watts.copy())
    return Log(Path("meter.csv"), "table", [], trace, len(watts), 0, None, [])


def write_log(path, time_s, watts, step_w=0.0001):
    rows = np.column_stack((time_s, np.round(watts / step_w) * step_w))
    np.savetxt(path, rows, "%.4f", ",", header="time (s),power (W)", comments="")
    return path


def write_sensor_results(root, step_w):
    """Three steady boots each of the baseline and Docker, as the agent's sensor gives them."""
    rng = np.random.default_rng(1)
    for engine in ("baseline", "docker"):
        for boot in range(3):
            watts = WORKLOAD_W[engine] + (boot - 1) * 0.0005
            power = synthetic.value(watts, "W", "power") | {"resolution": step_w}
            records = []
            for iteration, start in enumerate((40, 120), 1):
                readings = [*rng.normal(watts, 0.03, 59).round(3).tolist(), None]
                series = {"time_s": list(range(start + 1, start + 61)), "watts": readings}
                more = {"window_s": [start, start + 60], "series": series}
                records.append(
                    synthetic.measurement("workload", iteration, {"workload.power": power}, **more)
                )
            synthetic.write_run(root, engine, boot + 2, records)
    return root


def ctbench(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
