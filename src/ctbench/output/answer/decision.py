"""Turns evidence and a budget into the one answer that `choose`, `check` and `report` show."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from ctbench.analysis.budget.budget_file import Budget
from ctbench.analysis.budget.check import check
from ctbench.analysis.compare.findings import Findings, analyse
from ctbench.analysis.model.evidence import BASELINE_NAMES, Evidence
from ctbench.analysis.model.notice import Notice
from ctbench.analysis.ranking.choice import Choice, choose
from ctbench.analysis.stats.margins import Margin
from ctbench.output.answer import conditions, sentences
from ctbench.output.tables import device_table, fault_tables
from ctbench.output.tables.table import EngineTable


@dataclass(frozen=True)
class Answer:
    choice: Choice
    sentence: str
    alarms: list[str]  # They come straight after the sentence.
    notes: list[str]
    tables: list[EngineTable]  # The device's and the power cuts'.

    def __str__(self) -> str:
        return " ".join([self.sentence, *self.alarms, *self.notes])


def decide(
    evidence: Evidence,
    budget: Budget | None = None,
    *,
    baseline: str | None = None,
    earlier: Evidence | None = None,
    margins: Sequence[Margin] = (),
    allow: Collection[str] = (),
) -> Answer:
    """`allow` adds to what each limit of the budget allows."""
    baseline = baseline or (budget.baseline if budget else None)
    if baseline or any(engine.casefold() in BASELINE_NAMES for engine in evidence.engines):
        findings = analyse(evidence, baseline, margins)
        baseline = findings.baseline
    else:
        findings = _without_baseline(evidence, margins)
    outcomes = []
    if budget and budget.limits:
        outcomes = check(findings, budget, baseline=baseline, earlier=earlier, allow=allow)
    choice = choose(findings, outcomes, budget, has_baseline=bool(baseline))
    device = choice.device
    beside = (
        [device_table.of_device(findings, device, outcomes)] if device and device.aspects else []
    )
    sentence, notes = sentences.headline(choice)
    tables = [*beside, *fault_tables.every(evidence, choice.device)]
    return Answer(
        choice, sentence, conditions.alarms(choice), [*notes, *conditions.notes(choice)], tables
    )


def _without_baseline(evidence: Evidence, margins: Sequence[Margin]) -> Findings:
    """Margins are shares of some engine's figures, so the first by name stands in."""
    first = min(evidence.engines, key=str.casefold)
    findings = analyse(evidence, first, margins)
    if len(evidence.engines) == 1:
        return findings
    notice = Notice(f"There is no baseline, so differences and margins refer to {first}")
    return replace(findings, notices=[*findings.notices, notice])
