"""Refuses runs that were not made alike, and picks one plan's runs from a card with several."""

from collections import Counter
from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase
from itertools import pairwise
from os.path import commonprefix

from ctbench.analysis.notices import Notice
from ctbench.analysis.runs import Run
from ctbench.analysis.text import counted, listed, printable, quoted
from ctbench.formats import applications, planning, settings
from ctbench.formats.errors import InputError
from ctbench.formats.plan import departures
from ctbench.formats.traits import TRAITS as TRAITS

NEWEST = "newest"
_DIGESTS = ("payload", "application", "plan")
_DEFAULTS = {setting.key: setting.default for setting in planning.SETTINGS}


def differences(runs: list[Run], traits: Collection[str] = TRAITS) -> dict[str, str]:
    """For each trait in which measuring runs differ: its values, and who has which."""
    found = {}
    for trait in traits:
        # Each engine has a version of its own.
        sets = _by_engine(runs) if trait == "version" else [runs]
        if lines := [line for own in sets if (line := _difference(own, trait))]:
            found[trait] = f"{trait}: {'; '.join(lines)}"
    return found


def _difference(runs: list[Run], trait: str) -> str:
    groups = grouped(runs, trait)
    if len(groups) < 2:
        return ""
    shown = told_apart(trait, groups)
    sides = [f"{shown[value]} ({_who(group)})" for value, group in groups.items()]
    keys = _plan_changes([group[0] for group in groups.values()]) if trait == "plan" else ""
    return " against ".join(sides) + keys


def require_alike(
    runs: list[Run],
    allowed: bool | Collection[str],
    traits: Collection[str] = TRAITS,
    can_pick: bool = True,
) -> list[Notice]:
    """Raises on unlike runs; for the traits that the user allowed, gives warnings instead."""
    found = differences(runs, traits)
    waived = allowed if not isinstance(allowed, bool) else TRAITS if allowed else ()
    if refused := [trait for trait in found if trait not in waived]:
        options = " ".join(f"--allow-different {trait}" for trait in refused)
        remedy = f"Give only runs that are alike, or add {options} to go on all the same."
        if "version" in refused:
            remedy = f"To see what a version changed, give the older runs with --against.\n{remedy}"
        if "plan" in refused and can_pick:
            pick = f"Add --only-plan {NEWEST}, or --only-plan DIGEST, to use one plan's runs."
            remedy = f"{pick}\n{remedy}"
        lines = "".join(f"\n  {found[trait]}" for trait in refused)
        raise InputError(
            f"these runs differ in more than their engine, so they are not compared:{lines}",
            f"{remedy}\n--allow-unlike allows every difference at once.",
        )
    return [
        Notice(f"Unlike runs are compared, as asked. They differ in {line}")
        for line in found.values()
    ]


def with_builds_apart(runs: list[Run]) -> list[Run]:
    """Makes each version of an engine an engine of its own, so that none is averaged in."""
    for own in _by_engine(runs):
        if len(versions := grouped(own, "version")) > 1:
            version = next(iter(versions))
            for run in own:  # One that did not get as far as saying belongs with the one before.
                stated = run.settings.get("version", version)
                run.build = version = stated if stated in versions else version
    return sorted(runs, key=lambda run: run.engine)


def of_one_plan(runs: list[Run], wanted: str) -> tuple[list[Run], list[Notice]]:
    """The runs of the plan with this digest, or of each engine's last boot; and a warning."""
    stating = [run for run in runs if run.first and not run.is_setup]
    plans: dict[str, list[Run]] = {}
    for run in sorted(stating, key=lambda run: run.counter):
        plans.setdefault(run.identity["plan"], []).append(run)
    if not plans:
        return runs, []
    if wanted == NEWEST:
        # The board has no clock, so only the counter tells which run came last.
        last = [max(own, key=lambda run: run.counter) for own in _by_engine(stating)]
        chosen = {_recorded_plan(run) for run in last}
        count, cause = len(grouped(last, "plan")), "the engines' newest runs are not of one plan"
    else:
        digests = [digest for digest in plans if _bare(digest).startswith(_bare(wanted))]
        chosen = {_recorded_plan(run) for digest in digests for run in plans[digest]}
        count = len(digests)
        cause = f"{count or 'no'} plans here have a digest that begins {quoted(wanted)}"
    shown = told_apart("plan", plans)
    if count != 1:
        choices = "; ".join(f"{shown[key]} ({_who(group)})" for key, group in plans.items())
        raise InputError(cause, f"Give --only-plan one of: {choices}.")
    kept, dropped = [], []
    for run in runs:
        # An engine is set up once, whichever plan the card held then.
        lasts = run.is_setup and run.status == "done"
        # A root that did not boot may not have learnt its plan.
        unplaced = run.root_failed and run.identity.get("plan") not in plans
        # Nothing tells the plan of a run that lost its records, so it is not set aside.
        if _recorded_plan(run) in chosen or lasts or unplaced or not run.records:
            kept.append(run)
        else:
            dropped.append(run)
    used = listed(sorted({shown[digest] for digest, _ in chosen}))
    notice = Notice(f"Only plan {used} is used. Set aside: {_who(dropped)}")
    return kept, [notice] if dropped else []


def short(trait: str, value: str) -> str:
    return told_apart(trait, [value])[value]


def told_apart(trait: str, values: Iterable[str]) -> dict[str, str]:
    """Each value as it is shown: a digest by as much of its start as tells it from the others."""
    if trait not in _DIGESTS:
        return {value: value for value in values}
    bare = {value: _bare(value) for value in values}
    ordered = sorted(bare.values())
    shared = max(map(len, map(commonprefix, pairwise(ordered))), default=0)
    return {value: digest[: max(12, shared + 4)] for value, digest in bare.items()}


def _bare(digest: str) -> str:
    return digest.rpartition(":")[2]


def grouped(runs: list[Run], trait: str) -> dict[str, list[Run]]:
    """The measuring runs that state this trait, by its value."""
    measuring = [run for run in runs if not run.is_setup]
    if trait == "plan":
        return _by_plan([run for run in measuring if run.first])
    groups: dict[str, list[Run]] = {}
    for run in measuring:
        if (value := _value(run, trait)) is not None:
            groups.setdefault(value, []).append(run)
    return groups


def _value(run: Run, trait: str) -> str | None:
    if trait == "version":
        return run.settings.get(trait)
    if trait in ("payload", "application") and run.first:
        # The agent appends each application's checksum to the payload's.
        payload, *checksums = run.identity["payload"].split("+")
        return payload if trait == "payload" else "+".join(sorted(checksums)) or "none"
    return (run.reality | run.identity).get(trait)


def _by_engine(runs: list[Run]) -> list[list[Run]]:
    groups: dict[str, list[Run]] = {}
    for run in runs:
        groups.setdefault(run.engine, []).append(run)
    return list(groups.values())


def _by_plan(runs: list[Run]) -> dict[str, list[Run]]:
    """A digest says when a card starts anew: it heeds mere names, and not the order of start."""
    recorded: dict[tuple[str, tuple[str, ...]], list[Run]] = {}
    for run in runs:
        recorded.setdefault(_recorded_plan(run), []).append(run)
    groups: dict[str, list[Run]] = {}
    for (digest, order), own in recorded.items():
        alike = (key for key, group in groups.items() if _only_renamed(group[0], own[0]))
        new_key = f"{digest}/{order[0]}-first" if digest in groups and order else digest
        while new_key in groups:
            new_key += "'"
        groups.setdefault(next(alike, new_key), []).extend(own)
    return groups


def _recorded_plan(run: Run) -> tuple[str, tuple[str, ...]]:
    """Its digest, and its applications in the order in which they start."""
    keys = (key.split(".") for key in run.plan if key.startswith(f"{applications.TABLE}."))
    return run.identity.get("plan", ""), tuple(dict.fromkeys(key[1] for key in keys))


def _only_renamed(one: Run, other: Run) -> bool:
    changed = _changed_keys([one, other])
    same_order = _recorded_plan(one)[1] == _recorded_plan(other)[1]
    return same_order and bool(changed) and all(_is_name(key, [one, other]) for key in changed)


def _changed_keys(runs: list[Run]) -> list[str]:
    plans = [departures(run.first["plan"] if run.first else {}, _DEFAULTS) for run in runs]
    keys = dict.fromkeys(key for plan in plans for key in plan)
    return [key for key in keys if any(plan.get(key) != plans[0].get(key) for plan in plans)]


def _is_name(key: str, runs: list[Run]) -> bool:
    """What an archive holds is told by its checksum."""
    archives = {run.plan.get(key, applications.IN_PAYLOAD) for run in runs}
    is_archive = (
        fnmatchcase(key, applications.IMAGE.key) and applications.IN_PAYLOAD not in archives
    )
    return key == settings.LABEL.key or is_archive


def _who(runs: list[Run]) -> str:
    boots = Counter(run.engine for run in runs)
    return listed(f"{counted(count, 'boot')} of {engine}" for engine, count in boots.items())


def _plan_changes(runs: list[Run]) -> str:
    changes = [
        f"{key} is {' against '.join(run.plan.get(key, 'unset') for run in runs)}"
        for key in map(printable, _changed_keys(runs))
        if not _is_name(key, runs)
    ]
    orders = [_recorded_plan(run)[1] for run in runs]
    if len(set(orders)) > len(set(map(frozenset, orders))):
        changes.append(f"the order of start is {' against '.join(map(', '.join, orders))}")
    return f"; {listed(changes)}" if changes else ""
