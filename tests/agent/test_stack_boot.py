"""With a compose file, the boot suite times the stack coming up by itself."""

from functools import partial
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from support import guest, shell_image
from support.commands import ctbench, records_in
from support.stacks import BASE, needs_compose, project

from ctbench.agent import paths
from ctbench.agent.failures import StepFailed
from ctbench.agent.lifecycle import stack_boot
from ctbench.agent.lifecycle.rows import PlannedRow
from ctbench.agent.services import installed_stack
from ctbench.agent.suites import boot
from ctbench.formats import planning
from ctbench.formats.variants import Variant

PLAN = 'preset = "smoke"\ncompose = "compose.yaml"\nsuites = ["boot"]\nboots = 1\niterations = 1\n'
SLOW_S = 30
COMPOSE = f"""
services:
  slow:
    image: app
    command: [sh, -c, "sleep {SLOW_S}; : > /data/up; exec sleep 1000"]
    user: web
    restart: always
    stop_grace_period: 1s
    tmpfs: /data
    healthcheck: {{test: test -e /data/up}}
    depends_on: {{given: {{condition: service_healthy}}}}
  seed:
    image: app
    command: [sh, -c, "sleep 1; echo '\\"' > /memory/seed"]
    volumes: [memory:/memory]
  given:
    image: app
    command:
      - sh
      - -c
      # It waits, because Docker's daemon keeps no order at a later boot.
      - until test -s /memory/seed; do sleep 1; done;
        true > /dev/kmsg > /kept/new && true > /memory/up; exec sleep 1000
    restart: always
    stop_grace_period: 1s
    devices: [/dev/kmsg]
    volumes: [memory:/memory, kept:/kept]
    healthcheck: {{test: test -e /memory/up}}
    depends_on: {{seed: {{condition: service_completed_successfully}}}}
volumes:
  kept:
  memory: {{driver_opts: {{type: tmpfs, device: tmpfs, o: "size=1m,mode=755"}}}}
"""


@pytest.fixture
def device(tmp_path, monkeypatch):
    """The steps that need systemd are replaced by a note of their names."""
    (tmp_path / "plan.toml").write_text(PLAN)
    unit, steps = tmp_path / "units/stack.target", []
    monkeypatch.setattr(stack_boot, "_NOTE", tmp_path / "note.json")
    monkeypatch.setattr(paths, "RUNTIME", tmp_path)
    monkeypatch.setattr(stack_boot, "obstacle", lambda bench: "")
    monkeypatch.setattr(installed_stack, "native_files", lambda bench: {unit: "[Unit]\n"})
    monkeypatch.setattr(installed_stack, "timing_files", lambda bench: {})
    monkeypatch.setattr(installed_stack, "clocks", lambda cores: (7.5, 2.0))
    for name in ("enable", "prove", "disable"):
        monkeypatch.setattr(installed_stack, name, lambda bench, name=name: steps.append(name))
    row = SimpleNamespace(
        plan=planning.load(str(tmp_path / "plan.toml")),
        engine=SimpleNamespace(commands=SimpleNamespace(seconds=60)),
        variant=Variant("lxc"),
        archive=SimpleNamespace(next_counter=lambda: 2),
        identity={},
        trial=SimpleNamespace(system=Mock()),
    )
    row.next_run, row.bench = partial(PlannedRow.next_run, row), partial(PlannedRow.bench, row)
    return SimpleNamespace(row=row, unit=unit, steps=steps)


def boots_taken(device, role="measure"):
    return next(n for n in range(9) if not stack_boot.takes_this_boot(device.row, role, str))


def test_two_boots_come_before_each_measuring_one_and_leave_nothing(device):
    assert boots_taken(device) == 2
    assert device.steps == ["enable", "prove", "disable"]
    assert not device.unit.exists()
    values = boot.measure(device.row)["values"]
    assert {name: one["value"] for name, one in values.items()} == {
        "boot.stack_ready": 7.5,
        "boot.stack_cpu": 2000,
    }
    device.row.archive.next_counter = lambda: 3
    assert boots_taken(device) == 2


@pytest.mark.parametrize("step", ["enable", "prove"])
@pytest.mark.parametrize("error", [StepFailed.own("no-work", "nothing"), KeyboardInterrupt()])
def test_a_failure_or_a_power_cut_gives_no_figure_and_no_loop(device, monkeypatch, step, error):
    def fail(bench):
        raise error

    monkeypatch.setattr(installed_stack, step, fail)
    with pytest.raises(KeyboardInterrupt):
        boots_taken(device)
        raise KeyboardInterrupt
    assert boots_taken(device) <= 1
    assert not device.unit.exists()
    with pytest.raises(StepFailed, match=r"nothing|ended early"):
        boot.measure(device.row)


def test_a_stack_is_removed_when_the_plan_has_changed(device):
    assert stack_boot.takes_this_boot(device.row, "measure", str)
    assert boots_taken(device, "setup") == 1
    assert (device.steps, device.unit.exists()) == (["enable", "disable"], False)


@guest.long
@pytest.mark.parametrize(
    "engines",
    [
        pytest.param(one, marks=needs_compose)
        for one in ("lxc docker", "lxc-unprivileged flatpak incus")
    ],
)
def test_the_time_includes_a_slow_services_start(tmp_path, engines):
    images = {"app:latest": shell_image.made(BASE)}
    plan = project(tmp_path, COMPOSE, images, **{"plan.toml": PLAN}).with_name("plan.toml")
    options = ["--no-kvm", "--jobs=1", "--yes", "--plan", plan]
    options += [f"--engine={engine}" for engine in engines.split()]
    ctbench("demo", *options, "-o", tmp_path / "results")
    measured = [one for one in records_in(tmp_path / "results") if one.get("suite") == "boot"]
    assert len(measured) == len(engines.split())
    for record in measured:  # On the counted clock, all else takes a few seconds.
        assert SLOW_S < record["values"]["boot.stack_ready"]["value"] < 2 * SLOW_S
