"""Holds engines to the facts that a budget requires."""

from fnmatch import fnmatchcase

from ctbench.analysis.budget.budget_file import Requirement
from ctbench.analysis.budget.outcome import Outcome, Status
from ctbench.analysis.model.evidence import Evidence
from ctbench.analysis.model.runs import Run
from ctbench.analysis.notices import facts
from ctbench.hostutil.text import listed, printable, quoted, suggestion

SETTINGS = "application settings"
HONOURED = "honoured"

_APPLICATION = "application"
_NO_SUCH_FACT = "the results have no such fact."


def judged(required: Requirement, engine: str, evidence: Evidence) -> Outcome:
    """By what the engine was seen to do."""
    status, reason = _status(required, evidence.measuring_runs(engine))
    is_measurable = not reason.startswith(_NO_SUCH_FACT)
    return Outcome(engine, required.metric, required, status, reason, is_measurable=is_measurable)


def _status(required: Requirement, runs: list[Run]) -> tuple[Status, str]:
    fact = required.metric.casefold()
    suite = _APPLICATION if fact == SETTINGS else facts.ISOLATION
    records = [record for run in runs for record in run.measurements if record["suite"] == suite]
    done = [record for record in records if not record.get("failure")]
    if fact == SETTINGS:
        unmet = dict.fromkeys(printable(line) for one in done for line in one.get("unmet", ()))
        said = f"not {HONOURED}: {listed(unmet, 3)}" if unmet else HONOURED
        seen = {SETTINGS: [said]} if done else {}
    else:
        seen = {key.casefold(): own for key, own in facts.by_suite(runs).get(suite, {}).items()}

    texts = seen.get(fact, [])
    wrong = [text for text in texts if _says(text, required.texts) != (required.rule == "is")]
    if wrong:
        return "broken", f"found “{wrong[0]}”"
    if len(done) < len(records):
        return "failed", f"the {suite} suite failed"
    if texts:
        return "holds", f"found {listed(map(quoted, texts), 3)}"
    if seen:
        return "missing", f"{_NO_SUCH_FACT} {suggestion(fact, [*seen, SETTINGS])}"
    return "missing", f"the {suite} suite did not run"


def _says(text: str, patterns: tuple[str, ...]) -> bool:
    """What follows a colon is a finding's detail, and need not be written out."""
    text = text.casefold()
    forms = (text, text.partition(": ")[0])
    return any(fnmatchcase(form, pattern) for form in forms for pattern in patterns)
