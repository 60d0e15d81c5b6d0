"""The calls that `ctbench ssh` makes to a device. Each may be repeated, should its answer be lost.

The host sends its own code with every call, so both ends are always of one version.
"""

import json
from typing import NamedTuple, get_args

from ctbench.formats.remote import Order

# Starts the device's answer, which a login script may have put other lines before.
ANSWER_MARK = "ctbench-answer "


class GetSurvey(NamedTuple):
    engines: list[str]  # Empty for every engine that is found.
    reboots: bool


class Start(NamedTuple):
    """Begins a measurement, or goes on with one that is paused."""

    order: Order


class GetNews(NamedTuple):
    known: list[str]  # The runs, as `<engine>/<run>`, that the host has to their end.
    log_from: int


class Cancel(NamedTuple):
    """Ends the measurement, and puts back what ran before."""


class Remove(NamedTuple):
    """Deletes all that a measurement has left."""


Call = GetSurvey | Start | GetNews | Cancel | Remove


def encode(call: Call) -> bytes:
    return json.dumps([type(call).__name__, call]).encode()


def decode(data: bytes) -> Call:
    name, arguments = json.loads(data)
    kinds: dict[str, type[Call]] = {kind.__name__: kind for kind in get_args(Call)}
    return kinds[name](*arguments)
