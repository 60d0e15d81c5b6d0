"""Notes which engines have boots that failed, or results that are not all there."""

from collections.abc import Iterator

from ctbench.analysis.model.evidence import Defect, Evidence
from ctbench.analysis.model.notice import Notice
from ctbench.analysis.model.runs import Run, failures, planned
from ctbench.analysis.notices import facts
from ctbench.formats.errors import shortened
from ctbench.hostutil.text import counted, listed


def add_defects(evidence: Evidence) -> None:
    by_engine: dict[str, list[Run]] = {}
    for run in evidence.runs:
        by_engine.setdefault(run.engine, []).append(run)
    for difference, engines in facts.unmet(evidence.runs, "application").items():
        for engine in engines:
            evidence.add_difference(engine, difference)
    most = max(map(_finished, by_engine.values()), default=0)
    for engine, runs in by_engine.items():
        for defect in (*_failed(runs), *_incomplete(runs)):
            evidence.add_defect(engine, defect)
        done, due = _finished(runs), planned(runs, "boots")
        # Where all have stopped at one count, someone chose to stop there.
        if 0 < done < min(due, most):
            reason = f"only {done} of the plan's {due} boots are here"
            evidence.add_defect(engine, Defect("missing", reason))
            evidence.notices.append(Notice.of(engine, reason))


def _failed(runs: list[Run]) -> Iterator[Defect]:
    # A set-up that went wrong is made good by a later one.
    tried = [run for run in runs if not run.is_setup or run.root_failed or run is runs[-1]]
    failed = [
        run for run in tried if run.status == "failed" or (any(failures(run)) and not run.is_setup)
    ]
    if failed:
        first = next((f" ({shortened(words)})" for run in failed for _, words in failures(run)), "")
        yield Defect("failed", f"{counted(len(failed), 'boot')} failed{first}")
    ended = [run for run in tried if run.status == "interrupted" and not _is_repeated(run, runs)]
    if cut := [run.name for run in ended if run.records]:
        yield Defect("failed", f"{counted(len(cut), 'boot')} cut short ({listed(cut, 3)})")
    if lost := [run.name for run in ended if not run.records]:
        yield Defect("failed", f"{counted(len(lost), 'boot')} left no records ({listed(lost, 3)})")


def _is_repeated(run: Run, runs: list[Run]) -> bool:
    """After a power cut the device boots again, and measures what was lost."""
    if run.root_failed or (not run.records and _finished(runs) < planned(runs, "boots")):
        return False
    return _finished([one for one in runs if one.counter > run.counter]) > 0


def _incomplete(runs: list[Run]) -> Iterator[Defect]:
    measuring = [run for run in runs if not run.is_setup]
    if not any(run.measurements for run in measuring):
        yield Defect("missing", "nothing was measured")
    if torn := [run.name for run in measuring if run.torn_lines and run.status != "interrupted"]:
        yield Defect("missing", f"some records are damaged ({listed(torn, 3)})")
    elif headless := [run.name for run in measuring if run.records and not run.first]:
        yield Defect("missing", f"a run has lost its first record ({listed(headless, 3)})")
    if doubled := [run.name for run in measuring if run.differing_copy]:
        yield Defect("missing", f"two copies of a run differ ({listed(doubled, 3)})")


def _finished(runs: list[Run]) -> int:
    return sum(not run.is_setup and run.status != "interrupted" for run in runs)
