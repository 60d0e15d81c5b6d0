"""Puts the report together."""

import re
from itertools import groupby
from pathlib import Path

import jinja2
from markupsafe import Markup

from ctbench.analysis import brevity, provenance
from ctbench.analysis.answer import answer
from ctbench.analysis.budget import Budget
from ctbench.analysis.findings import Findings
from ctbench.analysis.outcome import Outcome
from ctbench.analysis.output import trend_rows
from ctbench.analysis.output.outcomes import conclusion
from ctbench.analysis.text import counted
from ctbench.analysis.trend import Trend
from ctbench.report import first_screen, palette, releases
from ctbench.report.blocks import Chart, Subject
from ctbench.report.figures import canvas
from ctbench.report.sections import SECTIONS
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
        warnings=brevity.by_cause(findings.warnings, findings.engines),
        sections=sections,
    )


def render_trend(
    trend: Trend, outcomes: list[Outcome], title: str, figures_folder: Path | None = None
) -> str:
    """The page where there is no choice to make, only earlier releases to look back on."""
    looks = palette.looks(trend.evidence.engines)
    sections = (of_outcomes(outcomes), releases.section(trend, looks, with_headline=False))
    painter = _Painter(figures_folder, [trend.platform, *trend.caveats])
    return _template("releases.html", looks, painter).render(
        title=title,
        trend=trend,
        headline=trend_rows.headline(trend, trend.of(trend.deciding)),
        verdict=conclusion(outcomes) if outcomes else "",
        sections=[section for section in sections if section.parts],
    )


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
