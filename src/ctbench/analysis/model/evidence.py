"""Everything that was read, from runs and tables alike, in one shape."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ctbench.analysis.model import catalogue
from ctbench.analysis.model.configuration import Configuration
from ctbench.analysis.model.notice import Notice
from ctbench.analysis.model.reasons import Doubt
from ctbench.analysis.model.runs import Run
from ctbench.formats.measuring.metrics import MetricSpec
from ctbench.formats.results import SURVIVING

BASELINE_NAMES = ("baseline", "native")
EARLIER_AGENT = "in this earlier agent's run "
DIFFERS = "differs"  # Starts the note of a difference in an exported table.

Status = Literal["ok", "failed", "throttled", "missing"]


@dataclass(frozen=True)
class Metric:
    name: str
    unit: str
    better: str = "lower"
    kind: str = ""  # Empty in a table that ctbench did not write.
    resolution: float | None = None  # The coarsest step of a meter or a search, in `unit`.

    @property
    def declared(self) -> MetricSpec | None:
        """None also for a namesake in a table that ctbench did not write."""
        entry = catalogue.entry(self.name)
        return entry.declared if entry and self.kind else None

    @property
    def is_exact(self) -> bool:
        return self.kind == "storage"

    @property
    def sign(self) -> int:
        """Turns a rise into a worsening."""
        return -1 if self.better == "higher" else 1


class Sample(NamedTuple):
    """One metric in one iteration. Only an `ok` one counts; a throttled one keeps its value."""

    boot: str  # Empty: independent of every other sample.
    iteration: int
    value: float | None
    status: Status = "ok"
    note: str = ""  # Why it is left out; of an `ok` one, its settings.
    emulated: bool = False
    compare_with: str = ""  # Of a missing one: the metric that may stand in for it.
    card: str = ""  # The shootout card that it is from, whose engines booted in turn.
    counted: bool = False  # Emulated, on a clock that counts instructions.
    doubt: Doubt | None = None  # Of an `ok` one: why it allows no verdict.
    governor: str = ""  # Empty where the CPU has none, or nothing recorded it.
    mhz: int | None = None  # The CPU's mean clock speed meanwhile.
    of_earlier_agent: bool = False  # Missing, but its run's agent never set out to give it.

    @property
    def explanation(self) -> str:
        """The note, as an outcome shows it and a samples table stores it."""
        return EARLIER_AGENT + self.note if self.of_earlier_agent else self.note

    @property
    def cpu(self) -> str:
        """Empty for a real or a virtual one."""
        if self.counted:
            return "counted"
        return "emulated" if self.emulated else ""

    def on(self, cpu: str) -> "Sample":
        return self._replace(emulated=cpu in SURVIVING, counted=cpu == "counted")


class Defect(NamedTuple):
    """Why an engine's samples are not the whole story, whichever metric is asked for."""

    status: Literal["failed", "missing"]
    reason: str


@dataclass
class Evidence:
    engines: list[str] = field(default_factory=list)
    metrics: dict[str, Metric] = field(default_factory=dict)
    samples: dict[tuple[str, str], list[Sample]] = field(default_factory=dict)
    runs: list[Run] = field(default_factory=list)
    tables: list[str] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    defects: dict[str, list[Defect]] = field(default_factory=dict)  # By engine.
    # By engine: how the user's application differed under it from what the user wrote.
    differences: dict[str, list[str]] = field(default_factory=dict)
    name: str = ""  # Of a release: the path that it was read from.
    earlier: list["Evidence"] = field(default_factory=list)  # The releases before, oldest first.
    cut_runs: list[Run] = field(default_factory=list)  # These are not among `runs`.
    configurations: list[Configuration] = field(default_factory=list)  # Of runs and of exports.

    def is_baseline(self, engine: str, names: Collection[str] = BASELINE_NAMES) -> bool:
        """Whether it has one of these names, in any of its configurations."""
        plain = next((one.engine for one in self.configurations if one.name == engine), engine)
        return plain.casefold() in names or engine.casefold() in names

    def add(self, engine: str, metric: str, sample: Sample) -> None:
        self.samples.setdefault((engine, metric), []).append(sample)

    def add_defect(self, engine: str, defect: Defect) -> None:
        if engine not in self.engines:
            self.engines.append(engine)
        if defect not in self.defects.setdefault(engine, []):
            self.defects[engine].append(defect)

    def add_difference(self, engine: str, difference: str) -> None:
        if difference not in self.differences.setdefault(engine, []):
            self.differences[engine].append(difference)

    def of(self, engine: str, metric: str) -> list[Sample]:
        return self.samples.get((engine, metric), [])

    def by_boot(self, engine: str, metric: str) -> dict[str, dict[int, float]]:
        """The values that count, by boot and iteration; independent ones are under ""."""
        boots: dict[str, dict[int, float]] = {}
        for sample in self.of(engine, metric):
            if sample.status == "ok" and sample.value is not None:
                boots.setdefault(sample.boot, {})[sample.iteration] = sample.value
        return boots

    def measuring_runs(self, engine: str | None = None) -> list[Run]:
        return [run for run in self.runs if not run.is_setup and engine in (None, run.engine)]
