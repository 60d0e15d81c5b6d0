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
updates = 0
reboots = 0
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


EVENTS_PLAN = """preset = "smoke"
compose = "compose.yaml"
suites = ["update", "soak"]
boots = 1
iterations = 1
update = { to = "compose.yaml", means = ["plain"] }
soak = { hours = 0.05, health_checks = 0, log_lines = 0, restarts = 0, updates = 24, reboots = 24 }
"""
# 64 KiB in the volume at each start. The health check holds the agent back until they are there.
LEAK_AT_START = """trap exit TERM
printf %65536s x >> /data/starts && : > /tmp/written
while :; do /bin/sleep 600 & wait; done
"""
COMPOSE_FOR_EVENTS = """
services:
  app:
    image: app
    command: [/bin/sh, /leak]
    volumes: [./leak:/leak:ro, "data:/data"]
    tmpfs: /tmp
    healthcheck: {test: [CMD, /bin/sh, -c, "test -e /tmp/written"], interval: 12h}
volumes: {data: {}}
"""


WINDOW_PLAN = """preset = "smoke"
compose = "compose.yaml"
suites = ["application"]
boots = 1
iterations = 1
applications.seconds = 60
"""
# 256 KiB a second in memory, and as much in the volume.
FAST_LEAK = LEAK.replace("17476", "262144").replace("sleep 60", "sleep 1")


def soaked(engine, folder, plan, compose=COMPOSE, leak=LEAK, suite="soak"):
    project(folder / "project", compose, {"app:latest": shell_image.made()}, leak=leak)
    (file := folder / "project/plan.toml").write_text(plan)
    with (
        preparation.prepared(planning.load(str(file)), shell_image.ARCHITECTURE, print) as prepared,
        guest.card(engine, folder, plan, applications=prepared) as card,
    ):
        card.guest = replace(card.guest, counted=True)
        assert card.boot().status == "done", card.console()
        (record,) = (one for one in card.records() if one.get("suite") == suite)
    return {name.partition(".")[2]: one.get("value") for name, one in record["values"].items()}


def assert_known_leaks(found):
    assert found["memory_per_day.service.app"] == pytest.approx(24, rel=0.1)
    assert found["storage_per_day.volumes.app"] == pytest.approx(24, rel=0.1)
    assert found["storage_per_health_check"] == pytest.approx(16384, rel=0.1)
    assert found["storage_per_day.engine"] == found["storage_per_day.system"] == 0
    assert found["storage_per_log_line"] == 0


def test_known_leaks_are_read_under_their_owners(tmp_path):
    found = soaked("lxc", tmp_path, PLAN.format(restarts=0))
    assert_known_leaks(found)


@guest.long
def test_restarts_leave_nothing_behind(tmp_path):
    found = soaked("lxc", tmp_path, PLAN.format(restarts=24))
    assert_known_leaks(found)
    assert found["storage_per_restart"] == 0


@guest.long
def test_what_each_update_and_each_reboot_leaves_is_read(tmp_path):
    found = soaked("lxc", tmp_path, EVENTS_PLAN, COMPOSE_FOR_EVENTS, LEAK_AT_START)
    assert found["storage_per_update"] == pytest.approx(65536, rel=0.1)
    assert found["storage_per_reboot"] == pytest.approx(65536, rel=0.1)
    assert found["storage_per_day"] == 0
    assert "memory_per_reboot" not in found


@guest.long
def test_an_ordinary_window_reads_a_fast_leak(tmp_path):
    found = soaked("lxc", tmp_path, WINDOW_PLAN, leak=FAST_LEAK, suite="application")
    mib_a_day = 86400 / 4
    assert found["memory_rise"] == pytest.approx(mib_a_day, rel=0.1)
    assert found["storage_rise"] == pytest.approx(mib_a_day, rel=0.1)
