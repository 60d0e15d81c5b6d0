"""iperf3, as JSON or text. Throughput is what arrived, never what was sent."""

import json
import re
from collections.abc import Iterator
from typing import Any

from ctbench.parsers import iperf3_text, values
from ctbench.parsers.iperf3_flow import Flow, run_of
from ctbench.parsers.values import Values

SAMPLES_ONE_RUN = False

_DOCUMENT = re.compile(r'\{\s*"')
# What --get-server-output appends is the same run again.
_SERVERS_COPY = re.compile(
    r"^.*Server (JSON )?output:$(?s:.*?)(?=^.*(iperf Done|Connecting to host )|\Z)", re.M
)
_MISSHAPEN = (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError)


def parse(text: str) -> list[Values]:
    text = _SERVERS_COPY.sub(lambda copy: _blanked(copy[0]), values.plain(text))
    documents, text = _documents(text)
    values.refuse_errors("iperf3", text, ".*iperf3: (error|interrupt|parameter error)")
    runs = [*_json_runs(documents), *iperf3_text.runs(text)]
    if not runs:
        raise values.foreign("iperf3", "summary of a test", "iperf3 -c HOST --json")
    return runs


def _blanked(text: str) -> str:
    return "\n" * text.count("\n")


def _documents(text: str) -> tuple[list[tuple[int, dict[str, Any]]], str]:
    """Each JSON object with its line, and the text around them."""
    documents, rest, end, line = [], [], 0, 1
    while start := _DOCUMENT.search(text, end):
        rest.append(text[end : start.start()])
        line += rest[-1].count("\n")
        try:
            document, end = json.JSONDecoder().raw_decode(text, start.start())
        except (ValueError, RecursionError):
            raise values.unfinished("iperf3", line) from None
        documents.append((line, document))
        rest.append(_blanked(text[start.start() : end]))
        line += len(rest[-1])
    return documents, "".join([*rest, text[end:]])


def _json_runs(documents: list[tuple[int, dict[str, Any]]]) -> Iterator[Values]:
    """--json-stream gives a run's parts as events, and may then repeat it whole."""
    streamed, open_since = None, 0
    for line, document in documents:
        event = document.get("event")
        parts = {event: document.get("data")} if isinstance(event, str) else document
        if "error" in parts:
            raise values.reported("iperf3", str(parts["error"]), line)
        try:
            if event == "start":
                if open_since:
                    break
                streamed, open_since = parts["start"], line
            elif event == "end" and parts["end"]:  # An empty one goes with an error.
                yield _json_run(streamed if open_since else None, parts["end"])
                open_since = 0
            elif "start" in parts and parts["start"] != streamed:
                yield _json_run(parts["start"], parts["end"])
        except _MISSHAPEN:
            raise values.unfinished("iperf3", line) from None
    if open_since:
        raise values.unfinished("iperf3", open_since)


def _json_run(start: Any, end: Any) -> Values:
    test = start["test_start"]
    protocol = {"TCP": "tcp", "UDP": "udp", "SCTP": "sctp"}[test["protocol"]]
    directions = {"": "reverse" if test.get("reverse") else ""}
    if "sum_received_bidir_reverse" in end:
        directions = {"": "bidir", "_bidir_reverse": "bidir_reverse"}
    flows = {}
    for suffix, direction in directions.items():
        if protocol == "udp" and f"sum_received{suffix}" not in end:
            both = end[f"sum{suffix}"]
            flow = Flow.by_sender(both["bits_per_second"], both["lost_percent"], both["jitter_ms"])
        else:
            received = end[f"sum_received{suffix}"]
            flow = Flow(received["bits_per_second"])
            if protocol == "udp":
                sent = end.get(f"sum_sent{suffix}", {}).get("bytes")
                arrived = received["bytes"] / sent if sent and "bytes" in received else None
                flow = Flow(flow.speed, received["lost_percent"], received["jitter_ms"], arrived)
        flows[direction] = flow
    settings = {
        "streams": test.get("num_streams"),
        "block size": test.get("blksize"),
        "target bit/s": test.get("target_bitrate", start.get("target_bitrate")),
        "window": start.get("sock_bufsize"),
    }
    ends = (start.get("connected") or [{}])[0]
    ports = [str(ends[key]) for key in ("local_port", "remote_port") if key in ends]
    return run_of(protocol, flows, settings, ports)
