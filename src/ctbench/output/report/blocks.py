"""What a section is made of. The template knows these and nothing about their subjects."""

from collections.abc import Callable
from dataclasses import dataclass, field

from matplotlib.figure import Figure

from ctbench.analysis.budget.outcome import Outcome
from ctbench.analysis.compare.findings import Findings, MetricFindings
from ctbench.analysis.ranking.choice import Choice
from ctbench.analysis.stats.no_verdict import is_emulated
from ctbench.output.report.palette import Look
from ctbench.output.tables.table import Table


@dataclass(frozen=True)
class ReportInput:
    """All that a section may draw on."""

    choice: Choice
    looks: dict[str, Look]

    @property
    def findings(self) -> Findings:
        return self.choice.findings

    @property
    def outcomes(self) -> list[Outcome]:
        return self.choice.outcomes


@dataclass(frozen=True)
class Chart:
    name: str  # Of its files, when figures are saved.
    caption: str
    draw: Callable[[], Figure]


@dataclass(frozen=True)
class Part:
    title: str = ""
    subtitle: str = ""
    charts: list[Chart] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    fold: str = ""  # Neighbouring parts with the same `fold` are folded away under that title.
    text: str = ""  # Stands under the title.


@dataclass(frozen=True)
class Section:
    """Left out of the page if it has no parts."""

    title: str
    introduction: str
    parts: list[Part]
    is_open: bool = False


def emulation_mark(found: MetricFindings) -> str:
    """Follows a metric's title wherever its figures stand without a verdict beside them."""
    return ", emulated" if is_emulated(found.metric, *found.summaries) else ""
