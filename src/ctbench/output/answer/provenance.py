"""The board's RAM, the boots and the date, for the lines beside an answer."""

import re
from contextlib import suppress
from datetime import date

from ctbench.analysis.compare.findings import Findings
from ctbench.analysis.model.configuration import traits_of
from ctbench.analysis.model.engines import spec_of
from ctbench.analysis.model.notice import sentences
from ctbench.analysis.model.runs import Run, load_run
from ctbench.analysis.notices import calibration
from ctbench.formats import card
from ctbench.formats.results import RECORDS_FILE
from ctbench.hostutil.text import counted, listed


def lines(findings: Findings) -> list[str]:
    measured = _measured(findings.platform, describe(findings))
    return [*measured, *versions_line(findings), *sentences(findings.caveats)]


def briefly(findings: Findings) -> str:
    """One paragraph, without the date and without what only reassures."""
    measured = _measured(findings.platform, describe(findings)[:2])
    passed = calibration.passed(findings.evidence.runs)
    caveats = sentences(caveat for caveat in findings.caveats if caveat not in passed)
    return " ".join([*measured, *versions_line(findings), *caveats])


def _measured(platform: str, details: list[str]) -> list[str]:
    """Results that hold only power cuts tell none of this."""
    known = "; ".join(filter(None, [platform, *details]))
    return [f"Measured: {known}."] if known else []


def versions(findings: Findings) -> dict[str, str]:
    """Of each engine whose results state one."""
    every = findings.evidence.configurations
    stated = {engine: traits_of(every, engine).get("version") for engine in findings.engines}
    return {engine: version for engine, version in stated.items() if version}


def versions_line(findings: Findings) -> list[str]:
    """A variant has its engine's version, which is given once."""
    named: dict[str, None] = {}
    for engine, version in versions(findings).items():
        spec = spec_of(engine)
        named[f"{spec.name if spec else engine} {version}"] = None
    return [f"Versions: {listed(named, 12)}."] if named else []


def describe(findings: Findings) -> list[str]:
    """What follows the platform. A table records none of it."""
    runs = findings.evidence.measuring_runs()
    if not runs:
        return []
    boots = {len(findings.evidence.measuring_runs(engine)) for engine in findings.engines}
    fewest = f"{min(boots)} to " if len(boots) > 1 else ""
    each = "" if findings.evidence.tables else f"{fewest}{counted(max(boots), 'boot')} each"
    return list(filter(None, (_ram(runs), each, _collected(runs))))


def _ram(runs: list[Run]) -> str:
    stated = {run.reality["ram_mib"].partition(".")[0] for run in runs if "ram_mib" in run.reality}
    sizes = sorted(stated or _mem_total(runs[0]), key=lambda size: (len(size), size))
    span = " to ".join(dict.fromkeys(sizes[:1] + sizes[-1:]))
    return f"{span} MiB of RAM" if sizes else "RAM not recorded"


def _mem_total(run: Run) -> list[str]:
    """Older runs have it only among their raw readings, which are not kept in memory."""
    with suppress(OSError):
        for record in load_run(run.folder).measurements:
            meminfo = str(record.get("raw", {}).get("meminfo"))
            if match := re.search(r"MemTotal:\s+(\d{1,12}) kB", meminfo):
                return [str(round(int(match[1]) / 1024))]
    return []


def _collected(runs: list[Run]) -> str:
    """A board has no clock. `collect` writes each file anew, and so may a later copy."""
    files = [run.folder / RECORDS_FILE for run in runs if not _is_on_card(run)]
    days = sorted({date.fromtimestamp(file.stat().st_mtime) for file in files if file.exists()})
    if not days:
        return f"read from the card on {date.today()}"
    return f"collected or last copied {' to '.join(map(str, dict.fromkeys((days[0], days[-1]))))}"


def _is_on_card(run: Run) -> bool:
    return any((folder / card.STATUS_FILE).is_file() for folder in run.folder.parents[2:3])
