"""The update suite goes on when a method fails, and a full disk is named as one."""

import os
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from ctbench.agent import failures, paths
from ctbench.agent.bench import Bench
from ctbench.agent.failures import StepFailed
from ctbench.agent.services import liveness
from ctbench.agent.suites import update as suite
from ctbench.formats import planning
from ctbench.formats.engines import engine_specs
from ctbench.formats.suites import update


def measured(tmp_path, monkeypatch, failing, error):
    """With stand-ins for all that needs a device."""

    def one_update(bench, updater, old, new, notes_files):
        if updater.kind in failing:
            raise error
        return {figure.name: 1.0 for figure in update.FIGURES}, {}, {}

    (tmp_path / "plan.toml").write_text('[update]\nchanges = ["line"]')
    engine = Mock(spec=["spec", "updater", "prepare"])
    engine.spec, engine.updater = engine_specs()["podman"], lambda kind: Mock(kind=kind, program="")
    monkeypatch.setattr(suite, "_update", one_update)
    monkeypatch.setattr(suite, "_calibrate", Mock())
    monkeypatch.setattr(suite.choice, "maker", Mock())
    monkeypatch.setattr(suite.server, "serving", lambda commands: memoryview(b""))
    bench = Bench(planning.load(str(tmp_path / "plan.toml")), engine, None, None, None, None)
    return suite._Suite(bench, Mock()).measure()


@pytest.mark.parametrize(("bad", "good"), [("plain", "delta"), ("delta", "plain")])
def test_the_other_methods_figures_stand(tmp_path, monkeypatch, bad, good):
    reading = measured(tmp_path, monkeypatch, [bad], StepFailed("command", "a secret", "it ended"))
    assert reading["values"][f"update.line.{good}.wire"]["value"] == 1
    lost = reading["values"][f"update.line.{bad}.written"]
    assert lost["missing"] == "it failed (command: it ended)"
    assert len(reading["unmet"]) == 1


@pytest.mark.parametrize(
    ("failing", "kind"), [(["plain", "delta"], "command"), (["delta"], "deadline")]
)
def test_the_suite_fails_with_no_figure_or_no_time_left(tmp_path, monkeypatch, failing, kind):
    with pytest.raises(StepFailed, match=kind):
        measured(tmp_path, monkeypatch, failing, StepFailed(kind, ""))


@pytest.mark.parametrize(("free_blocks", "kind"), [(0, "card-full"), (10**6, "dead-container")])
def test_a_container_that_is_silent_on_a_full_disk(tmp_path, monkeypatch, free_blocks, kind):
    room = SimpleNamespace(f_bavail=free_blocks, f_frsize=4096, f_files=9, f_favail=9)
    monkeypatch.setattr(paths, "STATE", tmp_path)
    monkeypatch.setattr(os, "statvfs", lambda folder: room, raising=False)
    bench = Mock(engine=Mock(stores=()), commands=Mock(seconds=60))
    failure = failures.describe(liveness.dead(bench, SimpleNamespace(name="app")))
    assert failure["kind"] == kind
    assert failure["detail"].startswith(f"the disk that holds {tmp_path} is full") == (
        not free_blocks
    )
