"""Who is called the best, and that `choose`, `check` and `report` say the same."""

import html
import json
from pathlib import Path

import pytest
from support import synthetic
from support.commands import ctbench, saved
from support.synthetic import measurement, value, write_run

from ctbench.formats.measuring import phases
from ctbench.formats.suites import headroom, storage

TESTS = Path(__file__).parents[1]
MEMORY = "workload.memory_corrected"


def chosen(path, folder=None, budget=None, status=0):
    options = ["--budget", saved(folder, budget, "budget.toml")] if budget else []
    return json.loads(ctbench("choose", path, *options, "--format", "json", status=status).stdout)


def checked(path, folder, budget, status):
    file = saved(folder, budget, "budget.toml")
    return " ".join(ctbench("check", path, "--budget", file, status=status).stdout.split())


def limit(metric, rule):
    return f'[[limit]]\nmetric = "{metric}"\n{rule}\n'


def boots(folder, **engines):
    """A table with each engine's metrics, and a boot for each of their values."""
    rows = [
        f"{engine},{metric},{amount},{boot}\n"
        for engine, own in engines.items()
        for metric, amounts in own.items()
        for boot, amount in enumerate(amounts, start=1)
    ]
    return saved(folder, "engine,metric,value,boot\n" + "".join(rows))


def near(mean):
    return mean, mean + 0.02, mean - 0.01


def test_of_the_kept_results_the_engines_with_a_daemon_are_beaten():
    said = chosen(TESTS / "results")
    assert {"docker", "balena", "incus"} <= said["beaten"].keys()
    assert {"lxc", "nspawn"} <= set(said["best"])


def test_behind_in_one_metric_and_tied_in_the_other_is_beaten(tmp_path):
    path = boots(tmp_path, a={"x": near(100), "y": near(50)}, b={"x": near(150), "y": near(49.9)})
    said = chosen(path)
    assert (said["best"], said["beaten"]) == (
        ["a"],
        {"b": ["behind a in x, and not ahead of it in any metric"]},
    )


def test_a_better_mean_that_is_not_yet_sure_saves_an_engine(tmp_path):
    path = boots(tmp_path, a={"x": near(100), "y": near(50)}, b={"x": near(150), "y": (20, 60, 40)})
    assert chosen(path)["best"] == ["a", "b"]


def test_a_value_that_an_engine_lacks_does_not_help_it_win(tmp_path):
    path = boots(tmp_path, a={"x": near(100)}, b={"x": near(150), "y": near(1)}, c={"y": near(9)})
    said = chosen(path, tmp_path, 'engines = ["a", "b"]\n' + limit("x", "max = 200"))
    assert said["best"] == ["a", "b"]


def test_wins_that_form_a_ring_beat_nobody(tmp_path):
    levels = (100, 101.5, 103)  # Only the ends are further apart than the margin of 2.
    engines = {
        engine: {metric: near(levels[(i + k) % 3]) for k, metric in enumerate("xyz")}
        for i, engine in enumerate("abc")
    }
    path = boots(tmp_path, baseline=dict.fromkeys("xyz", near(100)), **engines)
    assert chosen(path)["best"] == ["a", "b", "c"]


def test_noise_is_no_tie_that_the_next_preference_may_break(tmp_path):
    a, b = {"x": (90, 150, 121), "y": near(110)}, {"x": near(120), "y": near(200)}
    said = chosen(boots(tmp_path, a=a, b=b), tmp_path, 'prefer = ["x", "y"]')
    assert said["best"] == ["a", "b"]
    assert said["answer"].startswith("a and b cannot be told apart yet")


@pytest.mark.parametrize("prefer", ["", 'prefer = ["x"]\n'])
@pytest.mark.parametrize(("rival", "best"), [(near(50), []), (near(150), ["a"])])
def test_an_undecided_rival_leaves_no_best_unless_it_is_beaten(tmp_path, prefer, rival, best):
    path = boots(tmp_path, a={"x": near(100), "y": near(9)}, b={"x": rival, "y": (8, 11, 9.5)})
    said = chosen(path, tmp_path, prefer + limit("y", "max = 10"))
    assert (said["fit"], list(said["undecided"]), said["best"]) == (["a"], ["b"], best)


def test_an_engine_with_no_value_in_the_first_preference_is_not_best(tmp_path):
    own = {"y": near(9)}
    path = boots(tmp_path, a={"x": near(100), **own}, b={"x": near(150), **own}, c=own)
    said = chosen(path, tmp_path, 'prefer = ["x"]\n' + limit("y", "max = 10"))
    assert (said["best"], list(said["undecided"])) == ([], ["c"])


def test_the_kept_boot_that_a_power_cut_ended_is_no_failure():
    said = chosen(TESTS / "data/ssh/results")
    assert (said["best"], said["undecided"]) == (["podman"], {})


@pytest.mark.parametrize(("counter", "status"), [(3, 0), (9, 1)])
@pytest.mark.parametrize("is_empty", [False, True])
def test_a_boot_that_was_cut_short_fails_until_it_is_repeated(tmp_path, counter, status, is_empty):
    root = tmp_path / "results"
    for boot in (2, 4, 5):
        write_run(root, "lxc", boot, [measurement("workload", 1, {MEMORY: value(50 + boot % 3)})])
    short = write_run(root, "lxc", counter, [], end=None)
    if is_empty:
        (short / "records.jsonl").write_bytes(b"")
    checked(root, tmp_path, limit(MEMORY, "max = 70"), status)


def test_a_failure_before_the_power_was_cut_still_counts(tmp_path):
    root = synthetic.write_results(tmp_path / "results", ["lxc"], iterations=1)
    write_run(root, "lxc", 0, [synthetic.failed("idle", 1)], end=None)
    assert "1 boot failed" in checked(root, tmp_path, limit("storage.total", "max = 999"), 1)


def test_an_engine_under_which_nothing_ran_neither_fits_nor_holds_up_the_others(tmp_path):
    root, memory = tmp_path / "results", phases.CORRECTED.at(phase="application")
    for boot, size in enumerate(near(80)):
        for engine, found in {"docker": memory.of(size), "kvm": memory.lacking("no way")}.items():
            stored = measurement("storage", 1, storage.TOTAL.of(300 if engine == "docker" else 100))
            write_run(root, engine, boot, [measurement("application", 1, found), stored])
    ctbench("export", root, "-o", tmp_path / "exported.csv")
    budget = limit("storage.total", "max = 400")
    for path in (root, tmp_path / "exported.csv"):
        for each in (None, budget, 'allow = ["failed", "missing"]\n' + budget):
            said = chosen(path, tmp_path, each)
            assert (said["fit"], said["best"]) == (["docker"], ["docker"])
            assert said["ruled_out"] == {"kvm": ["nothing ran: no way"]}
        assert "kvm failed" in checked(path, tmp_path, budget, 1)


def test_a_search_whose_first_step_did_harm_is_not_left_out(tmp_path):
    root = tmp_path / "results"
    found = (
        headroom.NEEDED.of(60, 1),
        headroom.NEEDED.of(61, 1),
        headroom.NEEDED.lacking("a kill"),
    )
    for boot, values in enumerate(found):
        write_run(root, "lxc", boot, [measurement("headroom", 1, values)])
    for budget in (limit("headroom.needed", "max = 128"), '[device]\nram = "128 MiB"'):
        assert "a search found no value" in checked(root, tmp_path, budget, 1)


def test_memory_that_keeps_growing_holds_no_limit(tmp_path):
    engines = ("baseline", "lxc")
    root = synthetic.write_results(tmp_path / "results", engines, leaks={"lxc": 2})
    for rule in ("max = 500", "max_overhead = 100"):
        assert "lxc missing" in checked(root, tmp_path, limit(MEMORY, rule), 1)
    checked(root, tmp_path, limit("workload.memory.daemon", "max = 500"), 0)


@pytest.mark.parametrize(
    ("baseline", "docker", "most", "why"),
    [
        ((3, 3.02, 3.04, 3.06, 3.08), (2.9, 2.92, 2.941, 2.96, 2.98), 0, "may be drift"),
        ((5, 5), (6, 6), 0.5, "may be rounding"),
    ],
)
def test_a_limit_gets_no_verdict_where_compare_gives_none(tmp_path, baseline, docker, most, why):
    path = boots(tmp_path, baseline={"m": baseline}, docker={"m": docker})
    budget = limit("m", f"max_overhead = {most}")
    assert why in " ".join(ctbench("compare", path).stdout.split())
    said = checked(path, tmp_path, budget, 1)
    assert "docker inconclusive" in said and why in said
    assert why in chosen(path, tmp_path, budget, status=1)["undecided"]["docker"][0]


def test_runs_that_shared_a_boot_are_called_that(tmp_path):
    rows = (f"lxc,m,{v},{v},no reboot: the engines shared one boot\n" for v in (5, 6, 8))
    path = saved(tmp_path, "engine,metric,value,boot,ctbench_note\n" + "".join(rows))
    assert "no reboot" in checked(path, tmp_path, limit("m", "max = 99"), 1)


@pytest.mark.parametrize("engines", [["a"], ["a", "b"], ["baseline", "a", "b"]])
def test_the_three_commands_give_one_answer_with_or_without_a_baseline(tmp_path, engines):
    path = boots(tmp_path, **{one: {"x": near(100 + 20 * n)} for n, one in enumerate(engines)})
    budget = limit("x", "max = 150")
    said = chosen(path, tmp_path, budget)
    assert said["best"] == ["a"]
    assert said["answer"] in checked(path, tmp_path, budget, 0)
    ctbench("report", path, "--budget", tmp_path / "budget.toml", "-o", tmp_path / "page.html")
    page = html.unescape((tmp_path / "page.html").read_text("utf-8"))
    assert f'<p class="answer">{said["answer"].partition(".")[0]}.</p>' in page


def test_a_second_configuration_of_the_baseline_is_no_candidate(tmp_path):
    root = tmp_path / "results"
    rows = (("baseline", 500, 50), ("baseline", 2000, 70), ("lxc", 500, 55), ("docker", 2000, 99))
    for engine, ram, size in rows:
        for boot, mib in enumerate(near(size)):
            record = measurement("workload", 1, {MEMORY: value(mib)})
            write_run(root, engine, ram + boot, [record], reality={"ram_mib": ram})
    said = json.loads(ctbench("choose", root, "--allow-unlike", "--format", "json").stdout)
    assert said["fit"] == ["docker", "lxc"]
    shown = ctbench("choose", root, "--allow-unlike").stdout
    assert "(+5.0" in shown and "(+29.0" in shown


def test_a_preference_that_was_not_measured_does_not_stop_the_gate(tmp_path):
    path = boots(tmp_path, a={"x": near(100)}, b={"x": near(120)})
    said = checked(path, tmp_path, 'prefer = ["power"]\n' + limit("x", "max = 150"), 0)
    assert "No engine can be called the best." in said
