"""Refuses runs that were not made alike, or sets them side by side. They are never averaged."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from functools import partial
from itertools import pairwise
from os.path import commonprefix

from ctbench.analysis.model.configuration import (
    Configuration,
    grouped,
    of_run,
    plan_keys,
    start_order,
)
from ctbench.analysis.model.notice import Notice
from ctbench.analysis.model.runs import Run
from ctbench.formats.errors import InputError
from ctbench.formats.traits import OF_AN_ENGINE, TRAITS
from ctbench.hostutil.text import counted, listed, printable, quoted

NEWEST = "newest"
_DIGESTS = ("payload", "application", "plan")
_LONGEST_LABEL = 24


def differences(every: list[Configuration], traits: Collection[str] = TRAITS) -> dict[str, str]:
    """For each trait in which they differ: its values, and who has which."""
    found = {}
    for trait in traits:
        sets = _by_engine(every) if trait in OF_AN_ENGINE else [every]
        lines = [
            line for own in sets for key in _keys(own, trait) if (line := _difference(own, key))
        ]
        if lines:
            found[trait] = f"{trait}: {'; '.join(lines)}"
    return found


def _keys(every: list[Configuration], trait: str) -> list[str]:
    """Each of an engine's settings is compared by itself, since a later agent may record more."""
    if trait != "settings":
        return [trait]
    return list({key: None for one in every for key in one.traits if key.startswith("settings.")})


def _difference(every: list[Configuration], key: str) -> str:
    groups = grouped(every, key)
    if len(groups) < 2:
        return ""
    shown, setting = told_apart(key, groups), key.partition(".")[2]
    sides = " against ".join(f"{shown[value]} ({_who(group)})" for value, group in groups.items())
    if key == "plan":
        return sides + _plan_changes([group[0].run for group in groups.values()])
    return f"{setting} is {sides}" if setting else sides


def require_alike(
    every: list[Configuration],
    waived: Collection[str],
    traits: Collection[str] = TRAITS,
    can_pick: bool = True,
) -> list[Notice]:
    """Raises on unlike runs; for the traits that the user waived, gives notices instead."""
    found = differences(every, traits)
    if refused := [trait for trait in found if trait not in waived]:
        options = " ".join(f"--allow-different {trait}" for trait in refused)
        remedy = f"Give only runs that are alike, or add {options} to set them side by side."
        if "version" in refused:
            remedy = f"To see what a version changed, give the older runs with --against.\n{remedy}"
        if "plan" in refused and can_pick and all(one.run for one in every):
            pick = f"Add --only-plan {NEWEST}, or --only-plan DIGEST, to use one plan's runs."
            remedy = f"{pick}\n{remedy}"
        lines = "".join(f"\n  {found[trait]}" for trait in refused)
        raise InputError(
            f"these runs differ in more than their engine, so they are not compared:{lines}",
            f"{remedy}\n--allow-unlike allows every difference at once.",
        )
    return [
        Notice(f"As you asked, runs are compared although they differ in {line}")
        for line in found.values()
    ]


def labelled(every: list[Configuration], baselines: Collection[str]) -> list[Configuration]:
    """The same, in the same order. Each configuration of an engine gets a name of its own.

    A baseline keeps its plain name for the configuration that the most other boots share.
    """
    labels = {id(one): label for own in _by_engine(every) for one, label in _labels(own)}
    named = [one._replace(label=labels[id(one)]) for one in every]
    plain = {
        _most_shared(own, named)
        for own in _by_engine(named)
        if own[0].label and own[0].engine.casefold() in baselines
    }
    return [one._replace(label="") if one.name in plain else one for one in named]


def like_baseline(every: list[Configuration], engine: str, baseline: str) -> str:
    """The name of the baseline's configuration that is most like the engine's."""
    first = {one.name: one for one in reversed(every) if one.measures and one.traits}
    if engine not in first or baseline not in first:
        return baseline
    own = [baseline, *(name for name in first if first[name].engine == first[baseline].engine)]
    if engine in own or len(set(own)) == 1:
        return baseline
    return min(own, key=lambda name: len(differences([first[engine], first[name]])))


def _labels(own: list[Configuration]) -> Iterator[tuple[Configuration, str]]:
    """Each of one engine's boots, with the label of the row that it belongs to."""
    stated: list[dict[str, str]] = [{} for _ in own]
    for key in (key for trait in TRAITS for key in _keys(own, trait)):
        for place, words in _in_a_name(own, key).items():
            stated[place][key] = words
    rows: list[dict[str, str]] = []
    # A boot that did not get as far as saying all of it joins a row that does.
    measuring = (parts for one, parts in zip(own, stated, strict=True) if one.measures)
    for parts in sorted(measuring, key=len, reverse=True):
        if all(_conflicts(parts, row) for row in rows):
            rows.append(parts)
    telling: list[str] = []
    for key in dict.fromkeys(key for row in rows for key in row):
        if len({_label(row, [*telling, key]) for row in rows}) > len(
            {_label(row, telling) for row in rows}
        ):
            telling.append(key)
    row = rows[0] if rows else {}
    for one, parts in zip(own, stated, strict=True):
        # Where several rows fit, it stays with the boot before.
        row = min([row, *rows], key=partial(_conflicts, parts))
        yield one, _label(row, telling)


def _in_a_name(own: list[Configuration], key: str) -> dict[int, str]:
    """How each boot's value of this trait is written, by the boot's place. Empty if all agree."""
    groups = grouped(own, key)
    if len(groups) < 2:
        return {}
    shown = told_apart(key, groups)
    if any(len(words) > _LONGEST_LABEL for words in shown.values()):
        shown = {value: f"no. {place}" for place, value in enumerate(groups, 1)}
    title = "" if key == "version" else f"{key.rpartition('.')[2]} "
    member_of = {id(one): value for value, group in groups.items() for one in group}
    values = (member_of.get(id(one), one.traits.get(key, "")) for one in own)
    return {place: title + shown[value] for place, value in enumerate(values) if value in shown}


def _conflicts(parts: dict[str, str], row: dict[str, str]) -> int:
    return sum(row.get(key, words) != words for key, words in parts.items())


def _label(row: dict[str, str], keys: list[str]) -> str:
    return ", ".join(row[key] for key in keys if key in row)


def _most_shared(own: list[Configuration], every: list[Configuration]) -> str:
    others = [one for one in every if one.engine != own[0].engine and one.measures]
    first = {one.name: one for one in reversed(own) if one.measures}
    return max(
        sorted(first), key=lambda name: sum(not differences([first[name], one]) for one in others)
    )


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
        last = {run.engine: run for run in sorted(stating, key=lambda run: run.counter)}.values()
        chosen = {_recorded_plan(run) for run in last}
        count, cause = (
            len(grouped(map(of_run, last), "plan")),
            "the engines' newest runs were made with different plans",
        )
    else:
        digests = [digest for digest in plans if _bare(digest).startswith(_bare(wanted))]
        chosen = {_recorded_plan(run) for digest in digests for run in plans[digest]}
        count = len(digests)
        cause = f"{count or 'no'} plans here have a digest that begins {quoted(wanted)}"
    shown = told_apart("plan", plans)
    if count != 1:
        choices = "; ".join(
            f"{shown[key]} ({_who(map(of_run, own))})" for key, own in plans.items()
        )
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
    notice = Notice(f"Only plan {used} is used. Set aside: {_who(map(of_run, dropped))}")
    return kept, [notice] if dropped else []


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


def _by_engine(every: list[Configuration]) -> list[list[Configuration]]:
    groups: dict[str, list[Configuration]] = {}
    for one in every:
        groups.setdefault(one.engine, []).append(one)
    return list(groups.values())


def _recorded_plan(run: Run) -> tuple[str, tuple[str, ...]]:
    return run.identity.get("plan", ""), start_order(run)


def _who(every: Iterable[Configuration]) -> str:
    boots = Counter((one.engine, one.source) for one in every)
    return listed(
        f"{engine} in {source}" if source else f"{counted(count, 'boot')} of {engine}"
        for (engine, source), count in boots.items()
    )


def _plan_changes(given: list[Run | None]) -> str:
    """A table holds only digests of its plan, so it cannot say what changed."""
    runs = [run for run in given if run]
    if len(runs) < len(given):
        return ""
    plans = [plan_keys(run) for run in runs]
    keys = dict.fromkeys(key for plan in plans for key in plan)
    changes = [
        f"{printable(key)} is {' against '.join(run.plan.get(key, 'unset') for run in runs)}"
        for key in keys
        if any(plan.get(key) != plans[0].get(key) for plan in plans)
    ]
    orders = [start_order(run) for run in runs]
    if len(set(orders)) > len(set(map(frozenset, orders))):
        changes.append(f"the order of start is {' against '.join(map(', '.join, orders))}")
    return f"; {listed(changes)}" if changes else ""
