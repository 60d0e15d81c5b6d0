"""Finds the runs below a folder and reads their records."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TypeVar, cast, get_args

import msgspec

from ctbench.analysis.model import corrections, host_rounds, older_runs, record_limits
from ctbench.analysis.model.catalogue import current_name
from ctbench.cards import layout
from ctbench.formats import cuts, results
from ctbench.formats.errors import InputError
from ctbench.formats.records import decode
from ctbench.formats.results import FORMAT, POWER_FILE, RECORDS_FILE, Measurement, Problem, Record
from ctbench.hostutil.text import printable, read_limited

DAMAGED_STORE, FAILED_ROOT = "damaged-store", "failed-root"

R = TypeVar("R", bound=Record)
_SHAPES = {get_args(shape.__annotations__["type"])[0]: shape for shape in get_args(Record)}
_REMEDY = "Collect the run again, or move it aside."


class CardPosition(NamedTuple):
    seed: int
    round: int
    position: int


@dataclass
class Run:
    """One boot. `folder` may be gone once the card or image that held it is closed."""

    folder: Path
    records: list[Record]
    power_records: list[Record] = field(default_factory=list)
    torn_lines: dict[str, list[int]] = field(default_factory=dict)
    differing_copy: Path | None = None
    derived: set[str] = field(default_factory=set)  # Metrics that its agent did not give itself.
    build: str = ""  # Its configuration's label, where several stand side by side.
    host_round: results.RoundPosition | None = None

    def every(self, shape: type[R]) -> list[R]:
        """Its records of one kind, the meter's too."""
        both = (*self.records, *self.power_records)
        return [cast(R, record) for record in both if _SHAPES.get(record["type"]) is shape]

    @property
    def first(self) -> results.Header | None:
        """None if it was torn."""
        return next((record for record in self.records if record["type"] == "run"), None)

    @property
    def measurements(self) -> list[Measurement]:
        return self.every(Measurement)

    @property
    def engine(self) -> str:
        name = self.first["engine"] if self.first else self.folder.parent.name
        return printable(f"{name} {self.build}")

    @property
    def name(self) -> str:
        return printable(self.folder.name)

    @property
    def label(self) -> str:
        return f"{self.engine}/{self.name}"

    @property
    def original(self) -> str:
        """The label, without what `collect` adds to the name of a second copy."""
        return self.label.partition(".copy")[0]

    @property
    def counter(self) -> int:
        if self.first:
            return self.first["counter"]
        return int(self.folder.name[:4]) if layout.RUN_NAME.fullmatch(self.folder.name) else 0

    @property
    def is_setup(self) -> bool:
        if self.first:
            return self.first["role"] == "setup"
        return any(record["suite"] == "setup" for record in self.measurements)

    @property
    def is_cut(self) -> bool:
        """It judges a power cut and ends in the next, so it is no boot that measures."""
        if self.first:
            return self.first["role"] == "cut"
        return any(record["suite"] == cuts.NAME for record in self.measurements)

    @property
    def status(self) -> str:
        """`done`, `failed`, or `interrupted` when the run has no last record."""
        return next((end["status"] for end in self.every(results.End)), "interrupted")

    def failed_with(self, kind: str) -> bool:
        return any(record["failure"]["kind"] == kind for record in failed_records(self))

    @property
    def root_failed(self) -> bool:
        """No agent ran then: the card's selector wrote the run, and knew little of the system."""
        return self.is_setup and self.failed_with(FAILED_ROOT)

    @property
    def place(self) -> CardPosition | None:
        """In the rounds of a card with several engines, or in those that the host kept."""
        stated = self.first.get("shootout", self.host_round) if self.first else None
        return CardPosition(stated["seed"], stated["round"], stated["position"]) if stated else None

    @property
    def identity(self) -> dict[str, str]:
        return _words(self.first["identity"] if self.first else {})

    @property
    def reality(self) -> dict[str, str]:
        return _words(self.first["reality"] if self.first else {})

    @property
    def plan(self) -> dict[str, str]:
        return _words(self.first["plan"] if self.first else {})

    @property
    def settings(self) -> dict[str, str]:
        stated = (record["settings"] for record in self.every(results.Settings))
        found = {key: value for settings in stated for key, value in settings.items()}
        if self.first and (variant := self.first.get("variant")):
            keys = "; ".join(f"{key} = {value}" for key, value in variant["keys"].items())
            found["variant"] = f"{variant['digest']}: {keys or 'no keys'}"
        return _words(found)


def load_runs(folder: Path) -> list[Run]:
    """The runs at any depth below `folder`, or the one run that it is."""
    return [load_run(run_folder) for run_folder in layout.of(folder.resolve()).runs]


def load_run(folder: Path) -> Run:
    """Reads one run, with the values of its `power.jsonl` merged into their iterations."""
    run = Run(folder, [], host_round=host_rounds.read(folder))
    if (folder / RECORDS_FILE).exists():
        run.records = _read(run, RECORDS_FILE)
        older_runs.withhold_private(run.records)
    if (folder / POWER_FILE).exists():
        run.power_records = _read(run, POWER_FILE)
    done = {(m["suite"], m["iteration"]): m for m in run.measurements if not m.get("failure")}
    for record in run.every(results.Attachment):
        if measurement := done.get((record["suite"], record["iteration"])):
            measurement["values"] |= record["values"]
    for measurement in run.measurements:
        measurement["suite"] = printable(measurement["suite"])
        measurement["values"] = {current_name(n): v for n, v in measurement["values"].items()}
        corrections.apply(measurement)
    return run


def _read(run: Run, name: str) -> list[Record]:
    """Each is checked here, once. Types and keys of a later version are passed over."""
    path = run.folder / name
    data = read_limited(path)
    record_limits.require_within(data, path, _REMEDY)
    try:
        records, torn_lines = decode(data)
    except ValueError:
        raise InputError("a line has a right checksum but is not JSON", _REMEDY, path) from None
    if torn_lines:
        run.torn_lines[name] = torn_lines
    checked = []
    for record in records:
        if record.get("format", FORMAT) != FORMAT:
            cause = f"this is result format {printable(record['format'])}, not {FORMAT}"
            raise InputError(cause, "Update ctbench on this computer.", path)
        try:
            if shape := _SHAPES.get(str(record.get("type"))):
                checked.append(msgspec.convert(record, shape))
        except msgspec.ValidationError as error:
            cause = f"a record is not in the result format ({printable(error)})"
            raise InputError(cause, _REMEDY, path) from None
    return checked


def planned(runs: list[Run], key: str) -> int:
    """The count that the last of their plans gives this key; 0 if none does."""
    count = next((run.plan.get(key, "") for run in reversed(runs) if run.first), "")
    return int(count) if count.isdecimal() and len(count) < 9 else 0


def failures(run: Run) -> Iterator[tuple[str, str]]:
    """Each failure as (suite, words); the suite is empty outside a measurement."""
    for record in failed_records(run):
        yield record["suite"] if record["type"] == "measurement" else "", failure_words(record)


def failed_records(run: Run) -> Iterator[Measurement | Problem]:
    for record in run.records:
        if (record["type"] == "measurement" and "failure" in record) or record["type"] == "problem":
            yield record


def failure_words(record: Measurement | Problem) -> str:
    return printable("{kind}: {detail}".format_map(record["failure"]))


def _words(values: Mapping[str, object]) -> dict[str, str]:
    return {printable(key): printable(_as_typed(value)) for key, value in values.items()}


def _as_typed(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(_as_typed, value))
    return str(value).lower() if isinstance(value, bool) else str(value)
