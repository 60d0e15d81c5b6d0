from pathlib import Path

import pytest
from support.commands import compared, ctbench, refusal, saved
from support.synthetic import measurement, value, write_run

from ctbench.analysis.model.reasons import NoVerdict

CPU, MEMORY, TIME = "idle.cpu", "idle.memory_corrected", "boot.first_message"
STEADY = {"governor": "performance", "mhz": 1500}


def boots(root, engine, size, governor="none", mhz=None, **record):
    for boot in (1, 2, 3):
        level = size + boot % 2 / 100
        values = {CPU: value(level, "%", "cpu"), MEMORY: value(level, "MiB", "memory")}
        values[TIME] = value(level, "s", "time")
        series = {"series": {"mhz": [mhz, None, mhz]}} if mhz else {}
        settings = {"type": "settings", "settings": {"governor": governor}}
        write_run(
            root, engine, boot, [settings, measurement("idle", 1, values, **series, **record)]
        )
    return root


def outcomes(*arguments):
    entries = compared(*arguments)[0]
    return [
        entries["lxc", m]["no_verdict"] or entries["lxc", m]["verdict"] for m in (CPU, TIME, MEMORY)
    ]


@pytest.mark.parametrize(
    ("theirs", "ours", "expected"),
    [
        (STEADY, STEADY | {"mhz": 1495}, ["worse", "worse", "worse"]),
        (
            {"governor": "ondemand", "mhz": 700},
            {"governor": "ondemand", "mhz": 1100},
            ["unlike clocks", "worse", "worse"],
        ),
        (STEADY, {"governor": "powersave"}, ["unlike clocks", "unlike clocks", "worse"]),
        (STEADY, {}, ["worse", "worse", "worse"]),
    ],
)
def test_runs_at_unlike_clock_speeds_get_no_cpu_verdict(tmp_path, theirs, ours, expected):
    runs = boots(boots(tmp_path / "r", "baseline", 10, **theirs), "lxc", 20, **ours)
    ctbench("export", runs, "-o", tmp_path / "e.csv")
    assert outcomes(runs) == outcomes(tmp_path / "e.csv") == expected


@pytest.mark.parametrize("mhz", ["1500", "1500.0", "1,500", "1.500", "1 500", "", "fast"])
def test_a_tables_clock_speed_survives_a_spreadsheet(tmp_path, mhz):
    rows = (f"{e};m;{n};cpu;{own}\n" for e, own in (("native", 1500), ("lxc", mhz)) for n in (1, 2))
    path = saved(tmp_path, "engine;metric;value;ctbench_kind;ctbench_mhz\n" + "".join(rows))
    if mhz == "fast":
        assert 'ctbench_mhz is "fast"' in refusal("compare", path)
    else:
        assert compared(path)[0]["lxc", "m"]["no_verdict"] is None


def test_unlike_clocks_are_named_also_between_releases(tmp_path):
    old = boots(tmp_path / "old", "lxc", 10, "ondemand", 700)
    new = boots(tmp_path / "new", "lxc", 20, **STEADY)
    said = ctbench("compare", new, "--against", old).stderr
    assert "(1500 MHz, performance against 700 MHz, ondemand)" in said


@pytest.mark.parametrize(
    ("spent", "outcome"),
    [({"backup.service": 30}, "other load"), ({"backup.service": 3, "dbus.service": 30}, "worse")],
)
def test_a_busy_device_gives_no_verdict_on_what_that_slows(tmp_path, spent, outcome):
    others = {"seconds": 60, "cpu_s": spent, "timers": [], "logged_in": False}
    runs = boots(boots(tmp_path / "r", "baseline", 10), "lxc", 20, others=others)
    ctbench("export", runs, "-o", tmp_path / "e.csv")
    for path in (runs, tmp_path / "e.csv"):
        assert outcomes(path) == [outcome, outcome, "worse"]
        assert ("backup.service the most" in ctbench("compare", path).stderr) == (
            outcome != "worse"
        )


def test_the_cause_at_the_end_of_a_long_failure_is_shown(tmp_path):
    detail = f"docker pull {'x' * 500}: first record does not look like a TLS handshake"
    boots(boots(tmp_path, "baseline", 10), "lxc", 20)
    write_run(
        tmp_path,
        "lxc",
        4,
        [measurement("idle", 1, {}, failure={"kind": "command", "detail": detail})],
    )
    said = ctbench("compare", tmp_path).stderr
    assert "docker pull" in said and "TLS handshake" in said and detail not in said


@pytest.mark.parametrize("boots_with_a_value", [0, 2])
def test_the_reason_of_a_missing_value_reaches_the_user(tmp_path, boots_with_a_value):
    boots(tmp_path, "baseline", 10)
    for boot in range(3):
        found = value(20 + boot, "%", "cpu")
        if boot >= boots_with_a_value:
            del found["value"]
            found["missing"] = "the system never settled"
        write_run(tmp_path, "lxc", boot + 1, [measurement("idle", 1, {CPU: found})])
    assert "idle.cpu" in next(w for w in compared(tmp_path)[1]["warnings"] if "never settled" in w)


def test_every_reason_is_in_the_manual():
    manual = (Path(__file__).parents[3] / "docs/guides/troubleshooting.md").read_text("utf-8")
    assert [one for one in NoVerdict if f"`{one}`" not in manual] == []
