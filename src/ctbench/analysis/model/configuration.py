"""What a boot was measured on, and with which plan: all that tells unlike runs apart.

It is a flat mapping of texts, so that an exported table can carry it as well as a run.
"""

import hashlib
import json
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from typing import NamedTuple

from ctbench.analysis.model.runs import Run
from ctbench.formats import planning, settings
from ctbench.formats.apps import applications
from ctbench.formats.apps.services import IN_PAYLOAD
from ctbench.formats.plan import departures
from ctbench.hostutil.text import printable

# MemTotal leaves out the kernel and what the firmware keeps, so one board's varies a little.
_RAM_SLACK_MIB, _RAM_SLACK_BETWEEN_KERNELS_MIB = 8, 32
_DEFAULTS = {setting.key: setting.default for setting in planning.SETTINGS}


class Configuration(NamedTuple):
    """Of one boot, or of one engine in an exported table."""

    engine: str
    # By trait, or by "trait.part" for one with several parts. What is not known is left out.
    traits: Mapping[str, str]
    run: Run | None = None
    source: str = ""  # The table, where there is no run.
    label: str = ""  # Tells it from the engine's other configurations, where it has several.

    @property
    def name(self) -> str:
        """Of its row in every output."""
        return f"{self.engine} {self.label}".rstrip()

    @property
    def measures(self) -> bool:
        return not (self.run and self.run.is_setup)


def of_run(run: Run) -> Configuration:
    reality, identity = run.reality, run.identity
    traits: dict[str, str] = {
        key: reality[key] for key in ("cpu", "architecture") if key in reality
    }
    if "ram_mib" in reality:
        traits["ram"] = f"{reality['ram_mib']} MiB"
    if run.first:
        # The agent appends each application's checksum to the payload's.
        payload, *checksums = identity["payload"].split("+")
        traits |= identity | _of_plan(run) | {"agent": printable(run.first["agent"])}
        traits |= {"payload": payload, "application": "+".join(sorted(checksums)) or "none"}
    for key, value in run.settings.items():
        traits[key if key in ("version", "cores") else f"settings.{key}"] = value
    # What is swapped out counts as in use, and swap may come on only after this was recorded.
    traits.pop("settings.swap", None)
    return Configuration(run.engine, traits, run)


def traits_of(every: Iterable[Configuration], name: str) -> dict[str, str]:
    """What an export stores for the engine of this name. Its boots are alike."""
    own = (one for one in every if one.name == name and one.measures)
    return {key: value for one in own for key, value in one.traits.items()}


def grouped(every: Iterable[Configuration], key: str) -> dict[str, list[Configuration]]:
    """Those that measure and state this trait, in groups that are alike in it, by its value."""
    stating = [one for one in every if one.measures and key in one.traits]
    kernels = {one.traits.get("kernel") for one in stating}
    slack = _RAM_SLACK_MIB if len(kernels) == 1 else _RAM_SLACK_BETWEEN_KERNELS_MIB
    groups: dict[str, list[Configuration]] = {}
    for one in stating:
        for group in groups.values():
            if _are_alike(key, one.traits, group[0].traits, slack):
                group.append(one)
                break
        else:
            groups[_new_value(one, key, groups)] = [one]
    return groups


def start_order(run: Run) -> tuple[str, ...]:
    """Its applications, in the order in which they start."""
    keys = (key.split(".") for key in run.plan if key.startswith(f"{applications.TABLE}."))
    return tuple(dict.fromkeys(key[1] for key in keys))


def plan_keys(run: Run) -> dict[str, object]:
    """Those that bear on measuring and are not at their defaults. An archive's name does not."""
    return {
        key: "an archive" if _is_archive(key, value) else value
        for key, value in _departures(run).items()
        if key != settings.LABEL.key
    }


def _departures(run: Run) -> dict[str, object]:
    return departures(run.first["plan"] if run.first else {}, _DEFAULTS)


def _is_archive(key: str, value: object) -> bool:
    """What an archive holds is told by its checksum."""
    return fnmatchcase(key, applications.IMAGE.key) and value != IN_PAYLOAD


def _of_plan(run: Run) -> dict[str, str]:
    """A plan's digest says when a card starts anew: it heeds mere names, and not the order."""
    keys = plan_keys(run)
    names = {key: value for key, value in _departures(run).items() if keys.get(key) != value}
    order = " ".join(start_order(run))
    return {"plan.order": order, "plan.keys": _digest(keys), "plan.names": _digest(names)}


def _digest(values: Mapping[str, object]) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:12]


def _are_alike(key: str, a: Mapping[str, str], b: Mapping[str, str], slack_mib: int) -> bool:
    if key == "plan":
        order, keys, names = (
            a.get(part) == b.get(part) for part in ("plan.order", "plan.keys", "plan.names")
        )
        return order and (a[key] == b[key] or (keys and not names))
    if key == "ram":
        sizes = [side[key].removesuffix(" MiB") for side in (a, b)]
        if all(size.isdecimal() and len(size) < 12 for size in sizes):
            return abs(int(sizes[0]) - int(sizes[1])) <= slack_mib
    return a[key] == b[key]


def _new_value(one: Configuration, key: str, taken: Mapping[str, object]) -> str:
    value, order = one.traits[key], one.traits.get("plan.order", "")
    if value in taken and order:
        value += f"/{order.split()[0]}-first"
    while value in taken:
        value += "'"
    return value
