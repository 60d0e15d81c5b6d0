"""What a section is made of. The template knows these and nothing about their subjects."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from matplotlib.figure import Figure

from ctbench.analysis.budget.outcome import Outcome
from ctbench.analysis.compare.findings import Findings, MetricFindings
from ctbench.analysis.ranking.choice import Choice
from ctbench.analysis.stats.no_verdict import is_emulated
from ctbench.output.answer.sheets import EngineTable
from ctbench.output.report.palette import Look


@dataclass(frozen=True)
class Subject:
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
class Cell:
    text: str
    tone: str = ""  # A verdict or an outcome, which gives it a mark and a colour.
    note: str = ""  # Small print below it.
    leads: bool = False  # The best of its column.


@dataclass(frozen=True)
class Table:
    """A first cell that names an engine gets that engine's colour."""

    header: Sequence[str]
    rows: Sequence[Sequence[str | Cell]]
    figures: Sequence[int] = ()  # The columns that hold numbers.
    style: str = ""  # A class of page.css.


@dataclass(frozen=True)
class Part:
    title: str = ""
    small_print: str = ""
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


def of_sheet(sheet: EngineTable) -> Table:
    rows: list[list[str | Cell]] = [
        [first.text, *(Cell(*entry) for entry in rest)] for first, *rest in sheet.rows
    ]
    return Table(sheet.header, rows, sheet.figures, style="matrix")


def emulation_mark(found: MetricFindings) -> str:
    """Follows a metric's title wherever its figures stand without a verdict beside them."""
    return ", emulated" if is_emulated(found.metric, *found.summaries) else ""
