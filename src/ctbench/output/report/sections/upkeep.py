"""What cannot be measured, from `engines.toml`."""

import tomllib
from importlib.resources import files

from ctbench.output.report.blocks import Part, Section, Subject
from ctbench.output.report.palette import family
from ctbench.output.tables.table import Table

_COLUMNS = {
    "licence": "Licence",
    "upkeep": "Upkeep",
    "yocto": "In Yocto",
    "update": "An application is updated by",
}
_INTRODUCTION = "Not measured: as of Yocto 6.0's recipes, for an engine of this name."


def known() -> dict[str, list[str]]:
    text = files("ctbench.output.report").joinpath("engines.toml").read_text("utf-8")
    return {
        name: [engine[key] for key in _COLUMNS]
        for engine in tomllib.loads(text)["engine"]
        for name in engine["names"]
    }


def licences(subject: Subject) -> Section:
    every = known()
    rows = [[e, *every[family(e)]] for e in subject.findings.engines if family(e) in every]
    table = Table(["Engine", *_COLUMNS.values()], rows, style="matrix")
    return Section("Licence and upkeep", _INTRODUCTION, [Part(tables=[table])] if rows else [])
