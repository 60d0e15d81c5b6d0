"""Decides from the stored runs what this boot is for. There is no other state to go stale."""

from itertools import takewhile
from typing import Literal, NamedTuple

from ctbench.agent.lifecycle.archive import PastRun
from ctbench.formats.progress import Progress
from ctbench.formats.results import Identity

# How a damaged store would show in a measuring boot.
_SIGNS_OF_DAMAGE = {"command", "dead-container", "dead-daemon", "hung"}


class NextStep(NamedTuple):
    action: Literal["setup", "measure", "cut", "done", "failed"]
    message: str
    is_complete: bool = False  # All the boots that were asked for have been measured.
    progress: Progress | None = None  # None where no boot follows.


def next_step(
    history: list[PastRun],
    identity: Identity,
    payload_is_stored: bool,
    boots: int,
    retries: int,
    cuts: int = 0,
) -> NextStep:
    own = [run for run in history if run.header["identity"] == identity]
    runs = [run for run in own if run.header["role"] != "cut"]
    measured = [run for place, run in enumerate(runs) if _counts(run, runs[place + 1 :])]
    since = list(takewhile(lambda run: run not in measured, reversed(runs)))
    lost = sum(run.status is None or run.header["role"] == "measure" for run in since)
    tested = any(run.header["role"] == "setup" and run.status == "done" for run in runs)
    in_doubt = bool(runs) and _leaves_doubt(runs[-1])

    if tested and not in_doubt and len(measured) >= boots:
        if failed := sum(run.status == "failed" for run in measured):
            said = f"{failed} of {len(measured)} boots had failures; see summary.txt"
            return NextStep("failed", said, is_complete=True)
        said = f"measured {len(measured)} of {boots} boots" if boots else "set up"
        return _next_cut(own, cuts, retries) or NextStep("done", said, is_complete=True)
    if lost > retries:
        return NextStep(
            "failed",
            f"{lost} boots in a row crashed, lost power or met a damaged store. "
            "Check the supply and the card, then raise retries in the plan to go on",
        )
    if not (tested and payload_is_stored) or in_doubt:
        stage = "check" if tested and payload_is_stored else "setup"
        return _boot(Progress(stage=stage, phase="setup", done=0, total=1))
    stage = f"boot {len(measured) + 1}/{boots}"
    return _boot(Progress(stage=stage, phase="measure", done=len(measured), total=boots))


def _boot(progress: Progress) -> NextStep:
    return NextStep(progress["phase"], progress["stage"], progress=progress)


def _next_cut(runs: list[PastRun], wanted: int, retries: int) -> NextStep | None:
    """A run makes one cut, and the next judges it."""
    done = sum(bool(run.cut) for run in runs)
    if done >= wanted:
        return None
    idle = takewhile(lambda run: run.header["role"] == "cut" and not run.cut, reversed(runs))
    if len(list(idle)) > retries + 1:
        said = f"only {done} of {wanted} power cuts could be made; see summary.txt"
        return NextStep("failed", said, is_complete=True)
    return _boot(cut_progress(done, wanted))


def cut_progress(done: int, wanted: int) -> Progress:
    stage = f"power cuts, {done}/{wanted} judged"
    return Progress(stage=stage, phase="cut", done=done, total=wanted)


def _counts(run: PastRun, later: list[PastRun]) -> bool:
    """A boot that failed is repeated if the check after it finds the store damaged."""
    if run.header["role"] != "measure" or run.status is None:
        return False
    checks = takewhile(lambda one: one.header["role"] == "setup", later)
    return not (_leaves_doubt(run) and any("damaged-store" in one.failures for one in checks))


def _leaves_doubt(run: PastRun) -> bool:
    return run.status is None or (run.status == "failed" and bool(run.failures & _SIGNS_OF_DAMAGE))
