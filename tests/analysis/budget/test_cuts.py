"""Power cuts on the host. The runs are synthetic."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom, binomtest
from support import synthetic
from support.commands import compared, ctbench, refusal, saved
from support.synthetic_lifetime import cut, write_engine

from ctbench.analysis.stats.statistics import share_interval

BAD = ["old"] * 6 + ["new"] * 8 + ["mended"] * 2 + ["wiped"] + ["damaged"] * 3
GOOD = ["old"] * 9 + ["new"] * 11
ALARM = "docker ran with damaged files after 3 of 20 power cuts."


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    root = tmp_path_factory.mktemp("cuts")
    for engine, cuts in {"baseline": (), "docker": BAD, "balena": GOOD}.items():
        write_engine(root, engine, cuts=cuts, changes=())
    return root


def budget(folder, rule='max = "20 %"', metric="cuts.needing_a_visit"):
    return saved(folder, f'[[limit]]\nmetric = "{metric}"\n{rule}\n', "budget.toml")


def words(result):
    return " ".join(result.output.split())


@given(st.integers(1, 300).flatmap(lambda n: st.tuples(st.integers(0, n), st.just(n))))
def test_the_interval_is_scipys_exact_one(counts):
    assert share_interval(*counts) == pytest.approx(binomtest(*counts).proportion_ci(), abs=1e-9)


@pytest.mark.parametrize("truth", [0.01, 0.1, 0.17, 0.5, 0.93])
def test_the_interval_holds_the_truth_at_least_95_times_in_100(truth):
    held = [
        k for k in range(21) if share_interval(k, 20).low <= truth <= share_interval(k, 20).high
    ]
    assert binom.pmf(held, 20, truth).sum() >= 0.95


def test_cuts_are_counted_and_are_no_boots(results):
    entries, document = compared(results, results)
    docker = document["cuts"]["engines"]["docker"]
    counts = {"n": 20, "old": 6, "new": 8, "mended": 2, "wiped": 1, "damaged": 3}
    shares = {"percent": 20, "percent_low": 5.733, "percent_high": 43.661}
    assert docker == pytest.approx(counts | shares | {"needing_a_visit": 4}, abs=1e-3)
    assert list(document["cuts"]["engines"]) == ["balena", "docker"]
    assert entries["docker", "workload.memory_corrected"]["n"] == 3
    assert document["warnings"] == ["The database and the serial peer were simulated."]


@pytest.mark.parametrize("command", ["compare", "choose", "check"])
@pytest.mark.parametrize("form", ["table", "markdown"])
def test_every_command_tells_of_damage_and_of_what_is_not_modelled(
    results, tmp_path, command, form
):
    more = ["--budget", budget(tmp_path, "max = 1000", "storage.total")] * (command == "check")
    more += ["--details"] if command != "compare" else []
    said = words(ctbench(command, results, "--format", form, *more))
    for part in (ALARM, "0 % (0 to 17)", "20 % (6 to 44)", "own controller"):
        assert part in said


def test_csv_stays_one_table_and_the_counts_stand_beside_it(results):
    result = ctbench("compare", results, "--format", "csv")
    assert ALARM in result.stderr
    assert "cut" not in result.stdout


def test_cuts_can_be_asked_for_by_name(results):
    assert ALARM in words(ctbench("compare", results, "--metric", "cuts.*"))
    assert ALARM not in words(ctbench("compare", results, "--metric", "storage.*"))


@pytest.mark.parametrize(
    ("most", "fit", "out", "undecided"),
    [
        (50, ["balena", "docker"], [], []),
        (17, ["balena"], [], ["docker"]),
        (5, [], ["docker"], ["balena"]),
    ],
)
def test_a_budget_holds_the_whole_interval_to_its_limit(
    results, tmp_path, most, fit, out, undecided
):
    options = ("--budget", budget(tmp_path, f'max = "{most} %"'))
    result = ctbench("choose", results, *options, "--format", "json", status=int(not fit))
    said = json.loads(result.stdout)
    assert (said["fit"], [*said["ruled_out"]], [*said["undecided"]]) == (fit, out, undecided)
    assert ALARM in said["answer"]
    ctbench("check", results, *options, status=int(len(fit) < 2))


def test_that_many_more_cuts_do_tell(tmp_path):
    limit = budget(tmp_path, 'max = "5 %"')
    for count, status in ((20, 1), (71, 1), (72, 0)):
        root = write_engine(tmp_path / str(count), "docker", boots=1, cuts=["new"] * count)
        said = words(ctbench("check", root, "--budget", limit, status=status))
        assert (f"about {72 - count} more cut" in said) == bool(status)


def test_an_engine_that_was_never_cut_does_not_pass(tmp_path):
    root = write_engine(tmp_path / "results", "docker")
    assert "never cut" in words(ctbench("check", root, "--budget", budget(tmp_path), status=1))


@pytest.mark.parametrize(
    ("rule", "metric", "remedy"),
    [
        ("max = 0.2", "cuts.damaged", '"20 %"'),
        ('max_overhead = "5 %"', "cuts.*", '"20 %"'),
        ('max = "5 %"', "cuts.visit", "cuts.needing_a_visit"),
    ],
)
def test_a_limit_that_fits_no_share_is_refused(results, tmp_path, rule, metric, remedy):
    assert remedy in refusal("check", results, "--budget", budget(tmp_path, rule, metric))


@pytest.mark.parametrize("boots", [0, 1])
@pytest.mark.parametrize("others", [(), ("balena",), ("baseline",)])
def test_counts_need_no_baseline_and_no_second_boot(tmp_path, boots, others):
    root = write_engine(tmp_path / "results", "docker", boots=boots, cuts=BAD, changes=())
    for engine in others:
        write_engine(root, engine, boots=boots, changes=())
    assert compared(root)[1]["cuts"]["engines"]["docker"]["damaged"] == 3
    assert ALARM in words(ctbench("compare", root))
    assert ALARM in words(ctbench("choose", root, status=1 - boots))
    ctbench("check", root / "docker", "--budget", budget(tmp_path, 'max = "50 %"'))
    if not boots or "baseline" not in others:  # The others would draw figures, which is slow.
        ctbench("report", root, "-o", tmp_path / "page.html")
        assert ALARM in (tmp_path / "page.html").read_text().partition('id="details"')[0]


def test_a_cut_that_could_not_be_judged_is_no_good_outcome(tmp_path):
    plan = {"update.cuts": 21}
    root = write_engine(tmp_path / "results", "docker", cuts=GOOD, plan=plan)
    lost = [synthetic.failed("cuts", 21, "no answer")]
    synthetic.write_run(root, "docker", 200, lost, role="cut", end="failed", plan=plan)
    warnings = " ".join(compared(root)[1]["warnings"])
    assert "1 failure among its cuts (no-work: no answer)" in warnings
    assert "only 20 of the plan's 21 power cuts" in warnings
    assert "failed" in ctbench("check", root, "--budget", budget(tmp_path), status=1).stdout


def test_cuts_of_another_plan_are_not_added_in(tmp_path):
    root = write_engine(tmp_path, "docker", cuts=GOOD)
    other = {"identity": {"plan": "c3" * 32}, "role": "cut"}
    synthetic.write_run(root, "docker", 50, [cut(1, "damaged")], **other)
    assert "--only-plan" in refusal("compare", root)
    assert compared(root, "--only-plan", "newest")[1]["cuts"]["engines"]["docker"]["n"] == 20


def test_what_the_device_said_stays_text_in_the_page(tmp_path):
    root = write_engine(tmp_path / "results", "docker", cuts=GOOD)
    record = cut(21, "damaged", detail="<b>app.py</b> is empty", means="<i>")
    synthetic.write_run(root, "docker", 200, [record], role="cut")
    ctbench("report", root, "-o", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert "&lt;b&gt;app.py&lt;/b&gt; is empty" in page
    assert "a pull or &lt;i&gt;" in page


def test_a_store_that_could_not_be_damaged_on_purpose_is_a_warning(tmp_path):
    root = write_engine(tmp_path, "docker", cuts=GOOD)
    assert "not proved" not in " ".join(compared(root)[1]["warnings"])
    rehearsal = synthetic.measurement("rehearsal", 1, {}, unmet=["its store had no file"])
    synthetic.write_run(root, "docker", 99, [rehearsal], role="cut")
    said = "docker: it is not proved that damage would be seen, since its store had no file."
    assert said in compared(root)[1]["warnings"]
