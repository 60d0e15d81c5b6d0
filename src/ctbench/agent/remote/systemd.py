"""What a measurement asks of systemd."""

from collections.abc import Mapping
from contextlib import suppress

from ctbench.agent.commands import Commands
from ctbench.agent.failures import StepFailed
from ctbench.agent.remote import remote_paths

COMMANDS = Commands(300)


def ctl(*words: str, check: bool = True) -> str:
    return COMMANDS.run("systemctl", *words, check=check)


def show(patterns: list[str], *properties: str) -> list[dict[str, str]]:
    """These properties of each unit. One that is given several times has its values joined."""
    units = []
    listing = ctl("show", "--all", f"--property={','.join(('Id', *properties))}", "--", *patterns)
    for block in filter(None, listing.split("\n\n")):
        unit = dict.fromkeys(properties, "")
        for name, _, value in (line.partition("=") for line in block.splitlines()):
            unit[name] = f"{unit.get(name, '')} {value}".strip()
        units.append(unit)
    return units


def write(files: Mapping[str, str]) -> None:
    """Units and drop-ins for this boot alone."""
    for name, text in files.items():
        file = remote_paths.UNITS / name
        if not file.exists() or file.read_text() != text:
            file.parent.mkdir(exist_ok=True)
            file.write_text(text)


def await_start_up(seconds: int = 180) -> None:
    """For the owner's services. One that never comes up is no reason not to go on."""
    with suppress(StepFailed):
        Commands(seconds).run("systemctl", "is-system-running", "--wait", check=False)


def is_stopping() -> bool:
    return ctl("is-system-running", check=False) == "stopping"
