"""Tells which of the shared root's packages an engine would not need on a system of its own."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ctbench.hostutil import programs
from ctbench.targets.demo import overlay
from ctbench.targets.demo.base import Base
from ctbench.targets.demo.packages import OF_ENGINES, RUNTIMES

_STATUS = "/var/lib/dpkg/status"
_NOTE = "/etc/ctbench/other-packages"


class Package(NamedTuple):
    name: str
    needs: list[list[str]]  # Of each inner list, any one will do.
    provides: list[str]
    is_essential: bool


def note_for(system: Base, engine: str, runtimes: Iterable[str] = ()) -> overlay.Overlay:
    """The files by which the agent leaves the other engines out of the system's size.

    `runtimes` are those of the engine's variants. A row that uses one has a file of its own.
    """
    status = programs.run("debugfs", "-R", f"cat {_STATUS}", system.root.absolute()).stdout
    of_engines = RUNTIMES.union(*OF_ENGINES.values())
    packages, notes = list(packages_in(status)), dict[str, bytes | overlay.Link]()
    for runtime in {"", *runtimes}:
        wanted = [*(system.packages - of_engines), *OF_ENGINES[engine], runtime]
        text = "".join(f"{name}\n" for name in not_needed(packages, wanted))
        notes[f"{_NOTE}.{runtime}" if runtime else _NOTE] = text.encode()
    return notes


def packages_in(status: str) -> Iterator[Package]:
    for paragraph in status.split("\n\n"):
        fields = dict(re.findall(r"^([\w-]+): (.*)", paragraph, re.MULTILINE))
        if "Package" in fields:
            depends = f"{fields.get('Pre-Depends', '')},{fields.get('Depends', '')}".split(",")
            needs = [_names(one.split("|")) for one in depends if one.strip()]
            provides = _names(fields.get("Provides", "").split(","))
            yield Package(fields["Package"], needs, provides, fields.get("Essential") == "yes")


def not_needed(installed: list[Package], wanted: Iterable[str]) -> list[str]:
    """All but the essential and the wanted packages, and what those depend on."""
    by_name = {name: one for one in installed for name in one.provides}
    by_name |= {one.name: one for one in installed}
    queue = [[name] for name in (*sorted(wanted), *(p.name for p in installed if p.is_essential))]
    kept: set[str] = set()
    while queue:
        choices = [by_name[name] for name in queue.pop(0) if name in by_name]
        if choices and not any(one.name in kept for one in choices):
            kept.add(choices[0].name)
            queue += choices[0].needs
    return sorted(one.name for one in installed if one.name not in kept)


def _names(relations: Iterable[str]) -> list[str]:
    """Without versions and architectures."""
    return [re.split(r"[ :(]", one.strip())[0] for one in relations if one.strip()]
