import json
import shutil
from pathlib import Path

import pytest
from support import synthetic
from support.synthetic_power import Bench, ctbench, write_log

from ctbench.analysis.model.runs import load_run

DATA = Path(__file__).parents[1] / "data/power"


def bench_of(*engines, seed=1, **options):
    bench = Bench(seed, chip_s=0.5, window_s=30, iterations=1)
    for engine in engines:
        bench.boot(engine, **options)
    return bench


def values_of(folder):
    return {k: v for m in load_run(folder).measurements for k, v in m["values"].items()}


def test_one_log_gives_each_boot_its_own_power_and_changes_no_result(tmp_path):
    bench = bench_of("baseline", "lxc", "baseline")
    folders = bench.write(tmp_path / "results")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.jsonl")}
    log = write_log(tmp_path / "meter.csv", *bench.sample(20), step_w=0.01)

    result = ctbench("power", "attach", log, tmp_path / "results", "--format", "json")

    assert result.exit_code == 0
    assert {path: path.read_bytes() for path in before} == before
    printed = {each["run"]: each for each in json.loads(result.stdout)["attached"]}
    for folder, boot in zip(folders, bench.boots, strict=True):
        stated = printed[f"{boot.engine}/{folder.name}"]
        assert stated["offset_s"] == pytest.approx(bench.in_log(boot, 0), abs=stated["error_s"])
        watts, values = boot.true_w["workload", 1], values_of(folder)
        for name, unit, per_watt in (
            ("power", "W", 1),
            ("energy", "J", 30),
            ("energy_per_message", "mJ", 1000 / 60),
        ):
            assert values[f"workload.{name}"] == {
                "unit": unit,
                "better": "lower",
                "kind": "power",
                "value": pytest.approx(watts * per_watt, rel=0.005),
                "resolution": pytest.approx(0.01 * per_watt, rel=0.01),
            }
        assert values["idle.power"]["value"] == pytest.approx(boot.true_w["idle", 1], rel=0.005)
        assert "idle.energy_per_message" not in values
        assert sorted(path.name for path in folder.iterdir()) == ["power.jsonl", "records.jsonl"]


def test_runs_that_are_not_in_the_log_are_named_and_left_alone(tmp_path):
    bench = bench_of("baseline")
    bench.write(tmp_path)
    [stranger] = bench_of("docker", seed=2).write(tmp_path)
    result = ctbench("power", "attach", write_log(tmp_path / "m.csv", *bench.sample(10)), tmp_path)
    assert result.exit_code == 0
    assert "baseline/0002" in result.stdout and "2 of 2" in result.stdout
    assert f"docker/{stranger.name}: the markers were not found" in result.stderr
    assert not (stranger / "power.jsonl").exists()


@pytest.mark.parametrize(
    ("seed", "rate_hz", "remedy"), [(2, 10, "from this board"), (1, 0.5, "chip_seconds = 4")]
)
def test_a_log_without_the_markers_is_refused(tmp_path, seed, rate_hz, remedy):
    bench_of("baseline").write(tmp_path)
    log = write_log(tmp_path / "m.csv", *bench_of("baseline", seed=seed).sample(rate_hz))
    result = ctbench("power", "attach", log, tmp_path)
    assert (result.exit_code, result.stdout) == (2, "")
    assert "no run is in this log" in result.stderr and remedy in result.stderr
    assert not list(tmp_path.rglob("power*"))


def test_an_offset_by_hand(tmp_path):
    bench = bench_of("baseline", "lxc", marks=())
    _, folder = bench.write(tmp_path)
    log = write_log(tmp_path / "m.csv", *bench.sample(10))
    offset = bench.in_log(bench.boots[1], 0)
    assert "markers = true" in ctbench("power", "attach", log, tmp_path).stderr
    assert "aligns one boot" in ctbench("power", "attach", log, tmp_path, "--offset", 1).stderr
    assert "covers none" in ctbench("power", "attach", log, folder, "--offset", 1e6).stderr
    assert ctbench("power", "attach", log, folder, "--offset", "nan").exit_code == 2

    result = ctbench("power", "attach", log, folder, "--offset", offset, "--drift", 200)

    assert "by hand" in result.stdout
    assert values_of(folder)["workload.power"]["value"] == pytest.approx(3.21, rel=0.005)
    assert "replaces" in ctbench("power", "attach", log, folder, "--offset", offset).stderr


@pytest.mark.parametrize(("hole_s", "given"), [(3, "power energy"), (9, "power"), (21, "")])
def test_a_window_with_a_gap_says_so(tmp_path, hole_s, given):
    bench = bench_of("baseline")
    [folder] = bench.write(tmp_path)
    time_s, watts = bench.sample(10, dropped=0)
    start = bench.in_log(bench.boots[0], bench.boots[0].records[2]["window_s"][0]) + 1
    kept = (time_s < start) | (time_s > start + hole_s - 0.1)
    log = write_log(tmp_path / "m.csv", time_s[kept], watts[kept])

    result = ctbench("power", "attach", log, folder)

    share = f"{1 - hole_s / 30:.0%}"
    assert share in result.stderr
    for name in ("power", "energy"):
        value = values_of(folder)[f"workload.{name}"]
        assert "value" in value if name in given else share in value["missing"]
    trace = load_run(folder).power_records[-1]
    assert trace["mean_w"].count(None) * trace["step_s"] == pytest.approx(hole_s, abs=0.5)


def test_a_failed_iteration_gets_no_power(tmp_path):
    bench = bench_of("baseline")
    bench.boots[0].records[2] |= synthetic.failed("workload", 1)
    [folder] = bench.write(tmp_path)
    ctbench("power", "attach", write_log(tmp_path / "m.csv", *bench.sample(10)), folder)
    assert [r["suite"] for r in load_run(folder).power_records if "suite" in r] == ["idle"]


def test_what_holds_no_runs_is_refused(tmp_path):
    log = DATA / "table.csv"
    assert "ctbench collect" in ctbench("power", "attach", log, log).stderr
    assert "no run with a measured window" in ctbench("power", "attach", log, tmp_path).stderr


def test_format_1_is_still_read(tmp_path):
    shutil.copytree(DATA / "attached-format-1", tmp_path / "run")
    assert values_of(tmp_path / "run")["workload.power"]["value"] == pytest.approx(2.91, abs=0.02)


def test_summary_prints_results_and_warnings_apart():
    result = ctbench("power", "summary", DATA / "labjack-format-1.csv", "--format", "json")
    assert json.loads(result.stdout)["mean_w"] == 3
    assert "1 gap" in result.stderr
    assert "3.000 W" in ctbench("power", "summary", DATA / "labjack-format-1.csv").stdout
    assert ctbench("power", "summary", DATA / "table.csv", "--column", "2=horses").exit_code == 2
    assert "no column" in ctbench("power", "summary", DATA / "table.csv", "--column", "9=W").stderr
