"""Whatever has happened to the results, the gate does not pass by accident."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import synthetic
from support.commands import compared, ctbench, refusal, saved, table
from support.synthetic import measurement, value, write_run

from ctbench.analysis.model import record_limits
from ctbench.formats.errors import InputError
from ctbench.formats.records import encode
from ctbench.formats.suites import workload

MEMORY = "workload.memory_corrected"
PROBLEM = {"type": "problem", "failure": {"kind": "engine", "detail": "no daemon"}}
HEAD = "engine,metric,value,unit\n"


def boot(root, engine, counter, size=55, **options):
    record = measurement("workload", 1, {MEMORY: value(size + counter / 10)})
    return write_run(root, engine, counter, [record], **options)


def boots(root, engine, size=55, counters=(2, 3, 4)):
    return [boot(root, engine, counter, size) for counter in counters]


@pytest.fixture
def results(tmp_path):
    boots(tmp_path / "results", "baseline", 50)
    boots(tmp_path / "results", "lxc")
    return tmp_path / "results"


@pytest.fixture
def gate(tmp_path):
    def run(*arguments, status, rule='max_overhead = "20 MiB"', metric=MEMORY):
        budget = saved(tmp_path, f'[[limit]]\nmetric = "{metric}"\n{rule}\n', "budget.toml")
        return " ".join(
            ctbench("check", *arguments, "--budget", budget, status=status).output.split()
        )

    return run


def left(folder, *names):
    folder.mkdir(parents=True)
    for name in names:
        (folder / name).write_text("")


def torn(run):
    file = run / "records.jsonl"
    file.write_bytes(file.read_bytes().replace(b'"value":5', b'"value":4'))


def doubled(root):
    run = boots(root, "docker")[0]
    other = boot(root.parent / "other" / root.name, "docker", 2, 500)
    other.rename(run.with_name(f"{run.name}.copy2"))


# What befell docker, and the outcome.
MISHAPS = {
    "nested deeper": (
        lambda r: boots(r / "card2" / "ctbench" / "results", "docker", 150),
        "broken",
    ),
    "only a journal": (lambda r: left(r / "docker" / "0002-aa", "journal.txt"), "failed"),
    "empty records": (lambda r: left(r / "docker" / "0002-aa", "records.jsonl"), "failed"),
    "an empty run": (lambda r: (boots(r, "docker"), left(r / "docker" / "0005-aa")), "failed"),
    "an empty folder": (lambda r: left(r / "docker"), "missing"),
    "only a console": (lambda r: (r / "docker.console.log").write_text("panic"), "missing"),
    "only set up": (lambda r: write_run(r, "docker", 1, [], role="setup"), "missing"),
    "no daemon": (lambda r: write_run(r, "docker", 2, [PROBLEM], end="failed"), "failed"),
    "set-up failed": (
        lambda r: (boots(r, "docker"), write_run(r, "docker", 5, [], role="setup", end="failed")),
        "failed",
    ),
    "cut short": (lambda r: (boots(r, "docker"), boot(r, "docker", 5, end=None)), "failed"),
    "another suite failed": (
        lambda r: (boots(r, "docker"), write_run(r, "docker", 5, [synthetic.failed("disk", 1)])),
        "failed",
    ),
    "a boot is gone": (lambda r: boots(r, "docker", counters=(2, 4)), "missing"),
    "two copies differ": (doubled, "missing"),
    "a record is damaged": (lambda r: torn(boots(r, "docker")[0]), "missing"),
}


@pytest.mark.parametrize("mishap", MISHAPS)
def test_no_mishap_passes_as_runs_or_as_their_export_or_their_copy(
    results, gate, mishap, monkeypatch
):
    monkeypatch.setenv("XDG_STATE_HOME", str(results.parent))
    befall, outcome = MISHAPS[mishap]
    gate(results, status=0)
    befall(results)
    exported, copy = results.with_name("e.csv"), results.with_name("copy")
    ctbench("export", results, "-o", exported)
    ctbench("collect", results, "-o", copy)
    other = "missing" if outcome == "failed" else "failed"
    for path in (results, exported, copy)[: 2 if "console" in mishap else 3]:
        assert f"docker {outcome} " in gate(path, "--allow", other, status=1)
    assert compared(exported)[0] == compared(results)[0]


def test_a_failure_can_be_allowed_and_the_baselines_counts_too(results, gate):
    boot(results, "baseline", 5, 50, end=None)
    assert "cut short" in gate(results, status=1)
    assert "failed, allowed" in gate(results, "--allow", "failed", status=0)
    gate(results, rule="max = 70", status=0)


def test_a_set_up_that_succeeded_at_the_second_try_is_no_failure(results, gate):
    write_run(results, "lxc", 0, [PROBLEM], role="setup", end="failed")
    write_run(results, "lxc", 1, [], role="setup")
    gate(results, status=0)


def test_a_failure_is_not_a_missing_metric(tmp_path, gate):
    write_run(tmp_path / "r", "lxc", 2, [PROBLEM], end="failed")
    assert "no daemon" in gate(tmp_path / "r", "--allow", "missing", rule="max = 70", status=1)


def test_a_stray_run_hides_nothing_and_litter_adds_nothing(results, gate):
    run = boots(results, "docker", 150)[0]
    shutil.copytree(run, results / run.name)
    left(results / "__MACOSX" / "kvm" / "0002-aa", "._records.jsonl")
    left(results / "figures", "memory.svg")
    (results / "again").symlink_to(results)
    assert "1 of 2 limits held; 1 broken" in gate(results, status=1)


def test_what_cannot_be_looked_into_is_named(results, gate):
    (results / "docker.zip").write_bytes(b"PK")
    assert "Not opened" in gate(results, status=0)
    (results / "docker").symlink_to("unplugged")
    assert "leads nowhere" in gate(results, status=2)


def test_an_engine_that_only_plan_sets_aside_is_missing(results, gate):
    boot(results, "docker", 2, identity={"plan": "c3c3"})
    assert "docker missing" in gate(results, "--only-plan", "b2", status=1)


def test_the_baseline_is_judged_only_when_named(results, gate):
    assert "only results are the baseline's" in gate(
        results / "baseline", rule="max = 70", status=2
    )
    gate(results / "baseline", rule='max = 70\nengines = ["baseline"]', status=0)


def test_a_required_fact_is_checked(results, gate):
    facts = {"facts": {"seccomp": "on"}}
    write_run(results, "lxc", 5, [measurement("isolation", 1, {}, **facts)])
    rule = 'max = 70\n[[require]]\nfact = "seccomp"\nis = "{}"'
    gate(results, rule=rule.format("on"), status=0)
    assert "broken" in gate(results, rule=rule.format("off"), status=1)


@pytest.mark.parametrize(("size", "status"), [(90, 1), (0, 0)])
def test_allowed_doubt_has_a_limit_even_over_a_baseline_of_zero(tmp_path, gate, size, status):
    path = table(tmp_path, baseline=(0, 0, 0), lxc=[size] * 3)
    gate(path, "--allow", "inconclusive", rule='max_overhead = "5 %"', metric="m", status=status)


def test_copies_that_differ_are_named(results, gate):
    exported = saved(results.parent, ctbench("export", results).stdout.replace("55.2", "45.2"))
    assert "Two copies of lxc/0002" in gate(results, exported, status=1)
    doubled(results)
    assert "Two copies of docker/0002" in gate(results, status=1)


def test_an_earlier_copy_of_a_run_is_no_conflict(results, gate, tmp_path):
    early = Path(shutil.copytree(results, tmp_path / "early"))
    for file in early.rglob("*.jsonl"):
        file.write_bytes(file.read_bytes()[:-30])
    assert "Warning" not in gate(early, results, status=0)


@pytest.mark.parametrize(
    "again",
    [
        HEAD + "\nbaseline,m,900,ms\nlxc,m,930,ms\n",
        "value;unit;metric;engine\n0.93;s;M;LXC\n0.9;s;m;Baseline\n",
    ],
)
def test_a_table_given_twice_counts_once(tmp_path, again):
    once = saved(tmp_path, HEAD + "baseline,m,900,ms\nlxc,m,930,ms\n", "a.csv")
    entries, document = compared(once, saved(tmp_path, again))
    assert entries["lxc", "m"]["n"] == 1
    assert "counted once" in document["warnings"][0]


def test_so_does_a_part_of_one(tmp_path):
    one = table(tmp_path, "1.csv", baseline=(1, 2), lxc=(3, 4))
    other = table(tmp_path, "2.csv", baseline=(1, 2), docker=(3, 4))
    joined = saved(tmp_path, one.read_text() * 2)
    for paths in ((one, other), [joined]):
        assert compared(*paths)[0]["lxc", "m"]["baseline_n"] == 2


def test_a_value_may_recur_by_chance(tmp_path):
    days = [table(tmp_path, f"{size}.csv", baseline=[5], lxc=[size]) for size in (6, 7)]
    assert compared(*days)[0]["lxc", "m"]["baseline_n"] == 2


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("baseline,m,900,ms\nlxc,m,2,\n", "line 3: the row has no unit"),
        ("baseline,m,9,\nlxc,m,2,s\n", "line 2: the row has no unit"),
        ("baseline,m,9,MiB\nlxc,m,-9999,MiB\n", "line 3: m cannot be -9999 MiB"),
        ("baseline,m,9,ms\nlxc,m,-1,ms\n", "m cannot be -1 ms"),
        ("baseline,idle.cpu,9,%\nlxc,idle.cpu,-0.5,%\n", "cannot be -0.5 %"),
        ("," * 200_000, "line 2: the line is longer than the limit"),
    ],
    ids=range(6),
)
def test_a_table_that_cannot_be_meant_is_refused(tmp_path, rows, words):
    assert words in refusal("compare", saved(tmp_path, HEAD + rows))


def test_an_engines_unit_need_be_said_only_once(tmp_path):
    path = saved(tmp_path, HEAD + "baseline,m,900,ms\nlxc,m,2,s\nlxc,m,4,\n")
    assert compared(path)[0]["lxc", "m"]["mean"] == 3000


@pytest.mark.parametrize(
    ("record", "words"),
    [
        (measurement("idle", 1, {"m": value(-5)}), "m cannot be -5 MiB"),
        (measurement("idle", 1, {"m": value(1e200)}), "line 2: a number is beyond"),
        (measurement("idle", 10**40, {}), "line 2: a number is beyond"),
        (measurement("workload", 1, {MEMORY: value(5, better="higher")}), "higher is better"),
    ],
)
def test_an_impossible_record_is_refused(results, record, words):
    write_run(results, "lxc", 9, [record])
    assert words in refusal("compare", results)


def test_a_further_unit_may_read_below_zero_since_it_is_a_difference(results):
    each = workload.CPU_EXTRA
    write_run(results, "lxc", 9, [measurement("workload", 1, each.of(-0.02))])
    assert compared(results, "--all")[0]["lxc", each.name]["mean"] == -0.02


def test_records_have_limits(results):
    file = boot(results, "lxc", 9) / "records.jsonl"
    file.write_bytes(b"x\n" * 200_000)
    assert "100,000 lines" in refusal("compare", results)
    file.write_bytes(b"[]," * 3_000_000)
    assert "5,000,000 values" in refusal("compare", results)


@given(st.text('[]{}"\\1e9', max_size=80), st.integers(25, 40))
def test_only_real_nesting_counts(text, depth):
    nested = text
    for _ in range(depth - 1):
        nested = [nested]
    try:
        record_limits.require_within(encode({text: nested}), Path(), "")
    except InputError:
        assert depth > record_limits.NESTING_LIMIT
    else:
        assert depth <= record_limits.NESTING_LIMIT


@pytest.mark.parametrize("wrong", [["empty"], ["absent"], ["results", "--no-such-option"]])
def test_no_stale_junit_file_survives_an_error(results, gate, wrong, monkeypatch):
    monkeypatch.chdir(results.parent)
    Path("empty").mkdir()
    gate(results, "--junit", "check.xml", status=0)
    gate(*wrong, "--junit=check.xml", status=2)
    assert not Path("check.xml").exists()


def test_no_output_overwrites_results(results, gate, tmp_path):
    records = next(results.rglob("records.jsonl"))
    summary, image, link = records.with_name("summary.txt"), tmp_path / "card.img", tmp_path / "l"
    summary.write_text("idle")
    image.write_bytes(bytes(512))
    link.hardlink_to(records)
    elsewhere = boot(tmp_path / "other", "lxc", 2) / "records.jsonl"
    assert "is also an input" in refusal("export", results, "-o", records)
    for file in (records, summary, image, link, elsewhere):
        before = file.read_bytes()
        refusal("export", results, "-o", file)
        gate(results, "--junit", file, status=2)
        assert file.read_bytes() == before
    for _ in range(2):
        ctbench("export", results, "-o", results / "samples.csv")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_an_error(results):
    assert "/dev/full: No space" in refusal("export", results, "-o", "/dev/full")
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "ctbench", "plan", "smoke"]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, "Traceback" in done.stderr) == (2, False)
