"""Finds each boot in a meter's log, and writes its power beside its results."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ctbench.analysis.model.runs import Run, load_runs
from ctbench.cards.source import results_folder
from ctbench.formats import results
from ctbench.formats.errors import InputError
from ctbench.formats.records import encode
from ctbench.formats.results import POWER_FILE
from ctbench.hostutil import space
from ctbench.hostutil.text import counted, listed, printable
from ctbench.power import attachment
from ctbench.power.alignment import ASSUMED_DRIFT_PPM, Alignment, ClockJumpError, fit
from ctbench.power.logs.meter_log import Log
from ctbench.power.search import MarkerSearch, PlayedMarker

_WELL_COVERED = 0.99
_BY_HAND = "For one boot, --offset gives the alignment by hand."


@dataclass(frozen=True)
class Attached:
    run: Run
    alignment: Alignment
    windows: list[results.Attachment]

    @property
    def with_power(self) -> int:
        return sum(any("value" in v for v in w["values"].values()) for w in self.windows)


@dataclass
class Attachments:
    attached: list[Attached] = field(default_factory=list)
    passed_over: dict[str, list[str]] = field(default_factory=dict)  # The runs, by the reason.
    warnings: list[str] = field(default_factory=list)


class _NotInLogError(Exception):
    pass


def find_runs(paths: Sequence[Path]) -> list[Run]:
    """The runs that have something for a log to measure."""
    runs: dict[Path, Run] = {}
    for path in paths:
        if not path.is_dir():
            remedy = "Give a results folder. Copy an image's results out with `ctbench collect`."
            raise InputError("this is not a folder, so nothing can be written to it", remedy, path)
        with results_folder(path) as folder:
            found = [run for run in load_runs(folder) if attachment.windows(run)]
        if not (found := [run for run in found if not (run.is_setup or run.is_cut)]):
            remedy = "Give a results folder, an engine's folder or a run's folder."
            raise InputError("there is no run with a measured window here", remedy, path)
        runs |= {run.folder: run for run in found}
    return list(runs.values())


def require_alignable(runs: Sequence[Run], by_hand: Alignment | None) -> None:
    """What can be refused before a long log is read."""
    if by_hand and len(runs) > 1:
        cause = f"an offset aligns one boot, but there are {len(runs)}"
        raise InputError(cause, f"Give one run's folder, such as {printable(runs[0].folder)}.")
    if not by_hand and not any(run.every(results.MarkerRecord) for run in runs):
        remedy = f"Measure again with `markers = true` under [power] in the plan. {_BY_HAND}"
        raise InputError("these runs made no power markers by which to align a log", remedy)


def attach(log: Log, runs: Sequence[Run], by_hand: Alignment | None = None) -> Attachments:
    """Writes `power.jsonl` for each run that is in the log, and refuses a log that has none."""
    outcome, search = Attachments(warnings=list(log.warnings)), MarkerSearch(log.trace)
    for run in runs:
        try:
            alignment = by_hand or _align(search, run)
            outcome.attached.append(_attached(log, run, alignment))
        except (_NotInLogError, ClockJumpError) as reason:
            outcome.passed_over.setdefault(str(reason), []).append(run.label)
    reasons = [f"{listed(labels, 4)}: {reason}" for reason, labels in outcome.passed_over.items()]
    if not outcome.attached:
        cause = "; ".join(["no run is in this log", *reasons])
        raise InputError(cause, _remedy(log, runs, by_hand), log.path)
    outcome.warnings += [f"Nothing was attached to {reason}." for reason in reasons]
    outcome.warnings += _doubts(outcome.attached)
    for each in outcome.attached:
        _write(log, each)
    return outcome


def _align(search: MarkerSearch, run: Run) -> Alignment:
    markers = [PlayedMarker.of(record) for record in run.every(results.MarkerRecord)]
    if not markers:
        raise _NotInLogError("the boot made no power markers")
    if not (matches := list(filter(None, map(search.find, markers)))):
        raise _NotInLogError("the markers were not found")
    return fit(matches, attachment.span_s(run))


def _attached(log: Log, run: Run, alignment: Alignment) -> Attached:
    records = [attachment.attachment_record(log, alignment, m) for m in attachment.windows(run)]
    attached = Attached(run, alignment, records)
    if not attached.with_power:
        raise _NotInLogError("the log covers none of the measured windows")
    return attached


def _remedy(log: Log, runs: Sequence[Run], by_hand: Alignment | None) -> str:
    if by_hand:
        return (
            "--offset is when the board's kernel started, in seconds from the log's first sample. "
            f"This log lasts {log.trace.time_s[-1]:.0f} s."
        )
    chip_s = max(marker["chip_s"] for run in runs for marker in run.every(results.MarkerRecord))
    if log.trace.period_s > 0.6 * chip_s:
        return (
            f"A sample every {log.trace.period_s:.3g} s is too slow for marker pulses "
            f"of {chip_s:g} s: "
            f"set `chip_seconds = {2 * log.trace.period_s:.2g}` under [power]. {_BY_HAND}"
        )
    return (
        "Check that the log was taken from this board during these boots, and that "
        f"`ctbench power summary` shows its true duration and a positive power. {_BY_HAND}"
    )


def _doubts(attached: list[Attached]) -> Iterator[str]:
    if labels := [each.run.label for each in attached if each.alignment.markers == 1]:
        yield (
            f"{listed(labels, 4)}: one marker cannot show the drift; "
            f"the error allows for {ASSUMED_DRIFT_PPM:g} ppm."
        )
    shares = [(window["coverage"], each.run.label) for each in attached for window in each.windows]
    if holed := [share for share in shares if share[0] < _WELL_COVERED]:
        least, label = min(holed)
        yield (
            f"The log has gaps in {counted(len(holed), 'window')}; "
            f"in the worst, of {label}, it covers {least:.0%}."
        )
    if labels := [each.run.label for each in attached if each.run.power_records]:
        yield f"{listed(labels, 4)}: this replaces the power that was attached before."


def _write(log: Log, attached: Attached) -> None:
    records: list[results.Record] = [
        attachment.alignment_record(log, attached.alignment),
        *attached.windows,
        attachment.trace_record(log, attached.alignment, attached.run),
    ]
    try:
        space.write_whole(attached.run.folder / POWER_FILE, b"".join(map(encode, records)))
    except OSError as error:
        remedy = "Make room, or attach to a copy that `ctbench collect` has made."
        cause = f"{POWER_FILE} cannot be written: {error.strerror}"
        raise InputError(cause, remedy, attached.run.folder) from None
