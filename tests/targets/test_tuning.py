"""`--tune` on simulated boots, in which each setting's true effect is known."""

import random
import tomllib

import pytest
from support import synthetic

from ctbench.analysis.budget.budget_file import read_budget
from ctbench.analysis.compare.findings import analyse
from ctbench.analysis.load.sources import load
from ctbench.cli import _tune
from ctbench.formats import cuts, planning, settings
from ctbench.formats.variants import TuningOption, Variant, planned
from ctbench.output import tuning as wording
from ctbench.output.answer.decision import decide
from ctbench.targets import plan_edits, tuning
from ctbench.targets.session import Result

MEMORY, CPU = "workload.memory_corrected", "workload.cpu"


def catalogue(*names, **more):
    return {
        "docker": [
            TuningOption(Variant("docker", name, {name: True}), f"{name} hurts", "a manual", **more)
            for name in names
        ]
    }


class Target:
    """`effects` has each key's MiB and points of CPU, or None for one that fails."""

    def __init__(self, seed, effects=(), budget=None, only_in_trials=False):
        self.rng, self.effects, self.budget = random.Random(seed), dict(effects), budget
        self.only_in_trials, self.plans = only_in_trials, []

    def run(self, plan, folder):
        self.plans.append(plan)
        is_real = not self.only_in_trials or folder.name == tuning.TRIALS
        runs = []
        for row in planned.rows(plan, ["baseline", "docker"]):
            own = [self.effects.get(key, (0, 0)) for key in row.settings if is_real]
            if None in own:
                records = [synthetic.failed("setup", 1, "dockerd has no such key")]
                runs += [
                    synthetic.write_run(folder, row.row, 1, records, role="setup", end="failed")
                ]
                continue
            for boot in range(plan.boots):
                runs.append(synthetic.write_run(folder, row.row, boot + 1, self.boot(row, own)))
            for number in range(1, plan[cuts.COUNT] + 1):
                runs.append(self.cut(folder, row, number, plan))
        return runs

    def boot(self, row, effects):
        usual = (60, 4) if row.engine == "baseline" else (140, 10)
        memory, cpu = (sum(amounts) for amounts in zip(usual, *effects, strict=True))
        values = {
            MEMORY: synthetic.value(self.rng.gauss(memory, 0.6)),
            CPU: synthetic.value(self.rng.gauss(cpu, 0.05), "%", "cpu"),
        }
        return [synthetic.measurement("workload", 1, values)]

    def cut(self, folder, row, number, plan):
        is_lost = number % 2 and row.engine == "docker" and "sync" not in row.settings
        cut = {"phase": "during", "seconds": 1, "change": "library", "means": "plain"}
        cut["outcome"] = cuts.NEEDING_A_VISIT[0] if is_lost else "old"
        records = [synthetic.measurement(cuts.NAME, number, {}, cut=cut)]
        return synthetic.write_run(folder, row.row, plan.boots + number, records, role="cut")

    def __call__(self, plan, folder):
        return decide(load(self.run(plan, folder)), self.budget).choice


def plan_of(folder, text=""):
    (folder / "plan.toml").write_text(f'preset = "smoke"\nboots = 3\n{text}')
    return planning.load(str(folder / "plan.toml"))


def tuned(folder, offered, target, text=""):
    folder.mkdir(exist_ok=True)
    (found,) = tuning.tune(plan_of(folder, text), offered, folder, target)
    return found


def kept(found):
    return [*found.variant.settings] if found.is_recommended else []


def test_a_catalogue_of_settings_with_no_effect_gets_no_recommendation(tmp_path):
    every = [tuned(tmp_path / str(n), catalogue(*"abcdefgh"), Target(n)) for n in range(25)]
    assert [kept(one) for one in every] == [[]] * 25
    assert "Nothing is recommended for docker" in "\n".join(wording.lines(every[0]))


def test_a_gain_that_fresh_boots_do_not_bear_out_is_not_recommended(tmp_path):
    found = tuned(tmp_path, catalogue("a"), Target(1, {"a": (-20, 0)}, only_in_trials=True))
    assert found.combined
    assert not kept(found)


def test_two_variants_with_the_same_settings_are_equivalent(tmp_path):
    twins = "".join(f'[variant.{n}]\nengine = "docker"\nsettings.a = true\n' for n in "xy")
    plan = plan_edits.changed(plan_of(tmp_path, twins), {settings.BOOTS: 5})
    runs = Target(2, {"a": (-20, -3)}).run(plan, tmp_path)
    findings = analyse(load(runs), "docker-x")
    for name in (MEMORY, CPU):
        verdicts = {c.engine.engine: c.verdict for c in findings.by_metric[name].comparisons}
        assert (verdicts["docker-y"], verdicts["docker"]) == ("equivalent", "worse")


def test_what_helps_is_combined_and_printed_as_a_table_for_the_plan(tmp_path):
    effects = {"small": (-3, 0), "quick": (0, -3), "trade": (-20, 4), "absent": None}
    target = Target(3, effects)
    own = '[variant.own]\nengine = "docker"'
    found = tuned(tmp_path, catalogue(*effects, "idle"), target, own)
    assert kept(found) == ["small", "quick"]
    assert [one.row for one in planned.variants(target.plans[-1])] == ["docker-tuned", "docker-own"]
    assert tomllib.loads(target.plans[-1].text)["variant"].keys() == {"docker-tuned", "own"}

    printed = "\n".join(wording.lines(found))
    for words in ("trade: it does harm", "idle: no saving", "has no such key", "quick hurts"):
        assert words in printed
    table = printed[printed.index("[variant.") : printed.index("Its drawbacks")]
    assert planned.variants(plan_of(tmp_path, table)) == [found.variant]


def test_of_two_that_exclude_each_other_the_better_is_kept(tmp_path):
    target = Target(4, {"a": (-8, 0), "b": (-20, 0)})
    assert kept(tuned(tmp_path, catalogue("a", "b", group="store"), target)) == ["b"]


@pytest.mark.parametrize(("most_cpu", "expected"), [(20, ["trade"]), (12, [])])
def test_a_budget_allows_a_cost_that_it_has_room_for(tmp_path, most_cpu, expected):
    limits = {MEMORY: "130 MiB", CPU: f"{most_cpu} %"}
    text = "".join(f'[[limit]]\nmetric = "{m}"\nmax = "{most}"\n' for m, most in limits.items())
    (tmp_path / "budget.toml").write_text(text)
    target = Target(5, {"trade": (-20, 4)}, read_budget(tmp_path / "budget.toml"))
    assert kept(tuned(tmp_path, catalogue("trade"), target)) == expected


def test_a_setting_for_power_cuts_is_tried_and_confirmed_by_cuts(tmp_path):
    offered, target = catalogue("sync", "nothing", is_for_power_cuts=True), Target(6)
    assert kept(tuned(tmp_path, offered, target, "[update]\ncuts = 12")) == ["sync"]
    assert [plan[cuts.COUNT] for plan in target.plans] == [0, 12, 12]
    for plan in target.plans:
        (tmp_path / "on-card.toml").write_text(plan.text)
        assert planning.load(str(tmp_path / "on-card.toml")).digest() == plan.digest()


def test_an_interrupted_command_does_not_repeat_a_stage(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(tuning, "catalogues", lambda _: catalogue("a"))
    target, asked = Target(7, {"a": (-20, 0)}), []

    def measure(plan, folder):
        asked.append(folder.name)
        if len(asked) == 2:
            raise KeyboardInterrupt
        return Result(collected={"guest": target.run(plan, folder)})

    with pytest.raises(KeyboardInterrupt):
        _tune.run(plan_of(tmp_path), [], None, tmp_path, measure, "")
    _tune.run(plan_of(tmp_path), [], None, tmp_path, measure, "")
    assert asked == ["trials", "confirmation", "confirmation"]
    assert "[variant.docker-tuned]" in capsys.readouterr().out
