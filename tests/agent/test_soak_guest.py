"""Known leaks in a real guest, on a clock that skips the hours."""

from dataclasses import replace

import pytest
from support import guest, shell_image
from support.stacks import needs_compose, project

from ctbench.applications import preparation
from ctbench.formats import planning

pytestmark = [guest.needed, *needs_compose]

PLAN = """preset = "smoke"
compose = "compose.yaml"
suites = ["soak"]
boots = 1

[soak]
hours = 2
health_checks = 24
log_lines = 24
restarts = {restarts}
"""
COMPOSE = """
services:
  app:
    image: app
    command: [/bin/sh, /leak]
    volumes: [./leak:/leak:ro, "data:/data"]
    healthcheck: {test: [CMD, /bin/sh, -c, "printf %16384s x >> /checks"], interval: 12h}
volumes: {data: {}}
"""
# 1 MiB an hour in memory, and as much in the volume.
LEAK = """trap exit TERM
piece=$(printf %17476s x) number=0
while :; do
    eval "kept$((number += 1))=\\$piece"
    printf %s "$piece" >> /data/readings
    /bin/sleep 60 & wait
done
"""


def soaked(engine, folder, restarts=0):
    plan = PLAN.format(restarts=restarts)
    project(folder / "project", COMPOSE, {"app:latest": shell_image.made()}, leak=LEAK)
    (file := folder / "project/plan.toml").write_text(plan)
    with (
        preparation.prepared(planning.load(str(file)), shell_image.ARCHITECTURE, print) as prepared,
        guest.card(engine, folder, plan, applications=prepared) as card,
    ):
        card.guest = replace(card.guest, counted=True)
        assert card.boot().status == "done", card.console()
        (record,) = (one for one in card.records() if one.get("suite") == "soak")
    return {name.removeprefix("soak."): one.get("value") for name, one in record["values"].items()}


def assert_known_leaks(found):
    assert found["memory_per_day.service.app"] == pytest.approx(24, rel=0.1)
    assert found["storage_per_day.volumes.app"] == pytest.approx(24, rel=0.1)
    assert found["storage_per_health_check"] == pytest.approx(16384, rel=0.1)
    assert found["storage_per_day.engine"] == found["storage_per_day.system"] == 0
    assert found["storage_per_log_line"] == 0


def test_known_leaks_are_read_under_their_owners(tmp_path):
    found = soaked("lxc", tmp_path)
    assert_known_leaks(found)


@guest.long
def test_restarts_leave_nothing_behind(tmp_path):
    found = soaked("lxc", tmp_path, restarts=24)
    assert_known_leaks(found)
    assert found["storage_per_restart"] == 0
