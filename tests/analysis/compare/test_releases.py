"""Two builds of one engine: which runs are alike, and what `--against` makes of them."""

import csv
import io
import shutil

import pytest
from support.commands import compared, ctbench, refusal, saved, table
from support.synthetic import IDENTITY, measurement, value, write_run

MEMORY = "workload.memory_corrected"


def release(root, size, version="1.0", engine="lxc", first=2, **options):
    for boot in range(3):
        records = [
            {"type": "settings", "settings": {"version": version}},
            measurement("workload", 1, {MEMORY: value(size + boot / 10)}),
        ]
        write_run(root, engine, first + boot, records, **options)
    return root


@pytest.fixture(autouse=True)
def budget(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    saved(tmp_path, f'[[limit]]\nmetric = "{MEMORY}"\nmax_regression = "3 MiB"', "b.toml")


def gate(*arguments, status):
    return " ".join(
        ctbench("check", *arguments, "--budget", "b.toml", status=status).output.split()
    )


def test_an_engine_is_set_against_itself_and_what_changed_is_named(tmp_path):
    payload = IDENTITY["payload"]
    release(tmp_path / "old", 50, identity={"payload": f"{payload}+aaaa"})
    changed = {"payload": f"{payload[:-1]}f+bbbb", "kernel": "6.19"}
    release(tmp_path / "new", 60, "2.0", identity=changed)
    entries, document = compared("new", "--against", "old")
    entry = entries["lxc", MEMORY]
    assert (entry["difference"], entry["verdict"]) == (pytest.approx(10), "worse")
    assert {one["what"]: (one["before"], one["after"]) for one in document["changes"]} == {
        "engine version": ("1.0", "2.0"),
        "kernel": ("6.18.0", "6.19"),
        "payload": (payload, f"{payload[:-1]}f"),
        "application": ("aaaa", "bbbb"),
    }
    for style in ("table", "markdown"):
        text = ctbench("compare", "new", "--against", "old", "--format", style).stdout
        assert "Since old, worse: lxc (Memory)" in text
        assert "engine version: 1.0 → 2.0 (lxc)" in text
    assert "engine version: 1.0 → 2.0" in gate("new", "--against", "old", status=1)


def test_several_releases_are_a_trend_and_small_steps_add_up(tmp_path):
    for name, size in (("v1", 50), ("v2", 52), ("v3", 54)):
        release(tmp_path / name, size, name)
    against = ("--against", "v1", "--against", "v2")
    entries, document = compared("v3", *against)
    assert entries["lxc", MEMORY]["against"] == "v2"
    assert [round(one["difference"]) for one in document["trend"]] == [4, 2]
    rows = csv.DictReader(io.StringIO(ctbench("compare", "v3", *against, "--format", "csv").stdout))
    assert [row["against"] for row in rows] == ["v1", "v2"]
    gate("v3", "--against", "v2", status=0)
    summary = gate("v3", *against, "--format", "markdown", status=1)
    assert f"| broken | lxc | {MEMORY} | max regression 3 MiB since v1 |" in summary


def test_paths_that_complete_each_other_are_one_release(tmp_path):
    for name, engine in (("a", "lxc"), ("b", "docker")):
        release(tmp_path / name, 50, engine=engine)
    release(tmp_path / "new", 50)
    against = ("--against", "a", "--against", "b")
    entries, document = compared("new", *against)
    assert (document["against"], entries["docker", MEMORY]["no_verdict"]) == (["a, b"], "no data")
    assert "docker missing" in gate("new", *against, status=1)


def test_results_do_not_pass_against_themselves(tmp_path):
    new = release(tmp_path / "new", 50)
    shutil.copytree(new, "copy")
    ctbench("export", new, "-o", "new.csv")
    for same in ("new", new, "copy", "new.csv", min((new / "lxc").iterdir())):
        assert "the same ones" in gate("new", "--against", same, status=2)
    tables = [table(tmp_path, name, lxc=(1, 2)) for name in ("1.csv", "2.csv")]
    assert "the same ones" in refusal("compare", tables[0], "--against", tables[1])


def test_a_baseline_may_serve_both_releases(tmp_path):
    for name in ("old", "new"):
        release(tmp_path / name, 50)
    release(tmp_path / "base", 40, engine="baseline")
    said = gate("new", "base", "--against", "old", "--against", "base", status=0)
    assert "exactly the same samples of baseline" in said


def test_releases_with_nothing_in_common_are_refused(tmp_path):
    old = table(tmp_path, "old.csv", docker=(1, 2))
    assert "no engine has" in refusal("compare", table(tmp_path, lxc=(1, 3)), "--against", old)


def applications(*names, archive="a.tar"):
    return {f"application.{name}.image": archive for name in names}


@pytest.mark.parametrize(
    ("plan", "digest", "words"),
    [
        (applications("db", "web") | {"label": "again"}, "c3", None),
        (applications("db", "web", archive="renamed.tar"), "c3", None),
        (applications("db", "web") | {"label": "again", "iterations": 9}, "c3", "iterations is"),
        (applications("db", "web", archive="payload"), "c3", "image is a.tar against payload"),
        (applications("web", "db"), IDENTITY["plan"], "order of start is db, web against web, db"),
    ],
)
def test_names_do_not_make_runs_unlike_and_the_order_of_start_does(tmp_path, plan, digest, words):
    release(tmp_path / "old", 50, engine="baseline", plan=applications("db", "web"))
    release(tmp_path / "old", 50, plan=applications("db", "web"))
    release(tmp_path / "new", 50, first=5, plan=plan, identity={"plan": digest})
    for paths in (("old", "new"), ("new", "--against", "old")):
        assert words in refusal("compare", *paths) if words else compared(*paths)[0]


def test_two_versions_in_one_folder_are_never_averaged(tmp_path):
    release(tmp_path / "r", 40, engine="baseline")
    release(release(tmp_path / "r", 50), 90, "2.0", first=5)
    assert "version: 1.0 (3 boots of lxc) against 2.0" in refusal("compare", "r")
    for waiver in (["--allow-unlike"], ["--allow-different", "version"]):
        means = {engine: one["mean"] for (engine, _), one in compared("r", *waiver)[0].items()}
        assert means == pytest.approx({"lxc 1.0": 50.1, "lxc 2.0": 90.1})
    saved(tmp_path, f'engines = ["lxc"]\n[[limit]]\nmetric = "{MEMORY}"\nmax = 60', "b.toml")
    assert "1 of 2 limits held; 1 broken" in gate("r", "--allow-unlike", status=1)


def test_waiving_one_likeness_leaves_the_others(tmp_path):
    release(tmp_path / "old", 50)
    release(tmp_path / "new", 50, identity={"board": "other", "plan": "b2" * 20 + "ff" * 12})
    said = gate("new", "--against", "old", "--allow-different", "board", status=2)
    assert ("b2ffff" in said, "board:" in said) == (True, False)
    both = ("--allow-different", "board", "--allow-different", "plan")
    assert "they differ in board" in gate("new", "--against", "old", *both, status=0)


def test_a_release_may_not_change_the_architecture(tmp_path):
    for name, architecture in (("old", "armv7l"), ("new", "aarch64")):
        release(tmp_path / name, 50, reality={"architecture": architecture})
    assert "architecture: armv7l" in refusal("compare", "new", "--against", "old")


def test_drift_from_one_release_into_the_next_gets_no_verdict(tmp_path):
    def drifting(name, start):
        rows = (f"lxc,m,{start + boot + boot % 2 / 5},ms,{boot}\n" for boot in range(5))
        return saved(tmp_path, "engine,metric,value,unit,boot\n" + "".join(rows), name)

    entries, document = compared(drifting("new.csv", 105), "--against", drifting("old.csv", 100))
    assert entries["lxc", "m"]["no_verdict"] == "may be drift"
    assert "this may be drift" in document["warnings"][0]
