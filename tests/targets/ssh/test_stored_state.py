"""A measurement that an earlier ctbench left on a device can still be followed and collected."""

import json
from pathlib import Path

import msgspec
import pytest

from ctbench.agent import paths
from ctbench.agent.remote import existing_services, inhibit, remote_paths, rounds, rpc
from ctbench.applications.preparation import Prepared
from ctbench.formats import planning
from ctbench.formats.remote import News, Order
from ctbench.formats.rpc import ANSWER_MARK, Cancel, GetNews, Start, encode
from ctbench.targets.ssh import flow

KEPT = Path(__file__).parents[2] / "data/ssh"
FORMATS = [1, 2]


@pytest.fixture
def ask(tmp_path, monkeypatch, capsys):
    """Puts a request to a device that holds the kept state of a format, with systemd idle."""

    def answer(format_, state, call):
        for name in ("ORDER", "LEDGER", "ENDED", "LOG", "CARD", "CALLED_OFF"):
            monkeypatch.setattr(
                remote_paths, name, KEPT / f"state-{format_}" / getattr(remote_paths, name).name
            )
        monkeypatch.setattr(remote_paths, "POLLED", tmp_path / "knock")
        monkeypatch.setattr(paths, "RUNTIME", tmp_path)
        monkeypatch.setattr(rounds, "state", lambda: state)
        monkeypatch.setattr(existing_services, "find", lambda *_: rounds.read_order()["household"])
        monkeypatch.setattr(rpc.os, "environ", {"PATH": ""})
        rpc.serve(encode(call), ())
        return json.loads(capsys.readouterr().out.partition(ANSWER_MARK)[2])

    return answer


def order_of(format_):
    return json.loads((KEPT / f"state-{format_}/order.json").read_bytes())


@pytest.mark.parametrize("format_", FORMATS)
def test_its_progress_is_read(ask, format_):
    news = ask(format_, "ended", GetNews([], 0))["answer"]
    assert msgspec.convert(news, News) == news
    assert msgspec.convert(order_of(format_), Order) == order_of(format_)
    assert news["troubles"] == (KEPT / f"state-{format_}/ended.txt").read_text().splitlines()
    assert rounds.DeviceRounds(order_of(format_)).due is None
    assert ask(format_, "ended", Cancel()) == {"answer": order_of(format_)}


@pytest.mark.parametrize("format_", FORMATS)
def test_the_command_that_began_it_is_still_the_same_command(format_):
    stored = order_of(format_)
    plan = planning.load(str(KEPT / f"state-{format_}/plan.toml"))
    request = flow.SshOptions(plan, ["docker"], reboots=False, output=Path())
    assert flow._order({"setups": {}, **stored}, request, Prepared())["key"] == stored["key"]


@pytest.mark.parametrize("package", ["visit", "agent/remote"])
def test_it_is_resumed_and_ended_by_the_code_that_began_it(tmp_path, monkeypatch, package):
    (tmp_path / "ctbench" / package).mkdir(parents=True)
    monkeypatch.setattr(remote_paths, "CODE", tmp_path)
    (unit,) = inhibit.service(order_of(2)).values()
    assert f" -m ctbench.{package.replace('/', '.')}.supervisor\n" in unit


def test_engines_are_not_started_again_with_no_sandbox(ask):
    assert "cannot go on safely" in ask(1, "paused", Start(order_of(1)))["error"]
