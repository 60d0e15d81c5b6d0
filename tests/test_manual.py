"""The manual's tables of keys and metrics say what is declared."""

import re
import tomllib
from pathlib import Path

from ctbench.analysis.model import catalogue
from ctbench.analysis.model.evidence import Metric
from ctbench.analysis.stats import margins
from ctbench.formats import planning
from ctbench.formats.plan import VERSION

DOCS = Path(__file__).parents[1] / "docs"


def tables_of_keys():
    """Each key with its default, where a table gives one in TOML."""
    manual = "\n\n".join(page.read_text(encoding="utf-8") for page in DOCS.glob("*.md"))
    for table in re.findall(r"^\| Key \| Default \|.*\n.*\n((?:\|.*\n)+)", manual, re.MULTILINE):
        for row in table.splitlines():
            keys, defaults = row.split("|")[1:3]
            names = re.findall(r"`(.+?)`", keys)
            try:
                values = tomllib.loads(f"v = [{defaults.replace('`', '')}]")["v"]
            except tomllib.TOMLDecodeError:
                values = []
            yield from zip(names, values or [None] * len(names), strict=True)


def test_every_key_stands_once_with_its_default():
    every = [(one.key.rpartition("*.")[2], one.default) for one in (VERSION, *planning.SETTINGS)]
    declared = dict(every)
    listed = list(tables_of_keys())
    assert sorted(key for key, _ in listed) == sorted(key for key, _ in every)
    for key, default in listed:
        assert default == declared[key] or (default is None and not declared[key]), key


def row(declared):
    def shown(text):
        return re.sub(r"{(\w+)}", r"<\1>", text)

    unit, kind, better = declared.measure
    named = Metric(declared.name, unit, better, kind)
    least = max(declared.least, margins.floor(named))
    margin = f"{declared.percent:g} %" + f", {least:g} {unit.replace('%', 'pp')}" * bool(least)
    cells = (
        f"`{shown(declared.name)}`",
        unit,
        kind,
        better,
        "one step" if declared.searched else margin,
    )
    title = shown(declared.title).replace("<", "*").replace(">", "*")
    return f"| {' | '.join(cells)} | {f'**{title}**' if declared.decides else title} |"


def test_the_table_of_metrics_is_of_the_declarations():
    page = (DOCS / "metrics.md").read_text(encoding="utf-8")
    expected = [row(one) for _, one in catalogue.declarations() if " during " not in one.title]
    assert [line for line in page.splitlines() if line.startswith("| `")] == expected
