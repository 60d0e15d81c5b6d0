"""What is said of results from somebody's own system."""

from pathlib import Path

from support import synthetic
from support.commands import compared, ctbench

from ctbench.formats import records

KEPT = Path(__file__).parents[2] / "data/ssh/results"


def visited(folder, rebooted=True, **others):
    synthetic.write_results(folder, ("baseline", "docker"), iterations=1)
    seen = {"seconds": 10, "cpu_s": {"cron.service": 0.01, "snapd.service": 0.5}}
    for file in folder.rglob("records.jsonl"):
        header, *rest = records.decode(file.read_bytes()).records
        header["visit"] = {"rebooted": rebooted, "held": []}
        for record in (one for one in rest if one.get("suite") == "idle"):
            record["others"] = seen | {"timers": [], "logged_in": False} | others
        file.write_bytes(b"".join(map(records.encode, [header, *rest])))
    return folder


def words(*arguments):
    return " ".join(ctbench(*arguments).stdout.split())


def test_it_is_said_to_be_the_owners_system_with_what_else_ran(tmp_path):
    said = words("compare", visited(tmp_path / "quiet"))
    assert "its own system, and not a ctbench image" in said
    assert "2 other units ran" in said
    assert "snapd.service (5.0 %), cron.service (0.1 %)" in said
    assert "logged in" not in said
    assert compared(tmp_path / "quiet")[0]["docker", "idle.memory_corrected"]["verdict"] == "worse"

    said = words("compare", visited(tmp_path / "busy", timers=["apt-daily.timer"], logged_in=True))
    assert "fired during measurements: apt-daily.timer" in said
    assert "logged in during 6 of 6" in said


def test_with_no_reboot_there_are_ranges_and_no_verdicts_even_from_a_table(tmp_path):
    results = visited(tmp_path / "results", rebooted=False)
    (table := tmp_path / "samples.csv").write_text(ctbench("export", results).stdout)
    for source in (results, table):
        entries = [one for one in compared(source)[0].values() if one["n"]]
        assert {(one["no_verdict"], one["difference_low"]) for one in entries} == {
            ("no reboot", None)
        }
        assert all(one["min"] <= one["mean"] <= one["max"] for one in entries)


def test_a_real_visit_with_a_power_cut_gives_verdicts_from_every_round():
    entries, _ = compared(KEPT)
    for engine in ("docker", "podman"):
        memory = entries[engine, "workload.memory_corrected"]
        assert (memory["n"], memory["verdict"]) == (2, "worse")
        assert abs(entries[engine, "storage.store"]["percent"]) < 2
    said = ctbench("compare", KEPT)
    assert "owner-tick.timer" in said.stdout
    assert "podman: 1 run ended early" in said.stderr
