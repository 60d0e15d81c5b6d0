"""From a host's name to a device that is ready to be measured, or to the reasons why it is not."""

import hashlib
import json
import os
import re
import shlex
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ctbench.applications import devices, room
from ctbench.applications.preparation import Prepared, prepared
from ctbench.formats import boards, card, cuts, faults, planning, remote, rpc, settings
from ctbench.formats.apps import stacks
from ctbench.formats.apps.applications import stack_names
from ctbench.formats.errors import InputError
from ctbench.formats.plan import Plan
from ctbench.formats.remote import Blocker, Order, Survey
from ctbench.formats.variants import planned
from ctbench.targets.ssh import confirmation, facts
from ctbench.targets.ssh.device import SshTarget, retrying
from ctbench.targets.ssh.link import SshConnection, UnknownKey, Unreachable
from ctbench.targets.ssh.rpc_client import RpcClient

PLAN = Path(__file__).with_name("ssh.toml")

# Allowances: for making the payload, and for each engine's copy while it takes that in.
_BYTES, _BYTES_AN_ENGINE = 200_000_000, 100_000_000
_PASSWORD_TRIES = 3
_BEGUN = {
    "running": "This measurement is under way there, and goes on where it is.",
    "paused": "This measurement was interrupted there, and goes on where it is.",
    "ended": "This measurement has ended there, and waits to be collected.",
}


@dataclass(frozen=True)
class User:
    say: Callable[[str], None]
    ask_password: Callable[[str], str] | None  # None where there is no terminal.


@dataclass(frozen=True)
class SshOptions:
    plan: Plan
    engines: list[str]
    reboots: bool
    output: Path


@dataclass
class Preflight:
    """`lines` say what was found and what would be done. With no `device`, something lacks."""

    lines: list[str]
    device: SshTarget | None = None
    interrupts: bool = False  # The device is in its owner's use.


def require_harmless(plan: Plan) -> None:
    if count := next((count for count in cuts.COUNTS if plan[count]), None):
        cause = "The plan cuts the power, which is never done to somebody's own system."
        raise plan.error(count.key, cause, "Set it to 0, or use a ctbench image.")
    if "disk-full" in plan[faults.WANTED]:
        cause = "The plan fills the disk, which is never done to somebody's own system."
        remedy = 'Leave out "disk-full", or use a ctbench image.'
        raise plan.error(faults.WANTED.key, cause, remedy)


def reach(link: SshConnection, user: User, may_be_measuring: bool) -> RpcClient:
    """It waits for a device that may be measuring, since that lets nobody in for a while."""
    try:
        learnt = facts.learn(link)
    except Unreachable as error:
        if not may_be_measuring:
            raise
        user.say(f"{link.host}: {error.cause}\nWaiting: it lets SSH in only between measurements.")
        learnt = retrying(lambda: facts.learn(link))
    except UnknownKey:
        if not user.ask_password:
            raise
        link.introduce()
        learnt = facts.learn(link)
    client = RpcClient(link, learnt)
    if user.ask_password and learnt.sudo_asks:
        for _ in range(_PASSWORD_TRIES):
            password = user.ask_password(f"Password for sudo on {link.host}")
            if retrying(partial(client.try_password, password)):
                break
            user.say("sudo did not accept that.")
    return client


def preflight(client: RpcClient, options: SshOptions, user: User, files: ExitStack) -> Preflight:
    """Changes nothing on the device. The applications last as long as `files`."""
    host, plan = client.link.host, options.plan
    needs: list[Blocker] = [*client.facts.needs(client.password is not None)]
    if not client.can_ask:
        needs += client.facts.room(_BYTES + 2 * _BYTES_AN_ENGINE)
        return Preflight([f"{host} cannot be measured yet.", *confirmation.lacking(needs)])

    found = retrying(partial(client.survey, options.engines, options.reboots))
    _require_name(found["board"], client)
    architecture = boards.oci_architecture(found["machine"])
    checks = [devices.presence_check(plan, host, partial(_exists, client.link))]
    # A measurement that has begun must be collected, whatever has been unplugged since.
    is_new = found["state"] == "absent"
    added = files.enter_context(prepared(plan, architecture, user.say, checks if is_new else ()))
    order = _order(found, options, added)
    lines = [*confirmation.found(host, found)]
    if is_new:
        each = _BYTES_AN_ENGINE + (room.COPIES + 1) * added.unpacked_bytes
        needed = _BYTES + added.packed_bytes + _stores(order, plan) * each
        needs += [*found["needs"], *client.facts.room(needed)]
        needs += _of_variants(options, found["engines"])
    elif found["order"]["key"] != order["key"]:
        begun = ", ".join(remote.rows(found["order"]))
        cause = f"Another measurement has begun there ({begun}), with another plan or options."
        remedy = "Give the command that began it. Or --restore collects it, and ends it."
        needs.append(Blocker(cause=cause, remedy=remedy))
    elif found["state"] == "paused" and found["order"]["format"] != remote.FORMAT:
        cause = "An earlier ctbench began this measurement, with no sandbox around the engines."
        needs.append(Blocker(cause=cause, remedy="Collect it with --restore, then measure anew."))
    if interrupts := found["state"] in ("absent", "paused"):
        needs += remote.at_risk(found["household"])
    if needs:
        return Preflight([*lines, *confirmation.lacking(needs)])

    if interrupts:
        lines += confirmation.intent(order, plan, resumes=found["state"] == "paused")
    if found["state"] != "absent":
        lines.append(f"  {_BEGUN[found['state']]}")
    device = SshTarget(client, order, options.output)
    device.put(plan.text, added.files)
    return Preflight(lines, device, interrupts)


def to_restore(client: RpcClient, output: Path, say: Callable[[str], None]) -> SshTarget | None:
    """None where no measurement has begun; what a broken start brought is then removed."""
    if not client.can_ask:
        need = next(client.facts.needs(client.password is not None))
        raise InputError(need["cause"], need["remedy"], client.link.host)
    if order := retrying(client.cancel):
        _require_name(order["board"], client)
        return SshTarget(client, order, output)
    client.send(rpc.Remove())
    say(f"{client.link.host}: nothing of ctbench is there.")
    return None


def _exists(link: SshConnection, path: str) -> bool:
    status, _, _ = link.run(f"test -e {shlex.quote(path)}", lambda _: None)
    return not status


def _require_name(board: str, client: RpcClient) -> None:
    """It names a folder on this computer."""
    if not re.fullmatch(r"[A-Za-z0-9-]+", board):
        raise InputError("It gave no usable name.", "Set its host name.", client.link.host)


def _stores(order: Order, plan: Plan) -> int:
    return sum(planned.stores(plan, engine) for engine in order["engines"])


def _of_variants(options: SshOptions, engines: list[str]) -> Iterator[Blocker]:
    for row in planned.rows(options.plan, engines):
        if row.persistent_journal:
            cause = f"{row.key} would take the device's journal away from where you keep it."
            yield Blocker(cause=cause, remedy="Remove persistent_journal, or use a ctbench image.")
        if row.zram_mib and not options.reboots:
            cause = f"The zram of {row.key} lasts until the next reboot."
            yield Blocker(cause=cause, remedy="Leave out --no-reboot, or remove zram_mib.")


def _order(found: Survey, options: SshOptions, added: Prepared) -> Order:
    plan = options.plan
    rounds = plan.boots if options.reboots else 1
    digests = [one.sha256 for one in added.manifests.values()]
    digests += [added.stacked.stack.digest] if added.stacked else []
    # The plan's digest leaves out `update.to`, since a path says nothing of what lies there.
    if following := added.files.get(f"{card.FOLDER}/{stacks.NEXT.manifest}"):
        digests.append(json.loads(following.read_bytes())["digest"])
    rows = planned.rows(plan, found["engines"])
    for row in (row for row in rows if row.name):
        manifest = added.files.get(
            f"{card.FOLDER}/{stack_names(planned.plan_of(plan, row)).manifest}"
        )
        digests.append(row.digest(json.loads(manifest.read_bytes())["digest"] if manifest else ""))
    asked = (plan.digest(), plan[settings.HARDENED], digests, sorted(row.key for row in rows))
    return Order(
        format=remote.FORMAT,
        key=hashlib.sha256(repr((*asked, rounds, options.reboots)).encode()).hexdigest(),
        board=found["board"],
        engines=found["engines"],
        rows=[row.key for row in rows],
        rounds=rounds,
        retries=plan[settings.RETRIES],
        seed=plan[settings.SEED] or int.from_bytes(os.urandom(4)),
        reboots=options.reboots,
        turn_s=planning.estimate(plan).seconds / (plan.boots + 1),
        household=found["household"],
        setups=found["setups"],
    )
