"""Puts the report together."""

import re
from itertools import groupby
from pathlib import Path

import jinja2
from markupsafe import Markup

from ctbench.analysis.compare.trend import Trend
from ctbench.analysis.model import notice
from ctbench.hostutil.text import counted
from ctbench.output.answer import provenance
from ctbench.output.answer.candidates import MARKS
from ctbench.output.answer.decision import Answer
from ctbench.output.report import first_screen, palette, releases
from ctbench.output.report.blocks import Chart, ReportInput
from ctbench.output.report.figures import canvas
from ctbench.output.report.sections import SECTIONS
from ctbench.output.tables import trend_rows
from ctbench.version import __version__

_PNG_DPI = 240


def render(
    answer: Answer, title: str, figures_folder: Path | None = None, trend: Trend | None = None
) -> str:
    """The page. Each figure is also saved in `figures_folder`, as SVG and PNG."""
    findings = answer.choice.findings
    report = ReportInput(answer.choice, palette.looks(findings.engines))
    sections = [section for build in SECTIONS if (section := build(report)).parts]
    if trend:
        sections.insert(0, releases.section(trend, report.looks))
    caveats = notice.sentences([*findings.caveats, *(trend.caveats if trend else ())])
    writer = _FigureWriter(figures_folder, [findings.platform, *caveats])
    return _template("page.html", report.looks, writer).render(
        title=title,
        platform=findings.platform,
        provenance=provenance.describe(findings),
        versions=provenance.versions_line(findings),
        caveats=caveats,
        answer=answer,
        since_earlier=trend_rows.headline(trend, trend.of(trend.deciding)) if trend else "",
        screen=first_screen.laid_out(answer.choice),
        warnings=notice.by_cause(all_notices(answer, trend)),
        sections=sections,
    )


def all_notices(answer: Answer, trend: Trend | None) -> list[notice.Notice]:
    return [*answer.choice.findings.notices, *(trend.notices if trend else ())]


def _template(
    name: str, looks: dict[str, palette.Look], writer: "_FigureWriter"
) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("ctbench.output.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        counted=counted,
        marks=MARKS,
        looks=looks,
        drawn=writer.draw,
        folds=lambda parts: [
            (fold, list(own)) for fold, own in groupby(parts, key=lambda part: part.fold)
        ],
        version=__version__,
    )
    return environment.get_template(name)


class _FigureWriter:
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
