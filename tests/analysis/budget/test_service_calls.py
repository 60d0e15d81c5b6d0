"""Harmful seconds, service calls and faults on the host. The runs are synthetic."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import synthetic
from support.commands import compared, ctbench, refusal, saved
from support.synthetic_lifetime import write_engine

from ctbench.agent.updates import cut_moments
from ctbench.analysis.budget.service_calls import harmful_seconds
from ctbench.formats import cuts, planning
from ctbench.formats.suites import update

UPDATE_SECONDS = 10
YEAR_SECONDS = 365.25 * 24 * 3600
EVERY_KIND = "cuts = 10\nedge_cuts = 10\nboot_cuts = 2\nrunning_cuts = 2"


def words(result):
    return " ".join(result.output.split())


def judge(moment, start, end):
    """As a device would on which a cut does harm between these seconds of the update."""
    at = {"during": 0, "after": UPDATE_SECONDS}.get(moment["phase"], -1000) + moment["seconds"]
    found = {"change": "library", "means": "plain", "update_seconds": UPDATE_SECONDS}
    return moment | found | {"outcome": "wiped" if start <= at <= end else "old"}


def made(tmp_path, keys, start, end):
    plan = planning.load(str(saved(tmp_path, f"[update]\n{keys}", "plan.toml")))
    judged = []
    while len(judged) < cuts.wanted(plan, judged):
        moment = cut_moments.following(plan, judged, UPDATE_SECONDS, lambda: 5)
        judged.append(judge(moment, start, end))
    return judged


def results(tmp_path, judged, **options):
    root = write_engine(tmp_path / "results", "docker", **options)
    for number, cut in enumerate(judged, start=1):
        record = synthetic.measurement("cuts", number, {}, cut=cut)
        synthetic.write_run(root, "docker", 100 + number, [record], role="cut", **options)
    return root


def fleet(tmp_path, most, cuts_a_year=50):
    keys = f"updates_per_month = 4\npower_cuts_per_year = {cuts_a_year}\nservice_calls = {most}"
    return "--budget", saved(tmp_path, f"[device]\n{keys}", "budget.toml")


@given(st.integers(0, 2**32 - 1), st.floats(0.1, 30), st.floats(0.01, 9), st.integers(0, 12))
def test_the_range_holds_the_true_seconds(seed, start, length, aimed):
    moments = (cut_moments.sampled(seed, number, UPDATE_SECONDS) for number in range(1, 7))
    judged = [judge(moment, start, start + length) for moment in moments]
    for _ in range(aimed):
        judged.append(judge(cut_moments.aimed(judged, UPDATE_SECONDS), start, start + length))
    found = harmful_seconds(judged)
    assert found.low - 0.002 <= length <= found.high + 0.002


@pytest.mark.parametrize("seed", range(10))
def test_aimed_cuts_find_the_edges(tmp_path, seed):
    judged = made(tmp_path, f"cuts = 6\nedge_cuts = 14\nseed = {seed}", 4, 7)
    assert harmful_seconds(judged).value == pytest.approx(3, abs=0.25)


def test_aimed_cuts_search_the_end_of_an_update_that_is_much_shorter_than_the_time_after_it():
    found = {"change": "library", "means": "plain", "update_seconds": 1, "outcome": "old"}
    judged = [{"phase": "during", "seconds": 0.4} | found]
    for _ in range(2):
        judged.append(cut_moments.aimed(judged, 1) | found)
    assert ("during", 0.7) in [(cut["phase"], cut["seconds"]) for cut in judged]


def test_only_random_cuts_make_the_share_and_all_make_the_service_calls(tmp_path):
    judged = made(tmp_path, EVERY_KIND, 4, 7)
    assert [cut["phase"] for cut in judged[-4:]] == ["boot", "boot", "running", "running"]
    root = results(tmp_path, judged)
    counts = compared(root)[1]["cuts"]["engines"]["docker"]
    assert (counts["n"], counts["boot"]) == (10, {"n": 2, "harmful": 0})
    said = json.loads(ctbench("choose", root, *fleet(tmp_path, 5), "--format", "json").stdout)
    calls = said["device"]["engines"]["docker"]["service_calls"]
    assert calls["value"] == pytest.approx(1000 * 50 * 48 * 3 / YEAR_SECONDS, rel=0.1)
    assert "service calls a year in 1,000" in words(
        ctbench("check", root, *fleet(tmp_path, 0.1), status=1)
    )


def test_an_emulators_seconds_settle_only_a_limit_that_is_far_off(tmp_path):
    root = results(tmp_path, made(tmp_path, EVERY_KIND, 4, 7), reality={"cpu": "emulated"})
    ctbench("check", root, *fleet(tmp_path, 50))
    said = ctbench("choose", root, *fleet(tmp_path, 0.1), "--format", "json", status=1).stdout
    assert "emulated" in json.loads(said)["undecided"]["docker"][0]


def test_no_limit_holds_without_cuts_of_ordinary_running(tmp_path):
    root = results(tmp_path, made(tmp_path, "cuts = 4\nboot_cuts = 1", 0, 0))
    assert "update.running_cuts" in words(ctbench("check", root, *fleet(tmp_path, 5), status=1))


def test_a_device_that_stays_down_after_an_ordinary_cut_is_ruled_out(tmp_path):
    judged = made(tmp_path, EVERY_KIND, 0, 0)
    judged[-1]["outcome"] = "mended"
    result = ctbench("choose", results(tmp_path, judged), *fleet(tmp_path, 5), status=1)
    assert "did not come back by itself after 1 of 4 power cuts" in words(result)
    assert "about 25,000 service calls" in words(result)


def test_a_limit_on_service_calls_needs_the_rate_of_cuts(tmp_path):
    budget = saved(tmp_path, "[device]\nservice_calls = 3", "budget.toml")
    root = write_engine(tmp_path / "results", "docker")
    assert "without power_cuts_per_year" in refusal("check", root, "--budget", budget)


def with_faults(tmp_path, *every):
    common = {"change": "library", "means": "plain"}
    values = update.WIRE.at(**common).of(10)
    record = synthetic.measurement("update", 1, values, faults=[common | one for one in every])
    synthetic.write_run(tmp_path / "results", "docker", 1, [record])
    return tmp_path / "results"


@pytest.mark.parametrize(
    ("ending", "status", "said"),
    [
        ({"outcome": "retried", "old_release": "works"}, 0, "1/1"),
        ({"outcome": "retried", "old_release": "stops"}, 1, "the old release stops"),
        ({"outcome": "wiped"}, 1, "if the disk fills, the store must be wiped"),
        ({"outcome": "missed"}, 1, "the fault missed the update"),
        ({"outcome": "offline", "fault": "bad-release"}, 1, 'no update was tried with "disk-full"'),
    ],
)
def test_a_fault_is_survived_only_if_it_struck_and_did_no_harm(tmp_path, ending, status, said):
    root = with_faults(tmp_path, {"fault": "disk-full"} | ending)
    budget = saved(tmp_path, '[device]\nsurvives = ["disk-full"]', "budget.toml")
    assert said in words(ctbench("check", root, "--budget", budget, status=status))


def test_an_unknown_fault_is_refused_with_the_likely_one(tmp_path):
    budget = saved(tmp_path, '[device]\nsurvives = ["diskfull"]', "budget.toml")
    assert "disk-full" in refusal("check", with_faults(tmp_path), "--budget", budget)


def test_the_library_change_of_an_earlier_agent_is_never_set_against_todays(tmp_path):
    def write(root, engine, facts):
        values = update.WIRE.at(change="library", means="delta").of(2 if facts else 0.1)
        values |= update.WIRE.at(change="line", means="delta").of(0.01)
        record = synthetic.measurement("update", 1, values, facts=facts)
        synthetic.write_run(root, engine, 1 + len(facts), [record])

    old, new = tmp_path / "old", tmp_path / "new"
    for engine in ("baseline", "balena"):
        write(old, engine, {})
        write(new, engine, {update.LIBRARY_FACT: update.RECOMPILED})
    entries, document = compared(old)
    assert entries["balena", "update.library.delta.wire"]["mean"] == 0.1
    assert "best case" in " ".join(document["warnings"])
    assert compared(old, new)[0]["balena", "update.library.delta.wire"]["mean"] == 2
    trend = ctbench("compare", new, "--against", old, "--format", "json").stdout
    before = {one["metric"]: one["baseline_mean"] for one in json.loads(trend)["comparisons"]}
    assert before["update.line.delta.wire"] == 0.01
    assert before.get("update.library.delta.wire") is None
