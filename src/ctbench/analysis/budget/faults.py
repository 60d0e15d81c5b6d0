"""How each engine's updates ended when they were made to go wrong, and whether that will do."""

from collections.abc import Collection
from dataclasses import replace

from ctbench.analysis.budget import updates
from ctbench.analysis.budget.outcome import Outcome
from ctbench.analysis.model.evidence import Evidence
from ctbench.formats import faults
from ctbench.formats.faults import Fault
from ctbench.hostutil.text import clauses, joined, printable

_HARMFUL: tuple[faults.Outcome, ...] = ("wiped", "damaged")


def of_engine(evidence: Evidence, engine: str) -> list[Fault]:
    """Those of all its boots."""
    records = (one for run in evidence.measuring_runs(engine) for one in run.measurements)
    return [fault for record in records for fault in record.get("faults", ())]


def chosen(caused: list[Fault], wanted: Collection[str], method: str) -> list[Fault]:
    """With no `method`, those of every one."""
    return [one for one in caused if one["fault"] in wanted and method in ("", one["means"])]


def alarms(evidence: Evidence) -> list[str]:
    """The faults after which a device would have needed a service call."""
    lines = (
        f"Under {engine}, {_sentence(fault)} (by {_method(engine, fault)})."
        for engine in evidence.engines
        for fault in of_engine(evidence, engine)
        if fault["outcome"] in _HARMFUL or fault.get("old_release", "works") != "works"
    )
    return [*dict.fromkeys(lines)]


def judged(outcome: Outcome, wanted: Collection[str], caused: list[Fault]) -> Outcome:
    """Every try at each `wanted` fault must have been survived."""
    own = chosen(caused, wanted, outcome.method)
    struck = [fault for fault in own if fault["outcome"] != "missed"]
    if lost := dict.fromkeys(_sentence(fault) for fault in struck if not faults.is_survived(fault)):
        return replace(outcome, status="broken", forecast=clauses(*lost))
    if untried := [name for name in wanted if all(fault["fault"] != name for fault in own)]:
        names = joined([f'"{name}"' for name in untried])
        return replace(outcome, reason=f"no update was tried with {names} in {faults.WANTED.key}")
    if missed := [fault for fault in own if all(one["fault"] != fault["fault"] for one in struck)]:
        return replace(outcome, reason=_sentence(missed[0]), is_measurable=False)
    return replace(outcome, status="holds")


def _sentence(fault: Fault) -> str:
    return f"if {faults.fault_title(fault)}, {faults.ending(fault)}"


def _method(engine: str, fault: Fault) -> str:
    return printable(updates.method_words(engine, fault["means"]))
