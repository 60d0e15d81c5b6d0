"""An exported table is refused, or set apart, wherever its runs would be."""

import csv
import io

import pytest
from support.commands import compared, ctbench, refusal, saved
from support.synthetic import measurement, value, write_run

MEMORY = "idle.memory_corrected"


def boots(root, engine, mib, first=1, cores="4", **header):
    header["reality"] = {"ram_mib": 990} | header.get("reality", {})
    for boot in range(3):
        settings = {"type": "settings", "settings": {"cores": cores}}
        found = measurement("idle", 1, {MEMORY: value(mib + boot % 2 / 10, "MiB", "memory")})
        write_run(root, engine, first + boot, [settings, found], **header)
    return root


def exported(folder, *options):
    return saved(folder.parent, ctbench("export", folder, *options).stdout, f"{folder.name}.csv")


@pytest.mark.parametrize(
    ("trait", "other"),
    [
        ("plan", {"identity": {"plan": "c3"}, "plan": {"workload.rate": 5}}),
        ("payload", {"identity": {"payload": "d4"}}),
        ("kernel", {"identity": {"kernel": "next"}}),
        ("board", {"identity": {"board": "another"}}),
        ("ram", {"reality": {"ram_mib": 123}}),
        ("cores", {"cores": "2"}),
        ("cpu", {"reality": {"cpu": "virtual"}}),
    ],
)
def test_each_trait_survives_an_export(tmp_path, trait, other):
    base, lxc = boots(tmp_path / "a", "baseline", 50), boots(tmp_path / "b", "lxc", 60, **other)
    for paths in ((exported(base), lxc), (exported(base), exported(lxc))):
        assert f"--allow-different {trait} " in refusal("compare", *paths)


def test_an_export_of_another_plan_is_no_earlier_release(tmp_path):
    old = boots(tmp_path / "old", "lxc", 50, identity={"plan": "c3"}, plan={"workload.rate": 5})
    new = boots(tmp_path / "new", "lxc", 40)
    assert "--allow-different plan" in refusal("compare", new, "--against", exported(old))


def test_a_like_export_needs_no_warning_and_says_what_changed(tmp_path):
    old = boots(tmp_path / "old", "lxc", 50, identity={"kernel": "former"})
    new = boots(tmp_path / "new", "lxc", 40)
    (_, from_runs), (_, from_table) = (compared(new, "--against", x) for x in (old, exported(old)))
    assert [change["what"] for change in from_table["changes"]] == ["kernel"]
    assert len(from_table["warnings"]) == len(from_runs["warnings"])


def test_joined_exports_of_unlike_runs_stand_side_by_side(tmp_path):
    first = boots(boots(tmp_path / "a", "baseline", 50), "lxc", 60)
    second = boots(tmp_path / "b", "lxc", 90, first=4, cores="2")
    joined = saved(tmp_path, exported(first).read_text() + exported(second).read_text())
    assert "cores" in refusal("compare", joined)
    again = saved(tmp_path, ctbench("export", joined, "--allow-unlike").stdout, "again.csv")
    for paths in ([first, second], [joined], [again]):
        entries = compared(*paths, "--allow-unlike")[0]
        means = {engine: round(entry["mean"]) for (engine, _), entry in entries.items()}
        assert means == {"lxc cores 4": 60, "lxc cores 2": 90}


def test_damaged_traits_are_refused(tmp_path):
    text = exported(boots(tmp_path / "a", "lxc", 50)).read_text()
    assert "line 2: ctbench_traits" in refusal("export", saved(tmp_path, text.replace("}}", "}")))


def test_the_failures_in_an_older_table_keep_only_our_own_words(tmp_path):
    ended = "dead-container: the container app has ended"
    text = (
        "engine,metric,value,ctbench_kind,ctbench_note\n"
        f"lxc,m,,memory,failed: {ended}. Its log: S3cret\n"
        f"lxc,(engine),,,failed: 1 boot failed ({ended}. Its log: S3cret)\n"
    )
    done = ctbench("export", saved(tmp_path, text))
    assert "S3cret" not in done.output
    notes = [row["ctbench_note"] for row in csv.DictReader(io.StringIO(done.stdout))]
    assert [ended in note for note in notes] == [True, True]
