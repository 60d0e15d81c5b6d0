"""The settings of an imported test, which keep unlike tests from being averaged.

A setting that the user chose goes into the metric's name, unless it is the tool's default. All
settings also go into each sample's note, which tells apart whatever the names do not.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import NamedTuple

from ctbench.analysis.model.evidence import Evidence, Sample
from ctbench.analysis.model.notice import Notice
from ctbench.hostutil.text import listed, printable

SETTINGS = "settings: "  # Begins the note of a sample that a tool's output gave.


class _Named(NamedTuple):
    metrics: str  # A wildcard pattern.
    setting: str  # As the parser calls it.
    part: str  # Of the name.
    default: str = ""  # A regular expression; empty where the tool has no default.


_NAMED = (
    _Named("sysbench.*", "version", "v{}", r"1\.\d+"),
    _Named("sysbench.cpu.*", "prime limit", "primes_to_{}", "10000"),
    _Named("sysbench.memory.*", "block size", "{}_blocks", "1K(iB)?"),
    _Named("sysbench.memory.*", "scope", "{}", "global"),
    _Named("sysbench.fileio.*", "block size", "{}_blocks", "16K(iB|b)"),
    _Named("sysbench.fileio.*", "total file size", "{}_of_files", "2G(iB|b)"),
    _Named("sysbench.fileio.*", "open flags", "flags_{}", r"\(none\)|0"),
    _Named("sysbench.fileio.*", "I/O mode", "{}", "synchronous"),
    _Named("sysbench.fileio.*", "reads a write", "{}_reads_a_write", r"1\.50"),
    _Named("sysbench.fileio.*", "fsync", "fsync_{}", "each 100"),
    _Named("sysbench.oltp.*", "reads a transaction", "{}_reads", "14"),
    _Named("sysbench.oltp.*", "writes a transaction", "{}_writes", "4"),
    _Named("sysbench.test.*", "events a thread", "mutex", "many"),
    _Named("sysbench.*", "yields and locks", "yields_{}", "1000 Locks used: 8"),
    _Named("sysbench.*", "rate limit", "limit_{}", "off"),
    _Named("iperf3.*", "streams", "{}_streams", "1"),
    _Named("iperf3.tcp.*", "block size", "{}_bytes", "131072"),
    _Named("iperf3.sctp.*", "block size", "{}_bytes", "65536"),
    # By default a datagram fills one packet, which on Ethernet holds about this much.
    _Named("iperf3.udp.*", "block size", "{}_bytes", r"14[2-6]\d"),
    _Named("iperf3.udp.*", "target bit/s", "limit_{}_bps", "1048576"),
    _Named("iperf3.[ts]*", "target bit/s", "limit_{}_bps", "0"),
    _Named("iperf3.*", "window", "window_{}", "0"),
    _Named("netperf.*", "nodelay", "nodelay", "off"),
    _Named("netperf.*", "burst", "burst_{}", "0"),
    _Named("netperf.*", "request and response", "{}", r"(\d+) and \1 bytes"),
    _Named("bonnie.*", "concurrency", "{}_processes", "1"),
    _Named("bonnie.*", "size", "size_{}"),
    _Named("bonnie.*", "files", "files_{}", "16"),
    _Named("mbw.*", "MiB", "{}_MiB"),
    _Named("mbw.*", "block", "blocks_of_{}", "262144 bytes"),
    _Named("stream.*", "array size", "{}_elements", "10000000"),
    _Named("stream.*", "threads", "{}_threads", "1"),
    _Named("stream.*", "bytes an element", "{}_bytes_each", "8"),
    _Named("ab.*", "path", "path_{}", "/"),
    _Named("ab.*", "keep-alive", "keep_alive", "off"),
    _Named("ab.*", "TLS", "tls", "off"),
    _Named("ab.*", "request body", "with_body", "none"),
)
# iperf3's text does not give -b. Without a limit, the rate that was sent is itself a result.
_RATE_SENT = "rough bit/s sent"
# The engine under test may be what changes these, so only one engine's samples must agree in them.
_FOLLOW_THE_ENGINE = (_RATE_SENT, "send socket", "document")


def named(metric: str, settings: Mapping[str, str]) -> str:
    """Such as `sysbench.memory.write.1024KiB_blocks.throughput`."""
    parts = [
        one.part.format(re.sub(r"\W+", "_", value).strip("_"))
        for one in _NAMED
        if fnmatchcase(metric, one.metrics)
        and (value := settings.get(one.setting))
        and not re.fullmatch(one.default, value)
    ]
    test, _, figure = metric.rpartition(".")
    return ".".join([test, *parts, figure])


def note(settings: Mapping[str, str]) -> str:
    pairs = (f"{key}={value.replace(';', ',')}" for key, value in settings.items())
    return printable(SETTINGS + "; ".join(pairs)) if settings else ""


def set_unlike_apart(evidence: Evidence) -> None:
    """Splits each metric whose samples were measured with different settings."""
    split: dict[str, list[str]] = {}
    for metric in list(evidence.metrics):
        if keys := _differing(evidence, metric):
            _split(evidence, metric, keys)
            split.setdefault(listed(keys), []).append(metric)
    evidence.notices += [
        Notice(
            f"Tests that differ in {keys} are kept apart in {listed(metrics, 3)}",
            remedy="To compare them, run them with the same options.",
        )
        for keys, metrics in split.items()
    ]


def _settings(sample: Sample) -> dict[str, str]:
    if not sample.note.startswith(SETTINGS):
        return {}
    pairs = (pair.partition("=") for pair in sample.note.removeprefix(SETTINGS).split("; "))
    return {key: value for key, _, value in pairs}


def _differing(evidence: Evidence, metric: str) -> list[str]:
    seen: dict[tuple[str, str], set[str]] = {}
    for engine in evidence.engines:
        for key, value in _stated(evidence.of(engine, metric)):
            seen.setdefault((key, engine if key in _FOLLOW_THE_ENGINE else ""), set()).add(value)
    return list(dict.fromkeys(key for (key, _), values in seen.items() if _differ(key, values)))


def _stated(samples: list[Sample]) -> Iterator[tuple[str, str]]:
    for sample in {sample.note: sample for sample in samples}.values():
        yield from _settings(sample).items()


def _differ(key: str, values: set[str]) -> bool:
    if key == _RATE_SENT and all(re.fullmatch(r"\de\+\d\d", value) for value in values):
        return max(map(float, values)) >= 2 * min(map(float, values)) and len(values) > 1
    return len(values) > 1


def _split(evidence: Evidence, metric: str, keys: list[str]) -> None:
    described = evidence.metrics.pop(metric)
    for engine in evidence.engines:
        for sample in evidence.samples.pop((engine, metric), []):
            own = "; ".join(f"{k}={value}" for k, value in _settings(sample).items() if k in keys)
            name = f"{metric} ({own})" if own else metric
            evidence.metrics.setdefault(name, replace(described, name=name))
            evidence.add(engine, name, sample)
