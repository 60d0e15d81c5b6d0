"""Power cuts that narrow in on the seconds in which Docker's overlay2 store is harmed."""

import random
from dataclasses import replace

import pytest
from support import guest, shell_image
from support.archives import member
from support.commands import compared
from support.stacks import needs_compose, project

from ctbench.applications import preparation
from ctbench.formats import planning

pytestmark = [guest.needed, guest.long, *needs_compose]

# With this seed, the one random cut falls near the middle of the update.
PLAN = """preset = "smoke"
boots = 1
iterations = 1
suites = ["update"]
compose = "1/compose.yaml"

[update]
to = "2/compose.yaml"
means = ["plain"]
seed = 166
cuts = 1
edge_cuts = 7
"""
# What was pulled is synced only once the old container has gone, so its slow stop is the harm.
STOP_SECONDS = 4
PROGRAM = f"trap '/bin/sleep {STOP_SECONDS}; exit' TERM; /bin/sleep 9999 & wait"
COMPOSE = "{name: edges, services: {app: {image: app, network_mode: host}}}"


def test_aimed_cuts_find_a_known_stretch_of_harm(tmp_path):
    for release in "12":
        chance = random.Random(release)
        own = [member(f"usr/share/{number}", chance.randbytes(200_000)) for number in range(20)]
        image = shell_image.made(own, Cmd=["/bin/sh", "-c", PROGRAM])
        project(tmp_path / release, COMPOSE, {"app:latest": image})
    (tmp_path / "plan.toml").write_text(PLAN)
    plan = planning.load(str(tmp_path / "plan.toml"))
    with (
        preparation.prepared(plan, shell_image.ARCHITECTURE, print) as prepared,
        guest.card("docker", tmp_path, PLAN, applications=prepared) as card,
    ):
        card.guest = replace(card.guest, counted=True)
        assert card.boot().status == "done", card.console()[-3000:]
        made = [one["cut"] for one in card.records() if "cut" in one]

    assert [one.get("aimed", False) for one in made] == [False] + [True] * 7
    harmful = compared(card.results)[1]["cuts"]["engines"]["docker"]["harmful_seconds"]
    assert harmful["value"] == pytest.approx(STOP_SECONDS, abs=1)
    assert STOP_SECONDS - 2 < harmful["low"] < harmful["value"]
