"""What goes wrong with nobody watching, against real engines in the Debian guest."""

import pytest
from support import guest

from ctbench.formats.card import LAST_LINE_FAILED

pytestmark = guest.needed

PLAN = """preset = "smoke"
boots = {boots}
iterations = {iterations}
suites = ["workload"]
deadline_seconds = 75

[workload]
warmup_seconds = 0
seconds = 8
"""
RESULTS = "/var/lib/ctbench/results/*/*/records.jsonl"

# `during N` returns once the Nth workload iteration has begun its window.
DURING = f"""
during() {{
    until grep -qs '"role":"measure"' {RESULTS} &&
        [ "$(cat {RESULTS} | grep -c '"suite":"workload"')" -eq $(($1 - 1)) ] &&
        [ -s /run/ctbench/tallies/logger ] && [ -s /run/ctbench/tallies/client ] &&
        [ -e /dev/ctbench-serial ]
    do sleep 1; done
    sleep 1
}}
"""


def outcomes(records):
    iterations = [record for record in records if record.get("suite") == "workload"]
    return [record.get("failure", {}).get("kind", "measured") for record in iterations]


def test_each_failure_is_named_and_the_plan_goes_on(tmp_path):
    saboteur = f"""{DURING}
    during 1; pkill -KILL -f 'workloads[.]tcp_server'
    during 2; systemctl kill --signal=STOP docker.service
    during 3; systemctl kill --signal=STOP ctbench-peers.service
    during 4; systemd-run sleep infinity
    """
    plan = PLAN.format(boots=1, iterations=4).replace("seconds = 8", "seconds = 14")
    with guest.card("docker", tmp_path, plan, guest.unit("saboteur", saboteur)) as card:
        assert card.boot().status == "failed"
        records = card.records()
        assert card.boot_partition.read("ctbench/STATUS.txt").startswith(b"FAILED")

    dead, hung, missing, last = outcomes(records)
    assert (dead, hung, last) == ("dead-container", "hung", "measured")
    assert missing in ("missing-peer", "dead-container")  # The logger dies without its clock.
    left = [one for record in records for one in record.get("leftovers", [])]
    assert {"what": "process", "name": "sleep", "owner": "system"} in left
    (run,) = (tmp_path / "results/docker").glob("0002-*")
    assert "FAILED workload, iteration 2: hung" in (run / "summary.txt").read_text()
    assert (run / "journal.txt").stat().st_size > 0
    assert (run / "dmesg.txt").stat().st_size > 0


@pytest.fixture(scope="module")
def card(tmp_path_factory):
    """One card for the tests below, which tell its life in order."""
    fill = """cd /boot/ctbench
    if [ -e filler ]; then rm filler fill; elif [ -e fill ]; then cat /dev/zero > filler; fi"""
    files = guest.unit("filler", f"{fill}\ntrue", before_agent=True)
    with guest.card("baseline", tmp_path_factory.mktemp("card"), "bots = 1", files) as card:
        yield card


def replan(card, boots):
    plan = PLAN.format(boots=boots, iterations=2).replace("seconds = 8", "seconds = 3")
    card.boot_partition.write("ctbench/ctbench.toml", plan.encode())


def test_a_faulty_plan_stops_the_card(card):
    assert card.boot().status == "failed"
    assert b"line 1: There is no key 'bots'" in card.boot_partition.read("ctbench/PLAN-ERROR.txt")
    assert LAST_LINE_FAILED in card.console()
    assert not card.boot_partition.has("ctbench/results")


def test_after_a_power_cut_the_plan_resumes_with_what_was_saved(card):
    replan(card, boots=1)
    card.boot(cut_power_at="iteration 2/2", seconds_later=1)
    assert card.boot().status == "done"
    records = card.records()
    assert [r["role"] for r in records if r["type"] == "run"] == ["setup", "measure"] * 2
    assert "checking the store" in card.console()
    assert outcomes(records) == ["measured"] * 3
    assert not card.boot_partition.has("ctbench/PLAN-ERROR.txt")


def test_a_full_card_loses_nothing_and_more_boots_extend_the_plan(card):
    replan(card, boots=2)
    card.boot_partition.write("ctbench/fill", b"")
    assert card.boot().status == "failed"
    assert "card-full" in card.console()

    card.boot()  # With room again.
    records = card.records()
    assert outcomes(records) == ["measured"] * 5
    assert [r["failure"]["kind"] for r in records if r["type"] == "problem"] == ["card-full"]
    assert len({r["identity"]["plan"] for r in records if r["type"] == "run"}) == 1


def test_a_finished_card_changes_nothing(card):
    before = card.records(), card.boot_partition.read("ctbench/STATUS.txt")
    seen = len(card.console())
    assert card.boot().status in ("done", "failed")
    assert "reading the card" in card.console()[seen:]
    assert "saved record" not in card.console()[seen:]
    assert (card.records(), card.boot_partition.read("ctbench/STATUS.txt")) == before
