"""Holds an engine to the settings that its image states. Another system states none."""

from collections.abc import Mapping
from pathlib import Path

from ctbench.agent.failures import StepFailed

# ctbench-image.bbclass writes it: on each line `name=value`, or `name=value|another`.
STATED = Path("/etc/ctbench/required-settings")


def check(described: Mapping[str, str], stated: Path = STATED) -> None:
    """Raises unless what the engine's `describe` gave has each of them."""
    lines = stated.read_text().splitlines() if stated.exists() else []
    wrong = []
    for line in filter(str.strip, lines):
        name, _, values = map(str.strip, line.partition("="))
        allowed = [value.strip() for value in values.split("|")]
        if described.get(name) not in allowed:
            found = described.get(name, "not reported")
            wrong.append(f"{name} is {found}, not {' or '.join(allowed)}")
    if wrong:
        remedy = "set the engine up so, or change CTBENCH_REQUIRED_SETTINGS in the image's recipe"
        raise StepFailed.own("self-test", f"the engine's {'; '.join(wrong)}; {remedy}")
