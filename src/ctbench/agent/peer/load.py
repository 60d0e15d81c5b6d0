"""Runs an application's load in a plain chroot of its image, and counts what it prints."""

import os
import re
import subprocess
from collections.abc import Callable
from functools import partial
from typing import Any

from ctbench.workloads.tally import Tally

_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


def started(load: dict[str, Any], tally: Tally) -> Callable[[], None]:
    def enter() -> None:
        os.chroot(load["root"])
        os.chdir("/")

    variables = dict(variable.split("=", 1) for variable in load["environment"])
    try:
        process = subprocess.Popen(
            load["command"],
            env={"PATH": _PATH} | variables,
            preexec_fn=enter,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT if load["count"] else None,
            errors="replace",
        )
    except OSError as error:
        return partial(tally.complain, f"its program must be in the service's image: {error}")

    def count() -> None:
        sign, other = re.compile(load["count"]), ""
        for line in process.stdout or ():
            if sign.search(line):
                tally.add()
            else:
                other = line.strip()[:300]
        tally.complain(f"it ended with status {process.wait()}. {other}")

    return count
