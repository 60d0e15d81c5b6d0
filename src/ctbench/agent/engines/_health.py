"""The systemd timer that runs a container's health check, where its engine does not."""

from collections.abc import Sequence

from ctbench.agent.services.containers import Container


def name(container: Container) -> str:
    return f"{container.full_name}_health"


def timer(container: Container, accuracy: str) -> list[str]:
    """Options for `systemd-run`."""
    pause = f"{container.service.health.interval_s:f}"
    exactness = f"--timer-property=AccuracySec={accuracy}"
    return [f"--on-active={pause}", f"--on-unit-inactive={pause}", exactness]


def units(containers: Sequence[Container]) -> list[str]:
    checked = (one for one in containers if one.service.health.command)
    return [f"{name(one)}.{kind}" for one in checked for kind in ("timer", "service")]
