"""What cannot be measured, as each engine declares it."""

from ctbench.formats.engines import engine_specs
from ctbench.output.report.blocks import Part, ReportInput, Section
from ctbench.output.report.palette import family
from ctbench.output.tables.table import Table

_COLUMNS = ("Licence", "Upkeep", "In Yocto", "An application is updated by")
_INTRODUCTION = "These facts were not measured. They describe the engines' recipes in Yocto 6.0."


def known() -> dict[str, list[str]]:
    return {name: [*spec.upkeep] for name, spec in engine_specs().items() if spec.upkeep}


def licences(report: ReportInput) -> Section:
    every = known()
    rows = [[e, *every[family(e)]] for e in report.findings.engines if family(e) in every]
    table = Table(["Engine", *_COLUMNS], rows, style="matrix")
    return Section("Licence and upkeep", _INTRODUCTION, [Part(tables=[table])] if rows else [])
