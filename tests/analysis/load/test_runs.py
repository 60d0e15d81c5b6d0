import shutil

import pytest
from support import cards, synthetic
from support.commands import compared, ctbench, refusal, saved
from support.synthetic import boot_records, measurement, value, write_results, write_run

from ctbench.formats.records import encode

MEMORY = "workload.memory_corrected"


@pytest.fixture
def results(tmp_path):
    return write_results(tmp_path / "results", ("baseline", "lxc"), seconds=2)


def memory(iteration, size, **more):
    return measurement("workload", iteration, {MEMORY: value(size)}, **more)


def test_the_table_leads_with_what_decides_and_fits_80_columns(tmp_path):
    results = write_results(tmp_path, ("baseline", "docker", "flatpak"), seconds=2)
    text = ctbench("compare", results).stdout
    assert text.startswith("Against baseline: ctbench 0.1.0 on no board with Synthetic data")
    assert MEMORY in text
    assert "idle.cpu" not in text
    assert max(map(len, text.splitlines())) <= 80
    assert "idle.cpu" in ctbench("compare", results, "--all").stdout
    assert MEMORY not in ctbench("compare", results, "--metric", "idle.*").stdout


def test_every_way_to_name_the_runs_counts_each_once(results, tmp_path):
    expected, _ = compared(results)
    assert expected["lxc", MEMORY]["n"] == 3
    assert ("lxc", "setup.intake") not in expected
    card = tmp_path / "card"
    shutil.copytree(results, card / "ctbench" / "results")
    exported = saved(tmp_path, ctbench("export", results).stdout)
    by_parts = (results / "baseline", *(results / "lxc").iterdir())
    for paths in ([card], [card, results], by_parts, [exported], [results, exported]):
        assert compared(*paths)[0] == expected


def test_what_is_left_out_is_counted_and_survives_export(results, tmp_path):
    absent = {"unit": "MiB", "better": "lower", "kind": "memory", "missing": "no zoneinfo"}
    records = [
        memory(1, 999, throttled=["undervoltage"]),
        synthetic.failed("workload", 2),
        measurement("workload", 3, {MEMORY: absent}),
    ]
    write_run(results, "lxc", 9, records, end=None)
    entries, document = compared(results)
    entry = entries["lxc", MEMORY]
    assert [entry[key] for key in ("n", "failed", "throttled", "missing")] == [3, 1, 1, 1]
    assert entry["max"] < 100
    for words in ("undervoltage", "no replies", "ended early"):
        assert words in " ".join(document["warnings"])
    assert "left out: 1 failed, 1 missing, 1 throttled" in ctbench("compare", results).stdout
    assert compared(saved(tmp_path, ctbench("export", results).stdout))[0] == entries


def test_an_engine_that_failed_its_set_up_is_shown(results):
    problem = {"type": "problem", "failure": {"kind": "self-test", "detail": "no cgroup"}}
    write_run(results, "kvm", 1, [problem], role="setup", end="failed")
    entries, document = compared(results)
    assert entries["kvm", MEMORY]["no_verdict"] == "no data"
    assert "kvm: set-up failed (self-test: no cgroup)." in document["warnings"]


@pytest.mark.parametrize(("line", "iterations"), [(1, 8), (9, 11)])
def test_a_torn_record_is_named_and_not_used(results, line, iterations):
    file = max((results / "lxc").glob("*/records.jsonl"))
    lines = file.read_bytes().splitlines()
    lines[line - 1] = lines[line - 1][:40]
    file.write_bytes(b"\n".join(lines))
    entries, document = compared(results)
    assert entries["lxc", MEMORY]["iterations"] == iterations
    assert f"records.jsonl: line {line} is damaged" in " ".join(document["warnings"])


def test_a_run_without_its_first_record_is_in_no_mean(results, tmp_path):
    before, _ = compared(results)
    unlike = boot_records("docker", 0)
    file = write_run(results, "lxc", 9, unlike, identity={"kernel": "5.4"}) / "records.jsonl"
    file.write_bytes(file.read_bytes()[20:])
    exported = saved(tmp_path, ctbench("export", results).stdout)
    entries, document = compared(results)
    assert entries == before
    assert "its figures are left out" in " ".join(document["warnings"])
    assert compared(exported)[0]["lxc", MEMORY]["n"] == 3


def test_writes_that_an_earlier_agent_never_gave_are_missed_only_by_a_limit(results, tmp_path):
    """Its windows are too short for a day's writes, which only the host works out."""
    limit = '[[limit]]\nmetric = "idle.flash_written"\nmax = "1 MiB/day"'
    budget = saved(tmp_path, limit, "budget.toml")
    for source in (results, saved(tmp_path, ctbench("export", results).stdout)):
        assert "too short" not in " ".join(compared(source)[1]["warnings"])
        said = " ".join(ctbench("check", source, "--budget", budget, status=1).stdout.split())
        assert "in this earlier agent's run the window is too short" in said


@pytest.mark.parametrize(
    ("record", "words"),
    [({"type": "run", "format": 2}, "Update ctbench"), ({"type": "measurement"}, "result format")],
)
def test_foreign_records_are_refused(results, record, words):
    write_run(results, "lxc", 9, [record])
    assert words in refusal("compare", results)


@pytest.mark.parametrize("trait", ["payload", "plan", "kernel", "board"])
def test_unlike_runs_are_refused_unless_allowed(results, trait):
    write_run(results, "lxc", 9, [memory(1, 80)], identity={trait: "other"})
    message = refusal("compare", results)
    assert f"{trait}: " in message
    assert "other (1 boot of lxc)" in message
    entries, document = compared(results, "--allow-unlike")
    assert entries[f"lxc {trait} other", MEMORY]["mean"] == 80
    assert sorted(one["n"] for (_, name), one in entries.items() if name == MEMORY)[:2] == [1, 3]
    assert any("As you asked" in warning for warning in document["warnings"])


def test_one_plan_is_picked_from_a_card_with_two(results):
    newer = {"identity": {"plan": "c3c3"}, "plan": {"workload.seconds": 60}}
    write_run(results, "lxc", 9, [memory(1, 500)], **newer)
    message = refusal("compare", results)
    assert "workload.seconds is unset against 60" in message
    assert "--only-plan newest" in message
    assert "made with different plans" in refusal("compare", results, "--only-plan", "newest")
    write_run(results, "baseline", 9, [memory(1, 400)], **newer)
    assert compared(results, "--only-plan", "newest")[0]["lxc", MEMORY]["difference"] == 100
    assert compared(results, "--only-plan", "b2")[0]["lxc", MEMORY]["n"] == 3


@pytest.mark.parametrize(
    ("cpu", "no_verdict", "notice"),
    [("emulated", "emulated", "emulated"), ("virtual", None, "not a board")],
)
def test_a_guest_is_named_and_emulated_times_get_no_verdict(tmp_path, cpu, no_verdict, notice):
    results = write_results(tmp_path / "r", reality={"cpu": cpu}, seconds=2)
    entries, document = compared(results)
    assert entries["docker", MEMORY]["verdict"] == "worse"
    assert entries["docker", "boot.first_message"]["no_verdict"] == no_verdict
    assert notice in document["warnings"][0]
    assert compared(saved(tmp_path, ctbench("export", results).stdout))[0] == entries


def test_storage_needs_no_repeats(tmp_path):
    entries, _ = compared(write_results(tmp_path, boots=1, seconds=2))
    assert entries["lxc", "storage.total"]["verdict"] == "worse"
    assert entries["lxc", MEMORY]["no_verdict"] == "one boot"


def test_attached_power_and_unknown_suites_are_compared(tmp_path):
    for engine, watts in (("baseline", 3), ("novel", 4)):
        records = [measurement("pi", 1, {"pi.digits": value(watts, "", "new")}), {"type": "later"}]
        folder = write_run(tmp_path, engine, 2, records)
        attached = {"pi.power": value(watts, "W", "power")}
        lines = [measurement("pi", 1, attached) | {"type": "attachment"}, {"type": "later"}]
        (folder / "power.jsonl").write_bytes(b"".join(map(encode, lines)))
    entries, _ = compared(tmp_path)
    assert entries["novel", "pi.power"]["difference"] == 1
    assert entries["novel", "pi.digits"]["difference"] == 1
    ctbench("report", tmp_path, "-o", tmp_path / "report.html")


@pytest.mark.parametrize(("boots", "iterations"), [(1, 10), (3, 3)])
def test_growth_is_named_with_its_owner(tmp_path, boots, iterations):
    results = write_results(
        tmp_path, boots=boots, iterations=iterations, seconds=2, leaks={"lxc": 0.9}
    )
    (growth,) = compared(results)[1]["growth"]
    assert (growth["engine"], growth["metric"], growth["owner"]) == ("lxc", MEMORY, "helpers")
    assert growth["per_iteration"] == pytest.approx(0.8, abs=0.2)


def test_a_low_first_iteration_is_not_growth(tmp_path):
    for engine in ("baseline", "docker"):
        for boot in range(5):
            write_run(tmp_path, engine, boot, [memory(i, 80 - 9 * (i == 1)) for i in range(1, 7)])
    assert compared(tmp_path)[1]["growth"] == []


def test_leftovers_are_named(results):
    left = [{"what": "process", "name": "dbus-daemon", "owner": "helpers"}]
    write_run(results, "lxc", 9, [memory(1, 80, leftovers=left)])
    assert "process dbus-daemon (owner: helpers)" in ctbench("compare", results).stderr


def test_an_empty_folder_is_refused(tmp_path):
    assert "no runs here" in refusal("compare", tmp_path)


@cards.needs("sfdisk", "mformat", "mcopy")
def test_an_image_file_reads_as_its_folder(results, tmp_path):
    files = {
        f"ctbench/results/{file.relative_to(results)}": file.read_bytes()
        for file in results.rglob("*.jsonl")
    }
    cards.image(tmp_path / "card.wic", files)
    assert compared(tmp_path / "card.wic")[0] == compared(results)[0]


@pytest.mark.parametrize(
    "record",
    [
        measurement("idle", "first", {}),
        measurement("idle", 1, {"m": value(1) | {"compare_with": ["other"]}}),
        measurement("idle", 1, {}, throttled="hot"),
        {"type": "problem"},
    ],
)
def test_a_record_of_the_wrong_shape_is_refused_with_its_file(tmp_path, record):
    write_run(tmp_path, "baseline", 2, [record])
    assert "records.jsonl: a record is not in the result format" in refusal("compare", tmp_path)


def test_a_meters_energy_for_each_unit_of_work_has_one_name_and_answers_to_both(tmp_path):
    old, new = "application.energy_per_message", "application.energy_per_unit"
    for engine, name in (("baseline", old), ("lxc", new)):
        folder = write_run(tmp_path, engine, 2, [measurement("application", 1, {})])
        attached = measurement("application", 1, {name: value(len(engine), "mJ", "power")})
        (folder / "power.jsonl").write_bytes(encode(attached | {"type": "attachment"}))
    entries, _ = compared(tmp_path, "--metric", old)
    assert {name: one["difference"] for (_, name), one in entries.items()} == {new: -5}
