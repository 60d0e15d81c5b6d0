"""Puts the report together."""

import re
from itertools import groupby
from pathlib import Path

import jinja2
from markupsafe import Markup

from ctbench.analysis import notices, provenance, reality, sheets
from ctbench.analysis.answer import answer
from ctbench.analysis.budget import Budget
from ctbench.analysis.evidence import Evidence
from ctbench.analysis.findings import NO_OVERHEADS, Findings
from ctbench.analysis.outcome import Outcome
from ctbench.analysis.output import trend_rows
from ctbench.analysis.output.outcomes import conclusion
from ctbench.analysis.text import counted, listed
from ctbench.analysis.trend import Trend
from ctbench.report import first_screen, palette, releases
from ctbench.report.blocks import Chart, Section, Subject, of_sheet
from ctbench.report.figures import canvas
from ctbench.report.sections import SECTIONS, lifetime
from ctbench.report.sections.budget import of_outcomes
from ctbench.version import __version__

_PNG_DPI = 240


def render(
    findings: Findings,
    outcomes: list[Outcome],
    title: str,
    figures_folder: Path | None = None,
    *,
    budget: Budget | None = None,
    trend: Trend | None = None,
) -> str:
    """The page. Each figure is also saved in `figures_folder`, as SVG and PNG."""
    subject = Subject(findings, palette.looks(findings.engines), outcomes, budget)
    sections = [section for build in SECTIONS if (section := build(subject)).parts]
    if trend:
        sections.insert(0, releases.section(trend, subject.looks))
    painter = _Painter(figures_folder, [findings.platform, *findings.caveats])
    return _template("page.html", subject.looks, painter).render(
        title=title,
        findings=findings,
        provenance=provenance.describe(findings),
        answer=answer(subject.choice),
        screen=first_screen.laid_out(subject.choice),
        sheets=sheets.deciding(findings.evidence, subject.choice.device, outcomes),
        warnings=notices.by_cause(findings.notices),
        sections=sections,
    )


def render_trend(
    trend: Trend,
    outcomes: list[Outcome],
    title: str,
    figures_folder: Path | None = None,
    *,
    budget: Budget | None = None,
) -> str:
    """The page where there is no choice to make, only earlier releases to look back on."""
    looks = palette.looks(trend.evidence.engines)
    painter = _Painter(figures_folder, [trend.platform, *trend.caveats])
    courses = releases.section(trend, looks, with_headline=False)
    return _template("alone.html", looks, painter).render(
        _without_choice(trend.evidence, outcomes, budget, courses),
        title=title,
        headline=trend_rows.headline(trend, trend.of(trend.deciding)),
        platform=trend.platform,
        caveats=trend.caveats,
        warnings=trend.warnings,
    )


def render_alone(
    evidence: Evidence, outcomes: list[Outcome], title: str, budget: Budget | None
) -> str:
    """The page of what needs no baseline."""
    looks = palette.looks(evidence.engines)
    return _template("alone.html", looks, _Painter(None, [])).render(
        _without_choice(evidence, outcomes, budget, lifetime.of_writes(evidence)),
        title=title,
        headline=f"Power cuts under {listed(evidence.engines)}",
        platform=reality.platform(evidence),
        caveats=[str(NO_OVERHEADS), *reality.caveats(evidence)],
        warnings=notices.sentences(evidence.notices),
    )


def _without_choice(
    evidence: Evidence, outcomes: list[Outcome], budget: Budget | None, own: Section
) -> dict[str, object]:
    shared = (lifetime.of_updates(evidence), lifetime.of_cuts(evidence))
    return {
        "verdict": conclusion(outcomes) if outcomes else "",
        "sheets": sheets.deciding(evidence, budget.device if budget else None, outcomes),
        "sections": [one for one in (of_outcomes(outcomes), own, *shared) if one.parts],
    }


def _template(name: str, looks: dict[str, palette.Look], painter: "_Painter") -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("ctbench.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        counted=counted,
        looks=looks,
        of_sheet=of_sheet,
        drawn=painter.draw,
        folds=lambda parts: [
            (fold, list(own)) for fold, own in groupby(parts, key=lambda part: part.fold)
        ],
        version=__version__,
    )
    return environment.get_template(name)


class _Painter:
    def __init__(self, folder: Path | None, origin: list[str]) -> None:
        self._origin = "\n".join(canvas.shortened(line, 100) for line in origin)
        self._folder = folder
        self._names: set[str] = set()

    def draw(self, chart: Chart) -> Markup:
        name = self._file_name(chart.name)
        with canvas.styled(name):
            figure = chart.draw()
            svg = canvas.as_svg(figure)
            if self._folder:
                # Away from the page, a figure has to say what it shows, and what was real.
                figure.text(0.02, -0.02, self._origin, va="top", size=6.5, color=palette.MUTED)
                figure.text(0.02, 1.02, canvas.shortened(chart.caption, 90), va="bottom")
                self._folder.mkdir(parents=True, exist_ok=True)
                for suffix in ("svg", "png"):
                    figure.savefig(
                        self._folder / f"{name}.{suffix}", dpi=_PNG_DPI, bbox_inches="tight"
                    )
        # Matplotlib has escaped every name in it.
        return Markup(canvas.for_page(svg))

    def _file_name(self, wanted: str) -> str:
        name = re.sub(r"[^\w.-]+", "-", wanted.lower()).strip(".-")[-80:]
        while name in self._names:
            name += "_"
        self._names.add(name)
        return name
