"""Turns a benchmark tool's saved output into samples."""

import importlib
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from ctbench.analysis.model.evidence import Evidence, Metric, Sample
from ctbench.analysis.model.notice import Notice
from ctbench.analysis.tables import tool_settings
from ctbench.analysis.tables.reader import ENCODING_HINT
from ctbench.formats.errors import InputError
from ctbench.hostutil.text import listed, printable, read_text
from ctbench.parsers import TOOLS
from ctbench.parsers.values import ToolRun, Values


def import_files(
    tool: str,
    files: Sequence[Path],
    engine: str,
    *,
    boot: str | None = None,
    prefix: str = "",
    encoding: str | None = None,
) -> Evidence:
    parser = importlib.import_module(f"ctbench.parsers.{TOOLS[tool]}")
    engine = printable(engine)
    evidence = Evidence([engine])
    iterations: Counter[tuple[str, str]] = Counter()
    reported: set[tuple[str, ...]] = set()
    for file, text in _distinct(files, encoding, evidence.notices):
        try:
            runs = [_as_run(entry) for entry in parser.parse(text)]
        except InputError as error:
            raise InputError(error.cause, error.remedy, file, error.line) from None
        own_boot = printable(boot or (file.as_posix() if parser.SAMPLES_ONE_RUN else ""))
        gaps: dict[str, dict[str, None]] = {}
        doubts = dict.fromkeys(run.doubt for run in runs if run.doubt)
        for run in runs:
            for name, value in run.items():
                if len(set(run.ends)) == 2 and "value" in value:
                    if (other_end := (name, *reversed(run.ends))) in reported:
                        reported.remove(other_end)
                        doubts[
                            "a run that both the client and the server report is counted once"
                        ] = None
                        continue
                    reported.add((name, *run.ends))
                name = tool_settings.named(name, run.settings)
                name = printable(f"{prefix}.{name}" if prefix else name)
                evidence.metrics[name] = Metric(name, value["unit"], value["better"], value["kind"])
                iterations[name, own_boot] += 1
                sample = Sample(own_boot, iterations[name, own_boot], value.get("value"))
                sample = sample._replace(note=tool_settings.note(run.settings))
                if reason := value.get("missing"):
                    sample = sample._replace(status="missing", note=reason)
                    gaps.setdefault(reason, {})[name] = None
                evidence.add(engine, name, sample)
        lacks = (f"no value for {listed(names, 3)} ({reason})" for reason, names in gaps.items())
        evidence.notices += [Notice(f"{printable(file)}: {said}") for said in (*lacks, *doubts)]
    tool_settings.set_unlike_apart(evidence)
    return evidence


def _distinct(
    files: Sequence[Path], encoding: str | None, notices: list[Notice]
) -> Iterator[tuple[Path, str]]:
    first_with: dict[str, Path] = {}
    for file in {file.resolve(): file for file in files}.values():
        text = read_text(file, encoding, ENCODING_HINT)
        if (first := first_with.setdefault(text, file)) is file:
            yield file, text
        else:
            what = f"{printable(file)} is a copy of {printable(first)}, and is counted once"
            notices.append(Notice(what))


def _as_run(entry: Values) -> ToolRun:
    return entry if isinstance(entry, ToolRun) else ToolRun(entry, {})
