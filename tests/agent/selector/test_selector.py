"""A card's whole life, boot by boot. Folders stand in for partitions, a function for agents."""

from contextlib import contextmanager, nullcontext
from itertools import count

import pytest

from ctbench.agent import paths
from ctbench.agent.commands import Commands
from ctbench.agent.failures import StepFailed
from ctbench.agent.instruments import machine
from ctbench.agent.lifecycle import turn
from ctbench.agent.lifecycle.archive import write_durably
from ctbench.agent.selector import selector
from ctbench.formats import records

ENGINES = ["baseline", "docker", "lxc"]
PLAN = "boots = 2\nretries = 1\n"


class Folders:
    def __init__(self, top):
        self.engines, self.top = ENGINES, top
        self.mounted, self.mended, self.destroyed = None, [], set()

    boot_partition = own_root_writable = staticmethod(nullcontext)

    def mount_root(self, engine, options="ro"):
        if engine in self.destroyed:
            raise StepFailed("command", "bad superblock")
        self.mounted = engine

    def mend_root(self, engine):
        self.mended.append(engine)

    @contextmanager
    def root(self, engine, options="ro"):
        self.mount_root(engine, options)
        yield self.top / engine


class Card:
    def __init__(self, top):
        self.disk, self.folder, self.turns, self.nets = Folders(top), top / "card", [], []
        self.boots, self.boot_id = count(), ""
        self.folder.mkdir()
        self.write_plan(PLAN)

    def write_plan(self, text):
        (self.folder / "ctbench.toml").write_text(text)

    def boot(self, agent):
        self.boot_id = f"{next(self.boots):08x}"
        order = selector.Selector(Commands(30), 0).decide()
        if order == "switch":
            given, engine = turn.read(), self.disk.mounted
            self.turns.append((given.round, engine))
            if said := agent(engine, given.round):
                report = self.disk.top / engine / turn._REPORT.relative_to("/")
                report.parent.mkdir(parents=True, exist_ok=True)
                outcome = dict(zip(("state", "message", "complete"), said, strict=True))
                write_durably(report, records.encode({"attempt": given.attempt, **outcome}))
        return order

    def run(self, agent=lambda engine, round_: ("done", "measured", True)):
        """Until it ends; returns the turns that were taken."""
        self.turns = []
        assert any(self.boot(agent) == "poweroff" for _ in range(40)), "the card never ends"
        return self.turns

    @property
    def status(self):
        return (self.folder / "STATUS.txt").read_text()


@pytest.fixture
def card(tmp_path, monkeypatch):
    card, state = Card(tmp_path), tmp_path / "state"
    state.mkdir()
    places = {"CARD": card.folder, "STATE": state, "RUNTIME": tmp_path / "run"}
    for name, place in (places | {"ATTEMPT_COUNTED": tmp_path / "run/counted"}).items():
        monkeypatch.setattr(paths, name, place)
    monkeypatch.setattr(turn, "_GIVEN", tmp_path / "run/turn.json")
    monkeypatch.setattr(selector, "_LEDGER", state / "shootout.jsonl")
    monkeypatch.setattr(selector, "Disk", lambda _: card.disk)
    monkeypatch.setattr(selector.safety_net, "arm", card.nets.append)
    monkeypatch.setattr("ctbench.agent.lifecycle.status._LEDS", [])
    monkeypatch.setattr(machine, "boot_id", lambda: card.boot_id)
    monkeypatch.setattr(machine, "cpu", lambda _: "real")
    return card


def every_turn(rounds, engines=ENGINES):
    return [(round_, engine) for round_ in rounds for engine in engines]


def test_each_engine_is_set_up_and_then_measured_once_a_round(card):
    turns = card.run()
    assert sorted(turns) == every_turn([0, 1, 2])
    assert [round_ for round_, _ in turns] == sorted(round_ for round_, _ in turns)
    assert len(card.nets) == len(turns)
    assert card.status.startswith("DONE\nall engines: measured 2 rounds")
    assert card.disk.mended == []


def test_a_finished_card_changes_nothing_and_more_boots_extend_it(card):
    card.run()
    ledger = selector._LEDGER.read_bytes()
    assert (card.run(), selector._LEDGER.read_bytes()) == ([], ledger)
    card.write_plan(PLAN.replace("boots = 2", "boots = 3"))
    assert sorted(card.run()) == every_turn([3])


def test_an_edited_plan_starts_anew(card):
    card.run()
    card.write_plan(PLAN + "[idle]\nseconds = 7\n")
    assert sorted(card.run()) == every_turn([0, 1, 2])


def test_after_a_power_cut_the_root_is_mended_and_has_its_turn_again(card):
    """The report of its setup is still on that root, and must not pass for this turn's."""
    cuts = [(1, "docker")]

    def agent(engine, round_):
        return cuts.clear() if (round_, engine) in cuts else ("done", "measured", True)

    assert sorted(card.run(agent)) == sorted([*every_turn([0, 1, 2]), (1, "docker")])
    assert card.disk.mended == ["docker"]
    assert card.status.startswith("DONE")


def test_a_root_that_never_answers_is_skipped_and_its_failure_recorded(card):
    turns = card.run(lambda engine, _: engine != "docker" and ("done", "measured", True))
    assert sorted(turns) == sorted(every_turn([0, 1, 2], ["baseline", "lxc"]) + [(0, "docker")] * 2)
    assert card.status.startswith("FAILED\nall engines: docker was skipped: it crashed")
    (file,) = card.folder.glob("results/docker/*/records.jsonl")
    _, problem, end = records.decode(file.read_bytes()).records
    assert (problem["failure"]["kind"], end["status"]) == ("failed-root", "failed")


def test_a_root_that_cannot_be_mounted_holds_up_no_other(card):
    card.disk.destroyed.add("lxc")
    assert sorted(card.run()) == every_turn([0, 1, 2], ["baseline", "docker"])
    assert "lxc was skipped: its root cannot be mounted: bad superblock" in card.status


def test_boots_with_failures_go_on_but_fail_the_card(card):
    turns = card.run(lambda engine, _: ("failed" if engine == "lxc" else "done", "see it", True))
    assert sorted(turns) == every_turn([0, 1, 2])
    assert card.status == "FAILED\nall engines: lxc: see it\n"


def test_a_plan_that_cannot_be_read_starts_no_root(card):
    card.write_plan("boots = many\n")
    assert card.run() == []
    assert card.status.startswith("FAILED")
    assert (card.folder / "PLAN-ERROR.txt").exists()


def test_a_variant_has_turns_of_its_own_on_its_engines_root(card):
    card.write_plan(PLAN + '[variant.lean]\nengine = "docker"\n[variant.b]\nengine = "podman"\n')
    asked = []

    def agent(engine, round_):
        asked.append((turn.read().row, engine))
        fails = turn.read().row == "docker-lean"
        return ("failed", "no such key", False) if fails else ("done", "measured", True)

    card.run(agent)
    assert (asked.count(("docker", "docker")), asked.count(("docker-lean", "docker"))) == (3, 2)
    assert len(asked) == 3 * len(ENGINES) + 2
    assert "docker-lean was skipped: no such key" in (card.folder / "STATUS.txt").read_text()
