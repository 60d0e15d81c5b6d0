"""A real update and real power cuts, in the demo's guest."""

import pytest
from support import guest
from support.commands import ctbench

from ctbench.formats import cuts
from ctbench.formats.engines import engine_specs

pytestmark = guest.needed

PLAN = """preset = "smoke"
boots = 1
iterations = 1
suites = ["update"]

[update]
changes = ["line"]
means = ["plain"]
cuts = 2
"""
PULL_PLAN = """preset = "smoke"
boots = 1
iterations = 1
suites = ["update"]

[update]
changes = ["line"]
"""


@guest.long
@pytest.mark.parametrize("engine", ["docker", "flatpak"])
def test_a_pull_from_a_registry_or_ostree_fetches_only_what_changed(engine, tmp_path):
    with guest.card(engine, tmp_path, PULL_PLAN) as card:
        assert card.boot().status == "done", card.console()[-3000:]
        records = card.records()

    # The agent measures only once the running processes are seen to have the new release's files.
    assert not [one for one in records if one["type"] == "problem"]
    (update,) = (one for one in records if one.get("suite") == "update")
    kinds = engine_specs()[engine].update_methods
    assert [load["read"] for load in update["doses"]] == pytest.approx([4] * len(kinds), rel=0.03)
    for kind in kinds:
        # The whole root is more than 5 MiB.
        assert 0 < update["values"][f"update.line.{kind}.wire"]["value"] < 0.5


def test_an_update_is_measured_and_then_cut(tmp_path):
    with guest.card("lxc", tmp_path, PLAN) as card:
        assert card.boot().status == "done", card.console()[-3000:]
        records = card.records()

    (update,) = (one for one in records if one.get("suite") == "update")
    counts = update["raw"]["line.plain"]
    assert counts["server_bytes"] == pytest.approx(counts["loopback_bytes"], rel=0.05)
    wire, written = (update["values"][f"update.line.plain.{n}"] for n in ("wire", "written"))
    assert 5 < wire["value"] < written["value"]  # The whole root, and it is unpacked.
    assert update["doses"][0]["read"] == pytest.approx(4, rel=0.03)

    (rehearsal,) = (one for one in records if one.get("suite") == cuts.REHEARSAL)
    assert rehearsal["facts"]["damaged on purpose"].startswith(cuts.OUTCOMES["damaged"])
    made = [one["cut"] for one in records if "cut" in one]
    assert [one["phase"] for one in made] == ["during", "after"]
    # The root is synced before it is renamed, so no cut can damage it.
    assert not {one["outcome"] for one in made} & set(cuts.NEEDING_A_VISIT)
    assert "0 % (0 to 84)" in ctbench("compare", card.results).stdout
    assert "After cut 2, " in max(card.results.glob("lxc/*/summary.txt")).read_text()
