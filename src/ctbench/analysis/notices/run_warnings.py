"""What went wrong in the runs."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from ctbench.analysis.model.notice import Notice
from ctbench.analysis.model.runs import DAMAGED_STORE, Run, failed_records, failure_words
from ctbench.analysis.notices import calibration, facts, rounds
from ctbench.formats.errors import shortened
from ctbench.hostutil.text import counted, listed, printable

_SETUP_FAILED = "set-up failed"


def run_notices(runs: list[Run]) -> list[Notice]:
    """A run that a power cut was meant to end has only its damage told."""
    notices: list[Notice] = []
    damage = [notice for run in runs for notice in _damage(run)]
    runs = [run for run in runs if not run.is_cut]
    for engine in dict.fromkeys(run.engine for run in runs):
        own = [run for run in runs if run.engine == engine]
        for find in (_failures, _unmet, _throttling, _interruptions, _changed_isolation):
            notices += [replace(notice, engines=(engine,)) for notice in find(own)]
    return notices + damage + rounds.notices(runs) + calibration.notices(runs)


def _failures(runs: list[Run]) -> Iterator[Notice]:
    reasons: dict[tuple[str, str], list[str]] = {}
    for run in runs:
        for record in failed_records(run):
            suite = record["suite"] if record["type"] == "measurement" else ""
            in_setup, words = _setup_failure(run, record["failure"]["kind"]), failure_words(record)
            reasons.setdefault((in_setup, "" if in_setup else suite), []).append(words)
    for (in_setup, suite), found in reasons.items():
        why = listed(map(shortened, dict.fromkeys(found)), 2)
        if in_setup:
            times = f", {len(found)} times" if len(found) > 1 and in_setup != _SETUP_FAILED else ""
            yield Notice(f"{in_setup}{times}", cause=why)
        elif suite:
            yield Notice(f"{counted(len(found), suite + ' iteration')} failed", cause=why)
        else:
            yield Notice(f"{counted(len(found), 'problem')} outside the measurements", cause=why)
    if all(run.root_failed for run in runs):
        yield Notice("nothing was measured")
    elif all(run.is_setup for run in runs):
        yield Notice("nothing was measured after set-up", remedy="See STATUS.txt on its card.")


def _setup_failure(run: Run, kind: str) -> str:
    if not run.is_setup:
        return ""
    if run.root_failed:
        return "its root file system did not boot"
    if kind != DAMAGED_STORE:
        return _SETUP_FAILED
    return "its store was damaged and " + (
        "refilled" if run.status == "done" else "a repair did not succeed"
    )


def _unmet(runs: list[Run]) -> Iterator[Notice]:
    for line in facts.unmet(runs):
        yield Notice(f"not as planned: {line}")


def _changed_isolation(runs: list[Run]) -> Iterator[Notice]:
    seen = facts.by_suite(runs).get(facts.ISOLATION, {})
    if changed := [key for key, texts in seen.items() if len(texts) > 1]:
        yield Notice("its isolation changed between boots", cause=listed(changed))


def _throttling(runs: list[Run]) -> Iterator[Notice]:
    records = [record for run in runs if not run.is_setup for record in run.measurements]
    throttled = [record["throttled"] for record in records if record.get("throttled")]
    if throttled:
        causes = Counter(printable(cause) for found in throttled for cause in found)
        yield Notice(
            f"{counted(len(throttled), 'iteration')} throttled ({listed(causes)}) and left out",
            remedy="Check the power supply and the cooling.",
        )


def _interruptions(runs: list[Run]) -> Iterator[Notice]:
    if names := [
        run.name
        for run in runs
        if run.status == "interrupted" and run.first and not run.root_failed
    ]:
        yield Notice(
            f"{counted(len(names), 'run')} ended early ({listed(names, 3)}), and what "
            "was measured until then is used"
        )


def _damage(run: Run) -> Iterator[Notice]:
    rest = ", and the other lines are used" if run.first else ""
    for file, lines in run.torn_lines.items():
        yield Notice(f"{run.label}/{file}: line {listed(map(str, lines))} is damaged{rest}")
    if run.differing_copy:
        yield Notice(
            f"Two copies of {run.original} differ: {printable(run.folder)} is used, and "
            f"{printable(run.differing_copy)} is not",
            remedy="Move the wrong one aside.",
        )
    if not run.records:
        remedy = "The logs in its folder, if it has any, may say why."
        yield Notice(f"{run.label} has no records", remedy=remedy)
    elif not run.first:
        what = f"{run.label} has lost its first record, so nothing shows that it is like the others"
        if run.is_setup or run.is_cut:
            yield Notice(what)
        else:
            yield Notice(f"{what}; its figures are left out", remedy="Collect the run again.")
