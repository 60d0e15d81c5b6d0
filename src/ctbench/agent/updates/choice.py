"""Which releases a plan asks for, and whether the engine can be given them."""

from collections.abc import Callable
from pathlib import Path

from ctbench.agent import paths
from ctbench.agent.lifecycle import turn
from ctbench.agent.updates import changes, releases, server
from ctbench.agent.updates.releases import OLD, Release
from ctbench.formats import faults
from ctbench.formats.apps import applications
from ctbench.formats.engines import EngineSpec, UpdateKind
from ctbench.formats.plan import Plan
from ctbench.formats.suites.update import KINDS


def maker(plan: Plan, payload: Path) -> Callable[[str], Release]:
    """Makes the old release, or the one with a change."""
    server.WORK.mkdir(parents=True, exist_ok=True)
    if not plan[applications.NEXT]:
        return changes.TypicalReleases(payload).release
    old, new = applications.releases(plan)
    return lambda name: releases.of_plan(plan, name, old if name == OLD else new)


def kinds(plan: Plan, engine: EngineSpec) -> list[UpdateKind]:
    return [kind for kind in engine.update_methods if kind in plan[KINDS]]


def refusal(plan: Plan, engine: EngineSpec) -> str:
    if not kinds(plan, engine):
        return "ctbench has none of the plan's update methods for this engine"
    return engine.refusal(applications.services(plan)) if plan[applications.NEXT] else ""


def faults_to_cause(plan: Plan) -> list[faults.Name]:
    """Only a disk of ctbench's own is filled."""
    wanted = (name for name in faults.FAULT_TITLES if name in plan[faults.WANTED])
    return [name for name in wanted if name != "disk-full" or paths.OWN_SYSTEM.exists()]


def why_no_cuts(plan: Plan, engine: EngineSpec) -> str:
    if not paths.OWN_SYSTEM.exists():
        return "this system is not ctbench's own"
    if turn.read():
        return "a card with several engines would take them for failures"
    return refusal(plan, engine)
