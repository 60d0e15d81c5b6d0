"""A root takes its engine and that engine's variants in turn."""

import pytest

from ctbench.agent import paths
from ctbench.agent.lifecycle import boot, rows
from ctbench.agent.lifecycle.run import Runner
from ctbench.agent.lifecycle.status import Status
from ctbench.agent.services import payload
from ctbench.agent.variants import stores, system
from ctbench.formats import planning
from ctbench.formats.results import Failure, Problem

PLAN = """preset = "smoke"
boots = {boots}
[variant.a]
engine = "baseline"
zram_mib = {zram}
[variant.b]
engine = "baseline"
"""


class Root:
    """The real schedule and records, around boots that do nothing, or fail if they are told to."""

    def __init__(self, folder, monkeypatch):
        self.card, self.booted, self.failing, self.count = folder / "card", [], set(), 0
        self.card.mkdir()
        state = folder / "state"
        state.mkdir()
        (state / "payload.tar").touch()
        for module, name, value in (
            (paths, "STATE", state),
            (paths, "RUNTIME", folder / "run"),
            (paths, "ATTEMPT_COUNTED", folder / "run/counted"),
            (payload, "_KEPT", state / "payload.tar"),
            (payload, "_DIGEST", state / "digest"),
            (rows, "_NEXT", state / "next"),
            (stores, "_FOLDERS", state / "variants"),
            (system.VariantSystem, "apply", lambda _: None),
            (boot.machine, "boot_id", lambda: f"{self.count:08x}"),
            (payload.os, "sync", lambda: None),
            (Runner, "set_up", lambda run, own, _: self._work(run, own)),
            (Runner, "measure", lambda run: self._work(run)),
        ):
            monkeypatch.setattr(module, name, value)

    def _work(self, run, own=None):
        row = run._header["engine"].removeprefix("baseline")
        self.booted.append(f"{run._header['role']}{row}")
        if row in self.failing:
            run.failures.append(Failure(kind="variant", detail="it did not take effect"))
            run._log.append(Problem(type="problem", failure=run.failures[0]))
        elif own:
            own.commit()
        run._end()

    def power_on(self, boots=2, zram=8, top=""):
        (self.card / "ctbench.toml").write_text(top + PLAN.format(boots=boots, zram=zram))
        plan, status = planning.load_from_card(self.card), Status(self.card, "baseline", False)
        self.booted = []
        for _ in range(20):
            self.count += 1
            if (end := boot.follow(plan, self.card, "baseline", status)).state != "reboot":
                return end
        raise AssertionError(self.booted)


@pytest.fixture
def root(tmp_path, monkeypatch):
    return Root(tmp_path, monkeypatch)


def test_rows_are_set_up_and_then_measured_in_turn_and_once(root):
    assert root.power_on().state == "done"
    assert root.booted == [
        "setup",
        "setup-a",
        "setup-b",
        *["measure", "measure-a", "measure-b"] * 2,
    ]
    assert root.power_on().state == "done"
    assert root.booted == []


def test_one_row_can_get_one_more_boot(root):
    root.power_on()
    assert root.power_on(boots=3, top='only = ["baseline-b"]\n').state == "done"
    assert root.booted == ["measure-b"]


def test_an_edited_variant_starts_anew_alone_and_its_old_files_go(root):
    root.power_on(boots=1)
    old = paths.STATE / "variants/baseline-a.0badf00d"
    old.mkdir(parents=True)
    root.power_on(boots=1, zram=16)
    assert root.booted == ["setup-a", "measure-a"]
    assert not old.exists()


def test_a_variant_that_fails_holds_nobody_up_and_is_tried_again_at_the_next_start(root):
    root.failing = {"-a"}
    end = root.power_on(boots=1)
    assert root.booted == ["setup", "setup-a", "setup-b", "measure", "measure-b"]
    assert end.state == "failed"
    assert end.message.startswith("baseline-a: the self-test failed")
    assert end.message.endswith("it did not take effect")
    root.failing = set()
    assert root.power_on(boots=1).state == "done"
    assert root.booted == ["setup-a", "measure-a"]
