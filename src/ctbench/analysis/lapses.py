"""What keeps an engine from passing a limit, however good the samples that it did give."""

from collections.abc import Iterator

from ctbench.analysis.evidence import Evidence, Lapse
from ctbench.analysis.notices import Notice, shortened
from ctbench.analysis.runs import Run, failures
from ctbench.analysis.text import counted, listed


def add_lapses(evidence: Evidence) -> None:
    by_engine: dict[str, list[Run]] = {}
    for run in evidence.runs:
        by_engine.setdefault(run.engine, []).append(run)
    most = max(map(_finished, by_engine.values()), default=0)
    for engine, runs in by_engine.items():
        for lapse in (*_failed(runs), *_incomplete(runs)):
            evidence.add_lapse(engine, lapse)
        done, planned = _finished(runs), _planned(runs)
        # Where all have stopped at one count, someone chose to stop there.
        if 0 < done < min(planned, most):
            reason = f"only {done} of the plan's {planned} boots are here"
            evidence.add_lapse(engine, Lapse("missing", reason))
            evidence.notices.append(Notice.of(engine, reason))


def _failed(runs: list[Run]) -> Iterator[Lapse]:
    # A set-up that went wrong is made good by a later one.
    tried = [run for run in runs if not run.is_setup or run.root_failed or run is runs[-1]]
    failed = [
        run for run in tried if run.status == "failed" or (any(failures(run)) and not run.is_setup)
    ]
    if failed:
        first = next((f" ({shortened(words)})" for run in failed for _, words in failures(run)), "")
        yield Lapse("failed", f"{counted(len(failed), 'boot')} failed{first}")
    if cut := [run.name for run in tried if run.status == "interrupted" and run.records]:
        yield Lapse("failed", f"{counted(len(cut), 'boot')} cut short ({listed(cut, 3)})")
    if lost := [run.name for run in runs if not run.records]:
        yield Lapse("failed", f"{counted(len(lost), 'boot')} left no records ({listed(lost, 3)})")


def _incomplete(runs: list[Run]) -> Iterator[Lapse]:
    measuring = [run for run in runs if not run.is_setup]
    if not any(run.measurements for run in measuring):
        yield Lapse("missing", "nothing was measured")
    if torn := [run.name for run in measuring if run.torn_lines and run.status != "interrupted"]:
        yield Lapse("missing", f"records are torn ({listed(torn, 3)})")
    elif headless := [run.name for run in measuring if run.records and not run.first]:
        yield Lapse("missing", f"a first record is lost ({listed(headless, 3)})")
    if doubled := [run.name for run in measuring if run.differing_copy]:
        yield Lapse("missing", f"two copies of a run differ ({listed(doubled, 3)})")


def _finished(runs: list[Run]) -> int:
    return sum(not run.is_setup and run.status != "interrupted" for run in runs)


def _planned(runs: list[Run]) -> int:
    boots = next((run.plan.get("boots", "") for run in reversed(runs) if run.first), "")
    return int(boots) if boots.isdecimal() and len(boots) < 9 else 0
