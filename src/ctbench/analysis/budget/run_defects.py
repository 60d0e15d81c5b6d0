"""What keeps an engine from passing a limit, however good the samples that it did give."""

from dataclasses import replace

from ctbench.analysis.budget.outcome import Outcome
from ctbench.analysis.compare import releases
from ctbench.analysis.model import metrics
from ctbench.analysis.model.evidence import Defect, Evidence, Metric
from ctbench.analysis.stats.summary import Summary
from ctbench.formats.errors import shortened
from ctbench.formats.measuring import phases
from ctbench.formats.suites import workload
from ctbench.hostutil.text import counted


def of_engine(evidence: Evidence, engine: str, where: str = "") -> list[Defect]:
    """`where` ends each reason."""
    engine = releases.spelling(evidence.engines, engine) or ""
    own = [*filter(None, [nothing_ran(evidence, engine)]), *evidence.defects.get(engine, [])]
    return [defect._replace(reason=defect.reason + where) for defect in own]


def nothing_ran(evidence: Evidence, engine: str) -> Defect | None:
    """The engine could not be given what the plan has it run, so its other figures flatter it."""
    phase = metrics.busy_phase(evidence)
    # The agent then gives one of these as missing, with the reason.
    names = [phases.CORRECTED.at(phase=phase).name]
    names += [workload.MESSAGES.name] if phase == "workload" else []
    samples = [sample for name in names for sample in evidence.of(engine, name)]
    # A window whose memory kept rising has no figure of it either, but it has one of its CPU.
    has_window = evidence.of(engine, phases.CPU.at(phase=phase).name)
    if samples and not has_window and all(sample.status == "missing" for sample in samples):
        return Defect("failed", f"nothing ran: {shortened(samples[0].note)}")
    return None


def of_samples(metric: Metric, side: Summary, where: str = "") -> list[Defect]:
    """A search has no value when its very first step did harm, so that boot was the worst."""
    found = []
    if count := side.left_out["failed"]:
        found.append(Defect("failed", f"{counted(count, 'iteration')} failed{where}"))
    if metric.declared and metric.declared.searched and side.n and side.left_out["missing"]:
        found.append(Defect("failed", f"a search found no value{where} ({side.why_left_out})"))
    return found


def applied(outcome: Outcome, defects: list[Defect]) -> Outcome:
    """Allowing one kind of trouble must not hide another."""
    every = [replace(outcome, status=defect.status, reason=defect.reason) for defect in defects]
    refused = [each for each in every if each.status not in each.limit.allow]
    if outcome.status == "missing":  # A defect says why, and "no value" does not.
        causes = [each for each in every if each.status == "failed"]
        causes += [each for each in every if each.status == "missing"]
        fitting = (each for each in causes if outcome.passes or not each.passes)
        return next(iter(refused if outcome.passes else []), next(fitting, outcome))
    if outcome.status == "inconclusive" and refused:  # More boots would not mend it.
        return refused[0]
    return next(iter(refused + every)) if outcome.passes and every else outcome
