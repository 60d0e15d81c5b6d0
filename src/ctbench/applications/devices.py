"""Whether a target has the device nodes that an application asks for."""

import json
import re
from collections.abc import Callable

from ctbench.applications.preparation import Check, Prepared
from ctbench.formats.apps.applications import STAND_INS
from ctbench.formats.apps.services import Service
from ctbench.formats.errors import InputError
from ctbench.formats.plan import Plan

# Those of the kernel itself. A guest's one serial port is its console.
_IN_A_GUEST = re.compile(
    r"/dev(/(null|zero|full|u?random|console|tty\d*|ptmx|pts|mem|kmsg|log|fuse|net(/tun)?"
    r"|mqueue|rtc0?|loop(\d|-control)))?"
)


def is_in_a_guest(path: str) -> bool:
    return bool(_IN_A_GUEST.fullmatch(path))


def needed(plan: Plan, services: list[Service]) -> dict[str, list[str]]:
    """By each path that has no stand-in, the services that ask for it."""
    users: dict[str, list[str]] = {}
    for service in services:
        for path in dict.fromkeys(service.device_paths):
            if path not in plan[STAND_INS]:
                users.setdefault(path, []).append(service.name)
    return users


def presence_check(plan: Plan, target: str, has: Callable[[str], bool]) -> Check:
    """`target` is what the message calls it."""

    def check(prepared: Prepared) -> None:
        asked = needed(plan, prepared.services)
        lacking = {path: users for path, users in asked.items() if not has(path)}
        if lacking:
            listed = ", ".join(
                f"{path} (for {', '.join(users)})" for path, users in lacking.items()
            )
            line = f"{STAND_INS.key} = {json.dumps([*plan[STAND_INS], *lacking])}"
            remedy = f"To measure with stand-ins, give a plan with this line at its top: {line}"
            if prepared.stacked:
                remedy += "\nOr leave a service out with --skip-service."
            raise InputError(f"{target} has no {listed}.", remedy)

    return check


def guest_check(plan: Plan) -> Check:
    return presence_check(plan, "A QEMU guest", is_in_a_guest)
