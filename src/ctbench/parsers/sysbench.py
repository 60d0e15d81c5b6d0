"""sysbench 0.4 to 1.1. From 1.0 a run lasts a set time, so only rates are results."""

import re

from ctbench.formats.errors import InputError
from ctbench.parsers import values
from ctbench.parsers.values import NUMBER, ToolRun, Values

SAMPLES_ONE_RUN = False

_TESTS = {
    "cpu": r"Prime numbers limit|prime number checked|CPU speed",
    "memory": r"memory (operations )?speed test|transferred \(",
    "fileio": r"File operations|total file size|IOPS=",
    "oltp": r"SQL statistics|OLTP test statistics",
}
# sysbench 0.4 writes MB for MiB.
_RATES = {
    "memory": {"throughput": (rf"transferred \(({NUMBER}) Mi?B/sec", "MiB/s")},
    "fileio": {
        "read": (rf"(?:read, MiB/s: |read: IOPS=\S+ )({NUMBER})", "MiB/s"),
        "write": (rf"(?:written, MiB/s: |write: IOPS=\S+ )({NUMBER})", "MiB/s"),
    },
    "oltp": {"queries": (rf"queries: \d+ \(({NUMBER}) per sec", "1/s")},
}
_MODES = {
    "memory": r"(?:^operation|operations type): (read|write)",
    "fileio": r"^Doing ((?:random|sequential) \S+)",
}
_SETTINGS = {
    "prime limit": r"(?:Prime numbers limit|prime number checked in CPU test): (\d+)",
    "block size": r"[Bb]lock size:? (\S+)",
    "scope": r"scope(?: type)?: (\w+)",
    "total file size": r"^(\S+) total file size",
    "open flags": r"^Extra file open flags: (.+)",
    "I/O mode": r"^Using (.+) I/O mode",
    "reads a write": r"^Read/Write ratio.*: (\S+)",
    "yields and locks": r"^Thread yields per test: (.+)",
}
# Printed only when they are on.
_SWITCHES = {
    "rate limit": r"^Target transaction rate: (\S+)",
    "fsync": r"[Cc]alling fsync\(\) (each \d+|after each write)",
}
_UNNAMED = "sysbench does not say which test this is; if there are several, give each a --prefix"


def parse(text: str) -> list[Values]:
    text = values.plain(text)
    values.refuse_errors("sysbench", text, "FATAL|PANIC|ALERT")
    runs = values.sections(text, r"^Number of threads: \d")
    if not runs:
        raise values.foreign("sysbench", '"Number of threads"', "sysbench cpu run")
    heads = re.split(r"^Number of threads: \d", text, flags=re.M)
    return [_run(line, run, head) for (line, run), head in zip(runs, heads, strict=False)]


def _run(line: int, text: str, above: str) -> Values:
    if "] Checkpoint report:" in text:
        cause = "each checkpoint resets sysbench's counts, so no report covers the whole run"
        raise InputError(cause, "Run it without --report-checkpoints.", None, line)
    test = next((name for name, sign in _TESTS.items() if re.search(sign, text)), "test")
    events = _figure(text, rf"(?:events per second|events/s \(eps\)): ({NUMBER})\n")
    count = _figure(text, rf"total number of events: ({NUMBER})\n")
    seconds = _figure(text, rf"(?:total time|time elapsed): ({NUMBER})s")
    latency = _figure(text, rf"avg: ({NUMBER})(?:ms)?\n")
    if events is None and count is not None and seconds:
        events = count / seconds
    if events is None or latency is None:
        raise values.unfinished("sysbench", line)

    found = {"events": values.rate(events, "1/s")}
    for name, (pattern, unit) in _RATES.get(test, {}).items():
        # A test that only reads prints 0.00 for writing.
        if speed := _figure(text, pattern):
            found[name] = values.rate(speed, unit)
    if latency:
        found["latency"] = values.measured(latency, "ms", "time")
    else:
        found["latency"] = values.missing(
            "below the 0.01 ms that is printed", "ms", "time", "lower"
        )
    named = {f"sysbench.{_variant(test, text)}.{name}": value for name, value in found.items()}
    run = ToolRun(named, _settings(test, text, above, count))
    run.doubt = _UNNAMED if test == "test" else ""
    return run


def _settings(test: str, text: str, above: str, events: float | None) -> dict[str, str | None]:
    settings = values.settings_in(above, {"version": r"^sysbench (\d+\.\d+)"})
    settings |= values.settings_in(text, _SETTINGS)
    for key, value in values.settings_in(text, _SWITCHES).items():
        settings[key] = value or ("off" if key != "fsync" or test == "fileio" else None)
    if test == "test":
        once = events == _figure(text, rf"Number of threads: ({NUMBER})")
        settings["events a thread"] = "one as in mutex" if once else "many"
    for kind in ("read", "write") if test == "oltp" and events else ():
        # Nothing else tells one script from another.
        queries = _figure(text, rf"\n{kind}: ({NUMBER})\n")
        settings[f"{kind}s a transaction"] = f"{(queries or 0) / (events or 1):.0f}"
    return settings


def _variant(test: str, text: str) -> str:
    """Runs with other threads or another mode measure something else, so their names differ."""
    parts = [test]
    if test in _MODES and (mode := re.search(_MODES[test], text, re.M)):
        parts.append(mode[1].replace("r/w", "mixed").replace(" ", "_"))
    if (threads := _figure(text, rf"Number of threads: ({NUMBER})")) != 1:
        parts.append(f"{threads:g}_threads")
    return ".".join(parts)


def _figure(text: str, pattern: str) -> float | None:
    match = re.search(pattern, text)
    return values.number(match[1]) if match else None
