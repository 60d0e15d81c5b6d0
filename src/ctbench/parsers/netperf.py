"""netperf's stream and request/response tests, in its usual tables."""

import re

from ctbench.formats.errors import InputError
from ctbench.parsers import values
from ctbench.parsers.values import NUMBER, ToolRun, Values

SAMPLES_ONE_RUN = False

_BANNER = r"^(?:MIGRATED )?(TCP|UDP) (\S+) TEST"
_TESTS = {
    "stream": "stream",
    "sendfile": "sendfile",
    "maerts": "maerts",
    "request/response": "rr",
    "connect/request/response": "crr",
}
_ROW = re.compile(rf"^\d+(?: -?{NUMBER}){{3,}}$", re.M)
_UNIT = re.compile(r"10\^([0369])bits/s|\b([KMG]?)Bytes ?/s")
_LARGEST_DATAGRAM = 65507


def parse(text: str) -> list[Values]:
    text = values.plain(text)
    values.refuse_errors("netperf", text, r"netperf: |establish.control|\w+: .*(error|errno)")
    runs = values.sections(text, _BANNER)
    if not runs:
        raise values.foreign("netperf", "banner that names a test", "netperf -H HOST -t TCP_RR")
    return [_run(line, run) for line, run in runs]


def _run(line: int, text: str) -> Values:
    protocol, title = re.findall(_BANNER, text)[0]
    test = _TESTS.get(title.lower())
    if not test or re.search(r"^[A-Z_]+=|^\w[\w ]*,\w", text, re.M):
        cause = "this is not one of netperf's usual stream or request/response tables"
        raise InputError(cause, "Run it without the -k, -o and -O options.", None, line)
    name = f"netperf.{protocol.lower()}_{test}"
    rows = [[values.number(cell) for cell in row.split()] for row in _ROW.findall(text)]
    settings = {"nodelay": "on" if "nodelay" in text else "off"}
    try:
        if test.endswith("rr"):
            burst = re.search(r"first burst (\d+)", text)
            settings["burst"] = burst[1] if burst else "0"
            settings["request and response"] = "{:.0f} and {:.0f} bytes".format(*rows[0][2:4])
            return ToolRun(_round_trips(name, rows[0], text, line, settings["burst"]), settings)
        if protocol == "UDP":
            return ToolRun(_datagrams(name, rows[0], rows[1], _megabits(text)), {})
        _, socket, message, _, speed = rows[0][:5]
        name += _size(message, usual=socket)
        found = {f"{name}.throughput": values.rate(speed * _megabits(text), "Mbit/s")}
        return ToolRun(found, settings | {"send socket": f"{socket:.0f}"})
    except (IndexError, ValueError, ZeroDivisionError):
        raise values.unfinished("netperf", line) from None


def _round_trips(name: str, row: list[float], text: str, line: int, burst: str) -> Values:
    if not re.search(r"Elapsed Trans\.", text):
        cause = "this run gives a throughput in place of its transaction rate"
        raise InputError(cause, "Run request/response tests without -f.", None, line)
    name, rate = name + _size(max(row[2:4]), usual=1), row[5]
    if not rate:
        raise values.reported("netperf", "no transaction was completed", line)
    latency = values.measured(1e6 / rate, "us", "time")
    if burst != "0":
        reason = "with a burst, transactions overlap and the rate does not give it"
        latency = values.missing(reason, "us", "time", "lower")
    return {f"{name}.transactions": values.rate(rate, "1/s"), f"{name}.latency": latency}


def _datagrams(name: str, sent: list[float], received: list[float], scale: float) -> Values:
    """The second row is the receiver's."""
    name += _size(sent[1], usual=_LARGEST_DATAGRAM)
    return {
        f"{name}.throughput": values.rate(received[3] * scale, "Mbit/s"),
        f"{name}.loss": values.measured(100 * (1 - received[2] / sent[3]), "%", "rate"),
    }


def _size(size: float, usual: float) -> str:
    return "" if size == usual else f".{size:.0f}_bytes"


def _megabits(text: str) -> float:
    """What one of the table's units is in Mbit/s."""
    exponent, prefix = _UNIT.findall(text)[0]
    bits: float = 10 ** int(exponent) if exponent else 8 * 1024 ** " KMG".index(prefix or " ")
    return bits / 1e6
