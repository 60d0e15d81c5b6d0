"""The worked example's plan stays one that the agent takes."""

from support import wheel

from ctbench.formats import applications, planning


def test_the_plan_loads_and_names_the_archive_that_the_script_makes():
    example = wheel.CHECKOUT / "examples/mosquitto"
    plan = planning.load(str(example / "ctbench.toml"))
    assert applications.with_archives(plan) == ["mosquitto"]
    assert f"/{plan.of('mosquitto', applications.IMAGE)}" in (example / "make-image").read_text()
