import json
import random
import re
from pathlib import Path

import pytest
from support import synthetic, synthetic_suites
from support.commands import ctbench, refusal, saved, table
from support.null_tables import METRICS, null_table, single_winners

from ctbench.analysis.budget.budget_file import Budget
from ctbench.analysis.compare.findings import analyse
from ctbench.analysis.ranking.choice import choose

DATA = Path(__file__).parents[2] / "data"
FIRST, SECOND = "workload.memory_corrected", "workload.memory_with_code"


def chosen(path, budget=None, *more, status=0):
    options = ["--budget", saved(path.parent, budget, "budget.toml")] if budget else []
    result = ctbench("choose", path, *options, *more, "--format", "json", status=status)
    return json.loads(result.stdout)


def means(folder, metrics=("ram", "cpu"), **engines):
    """Three close boots around each mean; None is a metric that the engine lacks."""
    rows = [
        f"{engine},{metric},{mean + noise}\n"
        for engine, own in engines.items()
        for metric, mean in zip(metrics, own, strict=True)
        for noise in ((-0.05, 0, 0.05) if mean else ())
    ]
    return saved(folder, "engine,metric,value\n" + "".join(rows))


def limit(rule, metric="m"):
    return f'[[limit]]\nmetric = "{metric}"\n{rule}\n'


def test_engines_fit_are_ruled_out_or_undecided(tmp_path):
    sizes = {"lxc": (104, 104.1, 104.2), "docker": (160, 161, 162), "podman": (114, 118, 122)}
    path = table(tmp_path, baseline=(100, 100.1, 99.9), **sizes)
    said = chosen(path, limit('max_overhead = "20 MiB"'))
    assert (said["fit"], said["best"]) == (["lxc"], ["lxc"])
    assert said["ruled_out"] == {"docker": ["m: 41.0 MiB over (max overhead 20 MiB)"]}
    assert list(said["undecided"]) == ["podman"]
    assert said["answer"].startswith("lxc is the only engine shown to fit.")


@pytest.mark.parametrize("rule", ["max = 120", "max_overhead = 20", 'max_overhead = "20 %"'])
def test_that_many_more_boots_do_tell(tmp_path, rule):
    def with_boots(n, status):
        """The same means and standard deviations."""
        steps = [step - (n - 1) / 2 for step in range(n)]
        unit = [step / (sum(s * s for s in steps) / (n - 1)) ** 0.5 for step in steps]
        random.Random(n).shuffle(unit)
        sides = {"baseline": [100 + u / 100 for u in unit], "a": [117 + 4 * u for u in unit]}
        return chosen(table(tmp_path, **sides), limit(rule), status=status)

    more = with_boots(3, 1)["more_boots"]["a"]
    assert with_boots(3 + more, 0)["fit"] == ["a"]
    assert with_boots(2 + more, 1)["undecided"]["a"][-1] == "about 1 more boot would settle it"


def test_none_fits(tmp_path):
    said = chosen(table(tmp_path, baseline=(1, 1), a=(9, 9)), limit("max = 5"), status=1)
    assert (said["fit"], said["best"]) == ([], [])
    assert said["answer"] == "No engine fits the budget."


def test_with_no_budget_what_is_behind_and_nowhere_ahead_drops_out(tmp_path):
    path = means(tmp_path, baseline=(100, 100), a=(105, 150), b=(150, 105), c=(160, 160))
    said = chosen(path)
    assert (said["fit"], said["best"]) == (["a", "b", "c"], ["a", "b"])
    assert said["answer"].startswith("a leads in ram; b leads in cpu. c is beaten")


def test_a_sure_lead_inside_the_margin_is_a_tie_that_the_next_preference_breaks(tmp_path):
    path = means(tmp_path, baseline=(100, 100), a=(105, 150), b=(106, 120), c=(120, 101))
    said = chosen(path, 'prefer = ["ram"]')
    assert said["best"] == ["a", "b"] and said["answer"].startswith("a and b tie")
    assert chosen(path, 'prefer = ["ram", "cpu"]')["best"] == ["b"]
    assert chosen(path, 'prefer = ["cpu", "ram"]')["best"] == ["c"]
    assert chosen(path, 'prefer = ["ram", "cpu"]', "--margin", "0.5%")["best"] == ["a"]


def test_an_unsure_lead_is_not_passed_over_for_the_next_preference(tmp_path):
    path = means(tmp_path, baseline=(100, 100), a=(105, 150), b=(None, 110))
    saved(tmp_path, path.read_text() + "b,ram,100\nb,ram,120\nb,ram,110\n")
    said = chosen(path, 'prefer = ["ram", "cpu"]')
    assert said["best"] == ["a", "b"]
    assert re.search(r"cannot be told apart yet.* about \d+ more boots", said["answer"])


def test_where_higher_is_better_the_highest_is_best(tmp_path):
    path = table(tmp_path, better="higher", baseline=(100, 100), a=(50, 50), b=(90, 90))
    assert chosen(path)["best"] == ["b"]


@pytest.mark.parametrize(("second", "best"), [(245, ["a", "b"]), (203, ["a", "b"]), (150, ["a"])])
def test_a_winner_in_memory_leads_in_both_figures(tmp_path, second, best):
    path = means(tmp_path, (FIRST, SECOND), baseline=(56, 70), a=(119, second), b=(128, 203))
    for budget in (None, f'prefer = ["{FIRST}"]'):
        said = chosen(path, budget)
        assert (said["best"], said["ranked_by"]) == (best, [[FIRST, SECOND]])


@pytest.mark.parametrize("preferred", [FIRST, SECOND])
def test_either_figure_of_memory_keeps_its_place_among_the_preferences(tmp_path, preferred):
    names = (FIRST, SECOND, "storage.total")
    path = means(tmp_path, names, baseline=(56, 70, 100), a=(60, 75, 200), b=(120, 200, 110))
    said = chosen(path, f'prefer = ["{preferred}", "storage.total"]')
    assert (said["best"], said["ranked_by"]) == (["a"], [[FIRST, SECOND], ["storage.total"]])


def test_to_fit_by_one_figure_of_memory_alone_is_said(tmp_path):
    path = means(tmp_path, (FIRST, SECOND), baseline=(56, 70), a=(119, 245), b=(128, 190))
    said = chosen(path, limit("max = 200", FIRST))
    assert (said["fit"], list(said["reservations"])) == (["a", "b"], ["a"])
    assert "with programs' code: 45 over" in said["reservations"]["a"][0]


def test_compare_shows_the_second_figure_after_the_first(tmp_path):
    for engine in ("baseline", "lxc"):
        records = synthetic.boot_records(engine, 1, iterations=1)
        records[-1]["values"][SECOND] = synthetic.value(90)
        synthetic.write_run(tmp_path, engine, 1, records)
    shown = re.findall(r"workload\.\w+", ctbench("compare", tmp_path).stdout)
    assert shown[:3] == [FIRST, SECOND, "workload.cpu"]


def test_stored_results_with_one_figure_and_a_released_budget():
    said = json.loads(ctbench("choose", DATA / "mosquitto", "--format", "json").stdout)
    assert said["ranked_by"][0] == ["application.memory_corrected"]
    budget = DATA / "analysis/budget-format-1.toml"
    assert ctbench("choose", DATA / "mosquitto", "--budget", budget, status=1).stdout


def test_what_has_no_verdict_decides_nothing(tmp_path):
    results = synthetic.write_results(tmp_path / "r", iterations=1, reality={"cpu": "emulated"})
    assert chosen(results)["ranked_by"] == [[FIRST], ["storage.total"]]
    assert chosen(results, f'prefer = ["{FIRST}", "workload.cpu"]')["best"] == ["lxc"]
    said = chosen(results, f'prefer = ["workload.cpu", "{FIRST}"]', status=1)
    assert said["undecided"]["lxc"] == ["CPU load: no verdict (emulated)"]


def test_one_boot_names_no_winner(tmp_path):
    said = chosen(table(tmp_path, baseline=[1], a=[2], b=[9]), status=1)
    assert (said["best"], said["more_boots"]) == ([], {"a": 2, "b": 2})


def test_an_engine_that_failed_or_lacks_a_value_is_never_chosen(tmp_path):
    results = synthetic.write_results(tmp_path / "r", iterations=1)
    synthetic.write_run(results, "lxc", 9, [synthetic.failed("workload", 1)])
    synthetic.write_run(results, "nspawn", 1, [], role="setup", end="failed")
    for budget in (None, limit("max = 999", "storage.total")):
        said = chosen(results, budget)
        assert (said["best"], list(said["undecided"])) == ([], ["lxc", "nspawn"])
        assert said["fit"] == ["docker"]
    said = chosen(means(tmp_path, baseline=(1, 1), a=(2, None), b=(9, 9)))
    assert (said["fit"], list(said["undecided"])) == (["b"], ["a"])


def test_an_engine_that_the_budget_is_not_for_does_not_fit_it(tmp_path):
    path = table(tmp_path, baseline=(1, 1), a=(2, 2), b=(9, 9))
    said = chosen(path, 'engines = ["b", "gone"]\nallow = ["missing"]\n' + limit("max = 10"))
    assert (said["fit"], sorted(said["undecided"])) == (["b"], ["a", "gone"])


def test_a_choice_needs_no_baseline(tmp_path):
    said = chosen(table(tmp_path, a=(2, 2), b=(9, 9)), limit("max = 10"))
    assert (said["fit"], said["best"], said["baseline"]) == (["a", "b"], ["a"], None)


@pytest.fixture(scope="module")
def with_facts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("facts") / "results"
    engines, suites = ("baseline", "docker", "flatpak"), ["application", "isolation"]
    synthetic_suites.write_results(folder, engines, 2, suites)
    return synthetic_suites.write_results(folder, ["lxc"], 2, ["workload"])


@pytest.mark.parametrize(
    ("required", "fit", "out"),
    [
        ('fact = "application settings"\nis = "honoured"', "docker", "flatpak"),
        ('fact = "Memory limit"\nis = "holds"', "docker", "flatpak"),
        ('fact = "memory limit"\nis_not = "does not hold"', "docker", "flatpak"),
        ('fact = "root daemons"\nis = ["lxc*", "docker*"]', "docker", "flatpak"),
    ],
)
def test_a_budget_requires_facts(with_facts, required, fit, out):
    said = chosen(with_facts, f"[[require]]\n{required}")
    assert (said["fit"], list(said["ruled_out"])) == ([fit], [out])
    assert "did not run" in said["undecided"]["lxc"][0]
    ctbench("check", with_facts, "--budget", with_facts.parent / "budget.toml", status=1)


def test_a_fact_that_holds_does_not_hide_a_failed_boot(tmp_path):
    results = synthetic_suites.write_results(tmp_path / "r", ("baseline", "lxc"), 1, ["isolation"])
    budget = '[[require]]\nfact = "seccomp"\nis = "filter"'
    assert chosen(results, budget)["fit"] == ["lxc"]
    problem = {"type": "problem", "failure": {"kind": "engine", "detail": "it did not start"}}
    synthetic.write_run(results, "lxc", 9, [problem], end="failed")
    assert list(chosen(results, budget, status=1)["undecided"]) == ["lxc"]


def test_a_misspelt_fact_lets_nothing_fit(with_facts):
    said = chosen(with_facts, '[[require]]\nfact = "secomp"\nis_not = "off"', status=1)
    assert "Did you mean seccomp?" in said["undecided"]["docker"][0]


@pytest.mark.parametrize(
    ("budget", "message"),
    [
        ('\nprefer = ["rom"]', 'line 2: no metric is called "rom"'),
        ("prefer = 1", "line 1: prefer is not a list of names"),
        (limit("max = 1") + 'prefer = ["ram"]', "line 4: prefer is inside"),
        (limit("max = 1") + '[[require]]\nfact = "seccomp"', "line 5: nothing is required"),
        ('[[require]]\nfact = "f"\nis = "x"\n' + limit("maxx = 1"), 'line 6: "maxx" is not'),
        ('[[require]]\nis = "x"', "names no fact"),
        ("a." * 99 + "b = 1", "line 1: This is nested deeper"),
        ('require = ["seccomp"]', "Write [[require]]"),
    ],
)
def test_a_bad_budget_is_refused_at_its_line(tmp_path, budget, message):
    path = means(tmp_path, baseline=(1, 1), a=(2, 2))
    assert message in refusal("choose", path, "--budget", saved(tmp_path, budget, "b.toml"))


def test_an_order_of_preference_alone_is_no_gate(tmp_path):
    path, budget = table(tmp_path, baseline=(1, 1), a=(2, 2)), saved(tmp_path, 'prefer = "m"', "b")
    assert "no [[limit]]" in refusal("check", path, "--budget", budget)


def test_names_stay_text(tmp_path):
    path = table(tmp_path, baseline=(1, 1), **{"[red]<b>|x": (2, 2), "b": (9, 9)})
    assert ctbench("choose", path).stdout.count("[red]<b>|x") >= 2
    markdown = ctbench("choose", path, "--format", "markdown").stdout
    assert r"| \[red\]&lt;b&gt;\|x | best | 2.0" in markdown


def test_some_engine_is_best_whatever_their_order():
    rng = random.Random(1)
    for _ in range(10):
        evidence, budget = null_table(rng, 7, 5, 2), Budget(Path(), None, [], METRICS)
        best = choose(analyse(evidence), [], budget).best
        rng.shuffle(evidence.engines)
        assert best and sorted(choose(analyse(evidence), [], budget).best) == best


def test_noise_seldom_makes_a_winner_and_a_true_one_is_found():
    assert max(single_winners(40, engines=7, boots=3, spread=1.5)) <= 0.05
    assert max(single_winners(20, engines=7, boots=5, spread=2, drift=1)) <= 0.05
    assert min(single_winners(5, engines=7, boots=5, spread=1.5, lead=20)) == 1


def test_an_engine_too_unsteady_to_be_beaten_has_no_lead(tmp_path):
    path = means(tmp_path, baseline=(100, 100), a=(105, 150), b=(150, 105))
    rows = (f"wild,{metric},{value}\n" for metric in ("ram", "cpu") for value in (100, 300, 200))
    said = chosen(saved(tmp_path, path.read_text() + "".join(rows)))
    assert said["best"] == ["a", "b", "wild"]
    assert said["answer"].startswith("a leads in ram; b leads in cpu.")


def test_what_may_be_drift_names_no_winner_and_says_what_to_do(tmp_path):
    rows = [
        f"{engine},{metric},{value},{boot}\n"
        for turn, engine in enumerate(("baseline", "a", "b"))
        for boot, noise in enumerate((0.1, -0.2, 0.1, 0.2, -0.1))
        for metric, value in (("ram", 100 + 2 * (5 * turn + boot) + noise), ("cpu", 10 + 9 * turn))
    ]
    path = saved(tmp_path, "engine,metric,value,boot\n" + "".join(rows))
    assert chosen(path)["beaten"]["b"][0].endswith("cannot be told apart in ram")
    assert "may be drift; use a shootout card" in chosen(path, 'prefer = ["ram", "cpu"]')["answer"]
