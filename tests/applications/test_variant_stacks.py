"""A variant's compose file is laid over the plan's, and makes a stack of its own."""

import shutil

import pytest
from support.stacks import needs_compose, project

from ctbench.agent.services.payload import variant_digests
from ctbench.applications import preparation
from ctbench.applications.compose.health_advice import fewer_checks
from ctbench.formats import planning
from ctbench.formats.apps import applications, stacks
from ctbench.formats.errors import InputError
from ctbench.formats.variants import planned

pytestmark = needs_compose

COMPOSE = """services:
  Often: {image: app, command: [run], healthcheck: {test: [CMD, ok], interval: 5s}}
  seldom: {image: app, command: [run], healthcheck: {test: [CMD, ok], interval: 2m}}
"""
PLAN = 'compose = "compose.yaml"\n' + "".join(
    f'[variant.{engine}-calm]\nengine = "{engine}"\ncompose = "calm.yaml"\n'
    for engine in ("docker", "lxc")
)


def on_card(folder):
    """The plan, as the agent reads it."""
    plan, card = planning.load(str(folder / "ctbench.toml")), folder / "card/ctbench"
    (card / "applications").mkdir(parents=True, exist_ok=True)
    with preparation.prepared(plan, "arm64", lambda _: None) as made:
        for name, file in made.files.items():
            shutil.copy(file, card.parent / name)
            assert stacks.is_ours(name.removeprefix("ctbench/"))
        assert (len(made.files), made.stores) == (6, 2)  # Both variants have the one stack.
    (card / "ctbench.toml").write_text(plan.text)
    return planning.load_from_card(card)


def test_only_the_variants_rows_run_the_changed_stack(tmp_path):
    file = project(tmp_path, COMPOSE, **{"ctbench.toml": PLAN})
    (tmp_path / "calm.yaml").write_text(fewer_checks([file], []))
    plan = on_card(tmp_path)
    intervals = {
        row.row: [
            one.health.interval_s for one in applications.services(planned.plan_of(plan, row))
        ]
        for row in planned.rows(plan, ["docker", "lxc"])
    }
    assert intervals["docker"] == intervals["lxc"] == [5, 120]
    assert intervals["docker-calm"] == intervals["lxc-calm"] == [30, 120]

    before = variant_digests(plan)
    (tmp_path / "calm.yaml").write_text("services: {seldom: {command: [other]}}")
    assert variant_digests(on_card(tmp_path))["docker-calm"] != before["docker-calm"]


def test_a_variants_file_that_is_not_there_is_named(tmp_path):
    project(tmp_path, COMPOSE, **{"ctbench.toml": PLAN})
    with pytest.raises(InputError, match=r"calm\.yaml"):
        on_card(tmp_path)
