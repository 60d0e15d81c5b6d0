"""From a budget to a plan."""

from pathlib import Path

import pytest
from support import cards, synthetic
from support.cards import ctbench

from ctbench.analysis.budget.budget_file import read_budget
from ctbench.cards.fat import BootPartition
from ctbench.formats import cuts, planning, settings
from ctbench.formats.errors import InputError
from ctbench.formats.measuring import phases, wear
from ctbench.formats.suites import update, workload
from ctbench.targets import plan_edits
from ctbench.targets.budget_plan import TargetTraits, for_budget

DEVICE = Path(__file__).parents[2] / "examples" / "device.toml"
WEAR = '[device]\nendurance = "20 TB"\nyears = 10\n'


def limit(metric, rule='max = "20 MiB"'):
    return f'[[limit]]\nmetric = "{metric}"\n{rule}\n'


CUTS = limit("cuts.damaged", 'max = "20 %"')


@pytest.fixture
def chosen(tmp_path):
    def choose(budget, plan='preset = "smoke"', **options):
        (tmp_path / "budget.toml").write_text(budget)
        (tmp_path / "plan.toml").write_text(plan)
        read = read_budget(tmp_path / "budget.toml", may_only_prefer=True)
        found = for_budget(
            read, planning.load(str(tmp_path / "plan.toml")), is_users=True, **options
        )
        # What a device reads from the text is what the host counts on.
        (tmp_path / "card.toml").write_text(found.plan.text)
        assert planning.load(str(tmp_path / "card.toml")).public() == found.plan.public()
        return found

    return choose


@pytest.mark.parametrize(
    ("budget", "suites"),
    [
        ('[device]\nram = "512 MiB"', ["workload"]),
        (DEVICE.read_text(), ["workload", "storage", "update"]),
        (limit("storage.total"), ["storage"]),
        (limit("*.memory_corrected"), ["workload"]),
        (limit("disk.volume.*", "min = 1"), ["disk"]),
        ('prefer = ["startup.cpu"]', ["startup"]),
        ('[[require]]\nfact = "memory limit"\nis = "holds"', ["isolation"]),
        (CUTS, ["update"]),
    ],
)
def test_it_runs_the_suites_that_the_budget_needs_and_no_other(chosen, budget, suites):
    found = chosen(budget)
    assert (found.plan[planning.SUITES], found.unanswered(TargetTraits())) == (suites, [])


def test_windows_updates_and_cuts_follow_the_budget(chosen):
    plan = chosen(DEVICE.read_text() + CUTS).plan
    assert (plan[workload.SECONDS], plan[update.CHANGES]) == (60, ["library"])
    assert (plan[update.KINDS], plan[cuts.COUNT]) == (["plain", "delta"], 17)
    assert chosen(WEAR, 'preset = "hour"').plan[workload.SECONDS] == 120


def test_what_the_plan_sets_stays_and_what_that_costs_is_said(chosen):
    own = "# Mine.\nboots = 4\niterations = 2\n[workload]\nseconds = 30\n[idle]\nseconds = 9\n"
    found = chosen(WEAR, own, boots=10)
    assert found.plan.text.startswith("# Mine.")
    assert [found.plan[key] for key in (settings.BOOTS, settings.ITERATIONS)] == [4, 2]
    assert found.plan[planning.SUITES] == ["idle", "workload"]
    (said,) = found.unanswered(TargetTraits())
    assert said == "endurance: the plan sets workload.seconds, and this needs 60."
    (said,) = chosen(limit("storage.total"), 'suites = ["idle"]').unanswered(TargetTraits())
    assert 'add "storage"' in said


@pytest.mark.parametrize(
    ("budget", "target", "words"),
    [
        (WEAR, TargetTraits("emulated"), "--clock counted"),
        (limit("startup.warm", 'max = "1 s"'), TargetTraits("counted"), "no verdict on time"),
        (limit("workload.cpu", 'max = "5 %"'), TargetTraits("counted"), "instructions"),
        (limit("workload.power", 'max = "3 W"'), TargetTraits(), "nothing measures power"),
        (limit("application.work", "min = 1"), TargetTraits(), "--compose"),
        (limit("storage.total"), TargetTraits(is_owners_system=True), "engine's size"),
        (CUTS, TargetTraits(has_several_engines=True), "no power cuts"),
        (limit("idle.cpu", 'max_regression = "5 %"'), TargetTraits(), "--against"),
    ],
)
def test_it_says_what_a_target_cannot_measure(chosen, budget, target, words):
    (said,) = chosen(budget).unanswered(target)
    assert words in said


def test_it_says_that_an_application_at_rest_may_show_no_wear(chosen):
    table = '[application.a]\nimage = "payload"\ncommand = ["a"]\nready_port = 80\n'
    table = 'suites = ["application"]\n' + table
    assert "has no load" in chosen(WEAR, table).doubts()[0]
    assert chosen(WEAR, table + 'load = ["b"]').doubts() == []


def test_somebodys_own_system_gets_no_cuts(chosen):
    found = chosen(CUTS, harmless=True)
    assert cuts.total(found.plan) == 0
    assert "never cut" in found.unanswered(TargetTraits(is_owners_system=True))[0]


def test_a_misspelt_metric_is_refused_before_anything_runs(chosen):
    with pytest.raises(InputError, match=r"storage\.total"):
        chosen(limit("storage.totl"))


@pytest.mark.parametrize(
    "text",
    [
        "[workload]\nrate = 3",
        "workload.rate = 3\n[idle]\nseconds = 9",
        "workload = {rate = 3}",
        "[workload]\r\nrate = 3 # Slow.\r\n[idle]\r\n",
        'workload.rate = 3\nidle.seconds = 2\nworkload.network = "host"',
    ],
)
def test_a_key_is_set_however_the_plan_writes_its_table(tmp_path, text):
    (tmp_path / "a.toml").write_bytes(text.encode())
    values = {workload.SECONDS: 61, settings.BOOTS: 9, settings.COOL_SECONDS: 1}
    plan = plan_edits.changed(planning.load(str(tmp_path / "a.toml")), values)
    (tmp_path / "b.toml").write_bytes(plan.text.encode())
    again = planning.load(str(tmp_path / "b.toml"))
    assert [again[key] for key in (workload.RATE, *values)] == [3, *values.values()]


@cards.needs("mcopy", "sfdisk")
def test_a_card_gets_the_plan_that_the_plan_command_shows(tmp_path):
    card = cards.image(tmp_path / "card.img", {"ctbench/ctbench.toml": b'preset = "smoke"'})
    done = ctbench("add", card, "--budget", DEVICE)
    assert (done.exit_code, "for each engine" in done.stderr) == (0, True), done.stderr
    assert f"has the plan for {DEVICE}" in done.stdout
    (tmp_path / "plan.toml").write_bytes(BootPartition(card).read("ctbench/ctbench.toml"))
    digest = planning.load(str(tmp_path / "plan.toml")).digest()
    assert digest in ctbench("plan", "--budget", DEVICE).stdout


def test_an_answer_that_lacks_writes_asks_for_a_load_and_not_for_the_same_command(tmp_path):
    (budget := tmp_path / "budget.toml").write_text(WEAR)
    silent = wear.per_day(phases.DAILY.at(phase="application"), 0, 120)
    for engine in ("baseline", "lxc"):
        synthetic.write_run(tmp_path, engine, 1, [synthetic.measurement("application", 1, silent)])
    said = " ".join(ctbench("choose", tmp_path, "--budget", budget).stdout.split())
    assert "give your application a load" in said
