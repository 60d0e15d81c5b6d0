"""Leaves the text of the user's application out of the records of an earlier agent.

Those hold the plan's commands and environment, and their failures quote logs and engines' errors.
"""

import re

from ctbench.formats import planning, system_errors
from ctbench.formats.apps import applications
from ctbench.formats.plan import without_private
from ctbench.formats.results import RECORDS_FILE, Failure, Header, Record

_LEFT_OUT = f"; the rest may be private, and is only in the run's {RECORDS_FILE}"
# The kinds of failure in which those agents quoted nothing.
_OWN_KINDS = (
    *("deadline", "governor", "missing-program", "missing-sensor"),
    *("self-test", "wrong-release"),
)
# How their other sentences began. Each group holds only their own words, names and numbers.
_OWN_BEGINNINGS = (
    r"(the container [\w.-]+ (?:has ended and was restarted|has ended|did not end well"
    r"|fails its health check|was not healthy within \d+ s"
    r"|runs, but did not answer within deadline_seconds, \d+ s))",
    r"(`[\w/.-]+)[^`]*(` (?:ended with status -?\d+|gave no answer in \d+ s))",
    r"(the (?:load of [\w. -]+?|release \w+|logger|client) gets nothing done"
    r"(?:: it gives nothing to count$)?)",
    r"(the database (?:answered \d+|cannot be reached)|the peers on the device did not start)",
    r"(there were no [\w. -]+ during the window|no line came from the serial peer in \d+ s)$",
    r"(this board has no [\w/.+@,; -]+)$",
    r"(\d+ changed or lost, such as /\S+(?: it is refilled)?)$",
    r"(the old release runs|some services were updated, and some not)$",
    r"(skipped after \d+ tries(?:: it crashed, hung or lost power$)?)",
    r"(\w+Error): ",
)
_AGAIN = "; on trying again: "


def withhold_private(records: list[Record]) -> None:
    """Changes them in place. Without its first record, a run may have had an application."""
    header = next((record for record in records if record["type"] == "run"), None)
    if header and header.get("shareable"):
        return
    if header:
        header["plan"] = without_private(header["plan"], planning.SETTINGS)
    has_application = not header or _has_application(header)
    for record in records:
        if record["type"] == "problem" or (record["type"] == "measurement" and "failure" in record):
            _withhold_quotes(record["failure"], has_application)
        if has_application and record["type"] == "measurement":
            if (cut := record.get("cut")) and "detail" in cut:
                cut["detail"] = _of_cut(cut["detail"])
            if said := record.get("facts", {}).get("damaged on purpose"):
                outcome, _, detail = said.partition(": ")
                record["facts"]["damaged on purpose"] = f"{outcome}: {_of_cut(detail)}"


def _has_application(header: Header) -> bool:
    plan = header["plan"]
    has_table = any(key.startswith(f"{applications.TABLE}.") for key in plan)
    return has_table or bool(plan.get(applications.COMPOSE.key))


def _withhold_quotes(failure: Failure, has_application: bool) -> None:
    may_quote_token = failure["detail"].startswith("the database answered")
    if may_quote_token or (has_application and failure["kind"] not in _OWN_KINDS):
        failure["detail"] = _own_words(failure["detail"])


def _of_cut(detail: str) -> str:
    return _AGAIN.join(map(_own_words, detail.split(_AGAIN, 1)))


def _own_words(detail: str) -> str:
    beginnings = (re.match(pattern, detail) for pattern in _OWN_BEGINNINGS)
    words = next(("".join(found.groups()) for found in beginnings if found), "the step failed")
    return detail if words == detail else system_errors.noted(words, detail) + _LEFT_OUT
