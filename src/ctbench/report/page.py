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
from ctbench.analysis.text import counted
from ctbench.report import first_screen, palette
from ctbench.report.blocks import Chart, Subject
from ctbench.report.figures import canvas
from ctbench.report.sections import SECTIONS
from ctbench.version import __version__

_PNG_DPI = 240


def render(
    findings: Findings,
    outcomes: list[Outcome],
    title: str,
    figures_folder: Path | None = None,
    *,
    budget: Budget | None = None,
) -> str:
    """The page. Each figure is also saved in `figures_folder`, as SVG and PNG."""
    subject = Subject(findings, palette.looks(findings.engines), outcomes, budget)
    sections = [section for build in SECTIONS if (section := build(subject)).parts]
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("ctbench.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        counted=counted,
        looks=subject.looks,
        drawn=_Painter(figures_folder, [findings.platform, *findings.caveats]).draw,
        folds=lambda parts: [
            (fold, list(own)) for fold, own in groupby(parts, key=lambda part: part.fold)
        ],
    )
    return environment.get_template("page.html").render(
        title=title,
        findings=findings,
        provenance=provenance.describe(findings),
        answer=answer(subject.choice),
        screen=first_screen.laid_out(subject.choice),
        warnings=brevity.by_cause(findings.warnings, findings.engines),
        sections=sections,
        version=__version__,
    )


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
