"""The worked examples' plans stay ones that the agent takes."""

import pytest
from support import wheel

from ctbench.applications.compose import parse
from ctbench.applications.compose.project import Project, compose_program
from ctbench.formats import planning
from ctbench.formats.apps import applications


def test_the_plan_loads_and_names_the_archive_that_the_script_makes():
    example = wheel.CHECKOUT / "examples/mosquitto"
    plan = planning.load(str(example / "ctbench.toml"))
    assert applications.with_archives(plan) == ["mosquitto"]
    assert f"/{plan.of('mosquitto', applications.IMAGE)}" in (example / "make-image").read_text()


@pytest.mark.skipif(not compose_program(), reason="Docker Compose 2 or later is not installed")
def test_the_gateway_loses_no_key():
    plan = planning.load(str(wheel.CHECKOUT / "examples/gateway/ctbench.toml"))
    asked = parse.services(Project(plan.files(applications.COMPOSE)))
    services = applications.amended(plan, [one.service for one in asked])
    told = [(one.name, bool(one.load), one.lost) for one in services]
    assert told == [("broker", False, ()), ("bridge", True, ()), ("web", False, ())]
