"""Which figures get a verdict on a counted clock, and after calibration."""

import pytest
from support.commands import compared, ctbench, refusal, saved
from support.synthetic import measurement, value, write_run

CPU, MEMORY = "workload.cpu_per_message", "workload.memory_corrected"
TIME, WRITES = "boot.first_message", "workload.flash_written"


def dose(kind, read):
    return {"name": "a dose", "kind": kind, "unit": "MiB", "given": 32, "read": read, "allowed": 1}


def write(root, engine, level, cpu="counted", doses=()):
    setup = [measurement("calibration", 1, {}, doses=list(doses))]
    write_run(root, engine, 1, setup, role="setup", reality={"cpu": cpu})
    for boot, noise in enumerate((1, 1.002, 1.001), 2):
        values = {
            CPU: value(level * noise, "M instructions" if cpu == "counted" else "ms", "cpu"),
            MEMORY: value(50 * level * noise),
            TIME: value(level * noise, "s", "time"),
            WRITES: value(500 * level * noise, "KiB", "writes"),
        }
        write_run(root, engine, boot, [measurement("workload", 1, values)], reality={"cpu": cpu})
    return root


def outcomes(*paths):
    entries = compared(*paths)[0]
    return {metric: one["no_verdict"] or one["verdict"] for (_, metric), one in entries.items()}


def as_table(folder):
    return saved(folder.parent, ctbench("export", folder).stdout)


def checked(folder, limit, *options, status):
    budget = saved(folder.parent, f'[[limit]]\nmetric = "{CPU}"\n{limit}\n', "budget.toml")
    return ctbench("check", folder, "--budget", budget, *options, status=status).stdout


def test_a_counted_clock_judges_cpu_and_writes_but_no_time(tmp_path):
    write(tmp_path / "r", "baseline", 1)
    runs = write(tmp_path / "r", "lxc", 1.1)
    expected = {CPU: "worse", MEMORY: "worse", WRITES: "worse", TIME: "emulated"}
    assert outcomes(runs) == outcomes(as_table(runs)) == expected
    assert "a count of instructions" in " ".join(compared(as_table(runs))[1]["warnings"])


@pytest.mark.parametrize("other", ["real", "emulated"])
def test_counted_runs_are_never_set_against_others(tmp_path, other):
    write(tmp_path, "baseline", 1, other)
    write(tmp_path, "lxc", 1.1)
    assert "cannot be compared" in refusal("compare", tmp_path, "--allow-unlike")


def test_a_limit_in_milliseconds_is_not_held_by_a_count(tmp_path):
    runs = write(tmp_path / "r", "lxc", 1.1)
    for limit in ('max = "9 ms"', "max = 9"):
        assert "inconclusive" in checked(runs, limit, status=1)
    assert "holds" in checked(runs, 'max = "1200 k instructions"', status=0)
    assert "broken" in checked(runs, 'max = "1 M instructions"', status=1)


@pytest.mark.parametrize(("kind", "spoilt"), [("memory", {MEMORY}), ("rate", {CPU})])
@pytest.mark.parametrize("engine", ["baseline", "lxc"])
def test_a_misread_dose_costs_its_kind_the_verdict(tmp_path, engine, kind, spoilt):
    for name, level in (("baseline", 1), ("lxc", 1.1)):
        runs = write(tmp_path / "r", name, level, "real", [dose(kind, 32 + 32 * (name == engine))])
    found = outcomes(runs)
    assert found == dict.fromkeys(found, "worse") | dict.fromkeys(spoilt, "miscalibrated")
    assert outcomes(as_table(runs)) == found
    assert "a dose: 32 MiB read as 64" in " ".join(compared(runs)[1]["warnings"])
    checked(runs, 'max_overhead = "50 %"', status=int(CPU in spoilt))


def test_the_caveats_say_what_was_calibrated(tmp_path):
    write(tmp_path, "baseline", 1, doses=[dose("memory", 32.5), dose("cpu", 32)])
    write(tmp_path, "kvm", 2)
    assert compared(tmp_path)[1]["warnings"][2:4] == [
        "Known loads were used to calibrate memory and CPU.",
        "Not every figure was calibrated under kvm.",
    ]
