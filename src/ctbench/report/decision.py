"""Released summaries of a report's subject, kept for programs. The page has first_screen.py."""

from dataclasses import dataclass

from ctbench.analysis import facts, metrics, wording
from ctbench.analysis.contest import Contest, Figure
from ctbench.analysis.findings import MetricFindings
from ctbench.analysis.margins import Margin
from ctbench.analysis.outcome import Outcome
from ctbench.analysis.text import listed
from ctbench.analysis.units import Amount
from ctbench.report import glance
from ctbench.report.blocks import Subject, Table
from ctbench.report.sections.overheads import MOST_DRAWN, leading

MOST_CARDS = MOST_DRAWN
# With more rows than this in all, cards fill several screens, and one table takes their place.
_MOST_CARD_ROWS = 48
_MOST_COLUMNS = 12


@dataclass(frozen=True)
class Scale:
    """Places a difference along a card's strip, in percent of its width."""

    low: float
    high: float

    def __call__(self, value: float) -> float:
        return round(4 + 92 * (value - self.low) / ((self.high - self.low) or 1), 2)


@dataclass(frozen=True)
class Card:
    found: MetricFindings
    title: str
    digits: wording.Digits
    scale: Scale
    margin: float | None
    conclusion: str


@dataclass(frozen=True)
class Fit:
    engine: str
    tone: str
    word: str
    detail: str


def overview(subject: Subject) -> list[Table]:
    """Empty while the cards themselves can be taken in at a glance."""
    shown = sorted(leading(subject), key=_lacks_verdict)
    if sum(len(found.comparisons) for found in shown) <= _MOST_CARD_ROWS:
        return []
    width = len(shown) if len(shown) <= _MOST_COLUMNS else -(-len(shown) // 2)
    parts = (shown[start : start + width] for start in range(0, len(shown), width))
    return [glance.overheads(subject.findings, part) for part in parts]


def unmet(subject: Subject) -> list[str]:
    lines = facts.unmet(subject.findings.evidence.runs)
    return [
        f"Not as planned under {listed(engines, 4)}: {line}." for line, engines in lines.items()
    ]


def cards(subject: Subject) -> list[Card]:
    return [_card(found) for found in sorted(leading(subject), key=_lacks_verdict)]


def fits(subject: Subject) -> list[Fit]:
    by_engine: dict[str, list[Outcome]] = {}
    for outcome in subject.outcomes:
        by_engine.setdefault(outcome.engine, []).append(outcome)
    order = ("holds", "inconclusive", "broken")
    found = (_fit(subject, engine, own) for engine, own in by_engine.items())
    return sorted(found, key=lambda fit: order.index(fit.tone))


def _lacks_verdict(found: MetricFindings) -> bool:
    """What has no verdict must not stand before what has one."""
    return all(comparison.obstacle for comparison in found.comparisons)


def _card(found: MetricFindings) -> Card:
    margin = next((c.margin for c in found.comparisons if not c.obstacle), None)
    marks = [-(margin or 0), margin or 0]
    for comparison in found.comparisons:
        marks += [comparison.difference or 0, *(comparison.interval or ())]
    title, digits = metrics.title(found.metric), wording.Digits.of(found)
    return Card(found, title, digits, Scale(min(marks), max(marks)), margin, _conclusion(found))


def _conclusion(found: MetricFindings) -> str:
    judged = [comparison.engine.engine for comparison in found.ranked if not comparison.obstacle]
    if len(judged) < 2:
        return ""
    margin = Margin("*", Amount(next(c.margin or 0 for c in found.comparisons if not c.obstacle)))
    leaders = Contest(Figure(found, [margin])).unbeaten(judged)
    if len(leaders) > 1:
        return f"No clear lead among {listed(leaders, 4)}."
    among = "" if len(judged) == len(found.comparisons) else " of those with a verdict"
    return f"{leaders[0]} comes first{among}, by a real difference."


def _fit(subject: Subject, engine: str, outcomes: list[Outcome]) -> Fit:
    def tightness(outcome: Outcome) -> tuple[bool, bool, bool, float]:
        share = (outcome.spare or 0) / (abs(outcome.bound) or 1)
        return outcome.status != "broken", outcome.passes, outcome.status == "holds", share

    tightest = min(outcomes, key=tightness)
    metric = subject.findings.evidence.metrics.get(tightest.metric)
    title = metrics.title(metric) if metric else tightest.metric
    if tightest.status == "broken":
        more = sum(outcome.status == "broken" for outcome in outcomes) - 1
        detail = f"{title}: {tightest.room}" + (f", and {more} more" if more else "")
        return Fit(engine, "broken", "over budget", detail)
    if tightest.status == "holds":
        return Fit(engine, "holds", "fits", f"{title}: {tightest.room}")
    word = "allowed" if tightest.passes else "unproven"
    why = tightest.reason if tightest.emulated else tightest.words
    return Fit(engine, "inconclusive", word, f"{title}: {why}")
