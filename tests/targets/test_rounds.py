"""Who is booted when. Made-up runs stand in for the guests here."""

import json
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from support import synthetic
from support.cards import ctbench

from ctbench.analysis.budget.budget_file import read_budget
from ctbench.analysis.load.sources import load
from ctbench.analysis.model.runs import load_run
from ctbench.analysis.notices import rounds as round_notices
from ctbench.cards import collection
from ctbench.formats import cuts, planning
from ctbench.formats.errors import InputError
from ctbench.formats.variants import planned
from ctbench.hostutil.progress import ProgressLog
from ctbench.output.answer.decision import decide
from ctbench.targets import session
from ctbench.targets.adaptive import AdaptiveRounds
from ctbench.targets.protocol import Ending
from ctbench.targets.rounds import Rounds

BUDGET = """prefer = ["workload.memory_corrected"]
[[limit]]
metric = "storage.total"
max = "400 MiB"
"""
# MiB of memory, and of storage.
CLEAR = {"baseline": (50, 200), "docker": (51, 500), "lxc": (60, 300), "nspawn": (90, 300)}
CLOSE = CLEAR | {"podman": (61.2, 300)}


class Card:
    """Measures as the agent would, up to the boots of the plan that it has."""

    def __init__(self, name, lab):
        self.name, self.lab, self.folder = name, lab, lab.folder / "cards" / name
        self.log = lab.folder / "plan.toml"
        self.text = lab.plan.text

    def set_plan(self, text):
        self.text = text

    def has_results(self):
        return self.folder.exists()

    def collect(self, output):
        return collection.collect(self.folder, output)

    @contextmanager
    def run(self, timeouts):
        (file := self.lab.folder / "on-card.toml").write_text(self.text)
        plan = planning.load(str(file))
        self.folder.mkdir(parents=True, exist_ok=True)
        for row in (one.row for one in planned.rows(plan, [self.name])):
            for boot in range(self.lab.booted[self.lab.edited_at :].count(row), plan.boots):
                if len(self.lab.booted) == self.lab.interrupt_at:
                    raise KeyboardInterrupt
                if row != self.lab.broken:
                    self._measure(row, boot, plan)
            self.lab.cut += [row] if cuts.total(plan) else []
        ending = Ending("broken" if self.name == self.lab.broken else "done")
        yield SimpleNamespace(poll=list, progress=None, alerts=[], outcome=ending)

    def _measure(self, row, boot, plan):
        memory, storage = self.lab.costs[row]
        noise = (0.1, -0.1, 0, 0.2, -0.2)[boot % 5]
        values = {
            "workload": {"workload.memory_corrected": synthetic.value(memory + noise)},
            "storage": {"storage.total": synthetic.value(storage, kind="storage")},
        }
        records = [synthetic.measurement(suite, 1, own) for suite, own in values.items()]
        identity = {"plan": plan.digest(), "payload": f"release {self.lab.edited_at}"}
        stated = {"identity": identity, "plan": {"boots": plan.boots}}
        synthetic.write_run(self.folder, row, self.lab.booted.count(row) + 1, records, **stated)
        self.lab.booted.append(row)


class Lab:
    def __init__(self, folder, costs, plan="boots = 10"):
        self.folder, self.costs, self.output = folder, costs, folder / "results"
        self.booted, self.cut, self.interrupt_at, self.broken = [], [], None, None
        self.edited_at = 0  # The boots before the application was last changed.
        (folder / "plan.toml").write_text(plan)
        (folder / "budget.toml").write_text(BUDGET)
        self.plan = planning.load(str(folder / "plan.toml"))
        self.cards = [Card(name, self) for name in costs if "-" not in name]

    def rounds(self, cpu="virtual"):
        plans = {card.name: self.plan for card in self.cards}
        return Rounds(self.cards, plans, 1, self.output, ProgressLog(), cpu)

    def settle(self, seconds=10**6):
        rounds, budget = self.rounds(), read_budget(self.folder / "budget.toml")
        AdaptiveRounds(rounds, budget, lambda *given: decide(*given).choice, seconds).run()
        return rounds

    def choose(self):
        options = ("--budget", self.folder / "budget.toml", "--format", "json")
        return json.loads(ctbench("choose", self.output, *options).stdout)


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(session, "_POLL_S", 0)


def test_on_a_clock_that_can_drift_engines_take_turns_in_shuffled_rounds(tmp_path):
    lab = Lab(tmp_path, CLEAR, "boots = 4\nshootout.seed = 7")
    lab.rounds().run_plans()
    orders = [lab.booted[start : start + 4] for start in range(0, 16, 4)]
    assert all(sorted(order) == sorted(CLEAR) for order in orders)
    assert len(set(map(tuple, orders))) > 1
    (seen,) = round_notices.cards(load([lab.output]).runs)
    assert (seen.seed, list(seen.order.values())) == (7, orders)
    assert {card.text for card in lab.cards} == {lab.plan.text}


def test_a_counted_clock_needs_no_turns(tmp_path):
    lab = Lab(tmp_path, CLEAR, "boots = 2")
    lab.rounds("counted").run_plans()
    assert lab.booted[::2] == lab.booted[1::2]


def test_boots_go_where_they_decide_and_a_later_choose_agrees(tmp_path):
    lab = Lab(tmp_path, CLOSE, "boots = 10\nupdate.cuts = 2")
    boots = lab.settle().boots
    assert (boots["docker"], boots["nspawn"]) == (1, 2)
    assert boots["lxc"] == boots["podman"] > 2
    assert sorted(lab.cut) == ["lxc", "nspawn", "podman"]
    chosen = lab.choose()
    assert (list(chosen["ruled_out"]), chosen["undecided"]) == (["docker"], {})
    assert "nspawn" in chosen["fit"] and "nspawn" not in chosen["best"]
    evidence = load([lab.output])
    assert not any(evidence.defects.values())
    assert round_notices.notices(evidence.runs) == []


def test_a_variant_is_dropped_by_itself(tmp_path):
    plan = 'boots = 10\n[variant.lean]\nengine = "docker"\nzram_mib = 8\n'
    lab = Lab(tmp_path, CLEAR | {"docker-lean": (52, 300)}, plan)
    boots = lab.settle().boots
    assert boots["docker"] == 1 < boots["docker-lean"]
    assert lab.choose()["best"] == ["docker-lean"]


@pytest.mark.parametrize("moment", [2, 7, 10])
def test_an_interrupted_command_goes_on_to_the_same_end(tmp_path, moment):
    (tmp_path / "whole").mkdir()
    lab, whole = Lab(tmp_path, CLOSE), Lab(tmp_path / "whole", CLOSE)
    lab.interrupt_at = moment
    with pytest.raises(KeyboardInterrupt):
        lab.settle()
    lab.interrupt_at = None
    assert lab.settle().boots == whole.settle().boots
    assert len(round_notices.cards(load([lab.output]).runs)) == 1


def test_kept_cards_runs_of_another_application_answer_nothing(tmp_path):
    lab = Lab(tmp_path, CLEAR)
    before = set(lab.settle().session.result.runs)
    lab.edited_at = len(lab.booted)
    after = set(lab.settle().session.result.runs)
    assert len(after) == len(before) and not after & before


def test_the_time_limit_leaves_two_rounds(tmp_path):
    rounds = Lab(tmp_path, CLOSE).settle(seconds=0)
    assert (max(rounds.boots.values()), rounds.session.result.is_out_of_time) == (2, True)


def test_a_guest_that_breaks_down_stops_no_other(tmp_path):
    lab = Lab(tmp_path, CLEAR)
    lab.broken = "nspawn"
    rounds = lab.settle()
    assert (rounds.boots["nspawn"], rounds.session.result.complete) == (0, False)
    assert lab.choose()["best"] == ["lxc"]


def test_the_stored_round_opens_and_a_damaged_one_is_named(tmp_path):
    run = synthetic.write_run(tmp_path, "lxc", 1, [])
    (run / "round.json").write_text('{"format": 1, "seed": 7, "round": 2, "position": 3}\n')
    assert load_run(run).place == (7, 2, 3)
    (run / "round.json").write_text('{"format": 2}')
    with pytest.raises(InputError, match=r"round\.json"):
        load_run(run)
