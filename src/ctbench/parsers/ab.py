"""ApacheBench. A run in which a request failed measured something else, and is refused."""

import re

from ctbench.parsers import values
from ctbench.parsers.values import NUMBER, ToolRun, Values

SAMPLES_ONE_RUN = False

_SETTINGS = {"path": r"^Document Path: ([^?\s]+)", "document": r"^Document Length: (.+)"}


def parse(text: str) -> list[Values]:
    text = values.plain(text)
    values.refuse_errors("ab", text, r"apr_\w+: |ab: |Non-2xx responses|Failed requests: [1-9]")
    runs = values.sections(text, r"^This is ApacheBench")
    if not runs:
        raise values.foreign("ab", '"This is ApacheBench"', "ab -n 1000 -c 10 URL")
    return [_run(line, run) for line, run in runs]


def _run(line: int, text: str) -> Values:
    clients = re.search(r"^Concurrency Level: (\d{1,9})$", text, re.M)
    rate = re.search(rf"^Requests per second: ({NUMBER}) \[", text, re.M)
    if not (clients and rate):
        raise values.unfinished("ab", line)
    settings = values.settings_in(text, _SETTINGS)
    settings["keep-alive"] = "on" if "Keep-Alive requests" in text else "off"
    settings["TLS"] = "on" if "SSL/TLS Protocol" in text else "off"
    settings["request body"] = "sent" if "Total body sent" in text else "none"
    found = {f"ab.{clients[1]}_clients.requests": values.rate(values.number(rate[1]), "1/s")}
    return ToolRun(found, settings)
