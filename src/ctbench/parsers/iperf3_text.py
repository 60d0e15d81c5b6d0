"""iperf3's text, whose lines may each begin with a time and a title."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator

from ctbench.formats.errors import InputError
from ctbench.parsers import values
from ctbench.parsers.iperf3_flow import Flow, run_of
from ctbench.parsers.values import NUMBER, ToolRun, Values

_START = "Connecting to host |Accepted connection from "
_OWN_WORDS = re.compile(rf"{_START}|Reverse mode|\[ ?(\d+|SUM)\](\[\S+\])? (local |Sent |\S+ sec )")
_TIME = re.compile(r"^(.*\d\d:\d\d:\d\d\S*( \d{4})?|\W?\d{9,}\S*) ")
_PORTS = re.compile(r" local \S+ port (\d+) connected to \S+ port (\d+)")
_ROW = re.compile(
    rf"^\[ ?(?P<stream>\d+|SUM)\](?:\[(?P<role>\w\w-\w)\])? \S+ sec "
    rf"(?P<size>{NUMBER} [KMGT]?Bytes) (?P<rate>{NUMBER} [KMGT]?(?:bits|Bytes))/sec"
    rf"(?: (?P<jitter>{NUMBER}) ms (?P<lost>-?\d{{1,20}})/ ?(?P<total>-?\d{{1,20}}) \S+| \d+)?"
    r"(?: (?P<side>sender|receiver))?$",
    re.M,
)


def runs(text: str) -> Iterator[Values]:
    by_title = _by_title(text)
    for rows in by_title.values():
        lines, own = list(rows), "\n".join(rows.values())
        for place, section in values.sections(own, f"^({_START})"):
            run = _run(lines[place - 1], section)
            if len(by_title) > 1:
                run.doubt = "its runs have several titles, which no metric's name tells apart"
            yield run


def _by_title(text: str) -> dict[str, dict[int, str]]:
    """Clients that run at once write between each other's lines."""
    found: dict[str, dict[int, str]] = defaultdict(dict)
    for line, row in enumerate(text.split("\n"), start=1):
        if own := _OWN_WORDS.search(row):
            title = _TIME.sub("", row[: own.start()])
            found[title if title.endswith(": ") else ""][line] = row[own.start() :]
    return found


def _run(line: int, text: str) -> ToolRun:
    rows, streams = list(_ROW.finditer(text)), _PORTS.findall(text)
    # With several streams their sum comes last, and so is the one that stays.
    sent, received = (
        {row["role"]: row for row in rows if row["side"] == side} for side in ("sender", "receiver")
    )
    # Before 3.2 a UDP test ends in one row, with the sender's rate and the receiver's counts.
    if not received and "] Sent " in text and rows and rows[-1]["jitter"]:
        received = {None: rows[-1]}
    per_direction = max(len(streams) // (2 if any(received) else 1), 1)
    if sent and not received and text.startswith("Accepted"):
        cause = "this run of iperf3 has only the sender's rate"
        raise InputError(cause, "Save the client's output, best with --json.", None, line)
    unsummed = per_direction > 1 and any(row["stream"] != "SUM" for row in received.values())
    if not received or unsummed:
        raise values.unfinished("iperf3", line)
    flows, settings = {}, {"streams": str(per_direction)}
    for role, row in received.items():
        if role:
            direction = "bidir" if role in ("TX-C", "RX-S") else "bidir_reverse"
        else:
            direction = "reverse" if "Reverse mode" in text else ""
        flows[direction] = _flow(row, sent.get(role))
        if row["jitter"] and (offer := sent.get(role)) and int(offer["total"] or 0) > 0:
            # The text does not give -b and -l, so they are told from what was sent.
            settings["rough bit/s sent"] = f"{_bits(offer['rate']):.0e}"
            size = _bits(offer["size"]) / 8 / int(offer["total"])
            settings["rough datagram size"] = f"{float(f'{size:.0e}'):.0f}"
    protocol = "udp" if any(row["jitter"] for row in received.values()) else "tcp"
    return run_of(protocol, flows, settings, list(streams[0]) if streams else [])


def _flow(row: re.Match[str], sent: re.Match[str] | None) -> Flow:
    speed = _bits(row["rate"])
    if not row["jitter"]:
        return Flow(speed)
    loss = 100 * int(row["lost"]) / (int(row["total"]) or math.nan)
    if not row["side"]:
        return Flow.by_sender(speed, loss, values.number(row["jitter"]))
    arrived = _bits(row["size"]) / total if sent and (total := _bits(sent["size"])) else None
    return Flow(speed, loss, values.number(row["jitter"]), arrived)


def _bits(amount: str) -> float:
    digits, unit = amount.split()
    power = "KMGT".find(unit[0]) + 1
    scale: int = 1000**power if unit.endswith("bits") else 8 * 1024**power
    return values.number(digits) * scale
