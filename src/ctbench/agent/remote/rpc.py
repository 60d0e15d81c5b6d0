"""Answers the calls of `formats/rpc.py`.

The code that runs here came with the request, and lies in memory until it is answered.
"""

import base64
import json
import os
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import IO

from ctbench.agent import failures, paths
from ctbench.agent.lifecycle.archive import write_durably
from ctbench.agent.remote import cleanup, existing_services, inhibit, remote_paths, rounds, systemd
from ctbench.agent.remote.rounds import DeviceRounds
from ctbench.formats import rpc
from ctbench.formats.card import PLAN_FILE
from ctbench.formats.remote import FORMAT, READABLE_FORMATS, News, Order, Survey, at_risk
from ctbench.formats.results import RESULTS_FOLDER

# Each with its name on the card.
Files = Iterable[tuple[str, IO[bytes]]]

_CODE = Path(__file__).parents[3]
_POLICY = _CODE / "ctbench/agent/system/com.rpi.program.conf"
# Guesses, as shares of a turn's planned time, with the time of a reboot.
_EARLIEST, _LATEST, _REBOOT_S = 0.5, 1.2, 15


def serve(request: bytes, files: Files) -> None:
    os.environ |= {"PATH": f"{os.environ['PATH']}:/usr/local/sbin:/usr/sbin:/sbin", "LC_ALL": "C"}
    try:
        if remote_paths.ORDER.exists() and rounds.read_order()["format"] not in READABLE_FORMATS:
            raise OSError("another version of ctbench is measuring this device; use that one")
        reply: dict[str, object] = {"answer": _answer(rpc.decode(request), files)}
    except (failures.StepFailed, OSError, ValueError) as error:
        reply = {"error": failures.quote(error)["detail"]}
    print(f"\n{rpc.ANSWER_MARK}{json.dumps(reply)}", flush=True)


def _answer(call: rpc.Call, files: Files) -> Survey | News | Order | None:
    match call:
        case rpc.GetSurvey(engines, reboots):
            from ctbench.agent.remote import survey  # It brings every engine.

            return survey.take(engines, reboots)
        case rpc.GetNews(known, log_from):
            return _news(known, log_from)
        case rpc.Cancel():
            return _cancel()
        case rpc.Start(order):
            _start(order, files)
        case rpc.Remove():
            _remove()
    return None


def _start(order: Order, files: Files) -> None:
    state = rounds.state()
    if state in ("absent", "paused"):
        _require_nothing_at_risk(order)
    if state == "absent":
        _install(files)
    elif (earlier := rounds.read_order())["key"] != order["key"]:
        raise OSError("another measurement has begun there")
    elif state == "paused":
        if earlier["format"] != FORMAT:
            raise OSError("an earlier ctbench began this measurement, and it cannot go on safely")
        earlier["household"] = existing_services.joined(earlier["household"], order["household"])
        order = earlier
    else:
        return
    write_durably(unfinished := remote_paths.ORDER.with_suffix(".part"), json.dumps(order).encode())
    unfinished.rename(remote_paths.ORDER)
    shutil.copyfile(_POLICY, remote_paths.BUS_POLICY)
    systemd.ctl("reload", "dbus.service")
    _supervise(order)


def _require_nothing_at_risk(order: Order) -> None:
    """Asked again, since the user may have taken a while to answer."""
    if risks := at_risk(existing_services.find(order["engines"], order["reboots"])):
        raise OSError(risks[0]["cause"])


def _install(files: Files) -> None:
    remote_paths.HOME.mkdir(parents=True, exist_ok=True)
    cleanup.note_absent()
    remote_paths.BUS_POLICY.parent.mkdir(parents=True, exist_ok=True)
    for folder in (remote_paths.CODE, remote_paths.CARD):  # Of a try whose link dropped.
        shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(_CODE, remote_paths.CODE)
    remote_paths.CARD.mkdir(mode=0o700)  # A plan or a compose file may hold secrets.
    for name, content in files:
        (remote_paths.CARD / name).parent.mkdir(exist_ok=True)
        with (remote_paths.CARD / name).open("wb") as file:
            shutil.copyfileobj(content, file)
    if not (remote_paths.CARD / PLAN_FILE).exists():  # It is sent last.
        raise OSError("the transfer was cut short")
    compiling = ("-m", "compileall", "-q", "--invalidation-mode=unchecked-hash")
    systemd.COMMANDS.run(sys.executable, "-B", *compiling, remote_paths.CODE / "ctbench")
    os.sync()


def _supervise(order: Order) -> None:
    DeviceRounds(order).close()
    systemd.write(inhibit.service(order))
    systemd.ctl("daemon-reload")
    systemd.ctl("start", remote_paths.SERVICE)


def _news(known: list[str], log_from: int) -> News:
    news = News(state=rounds.state(), progress=None, quiet_s=0, log="", files={}, troubles=[])
    if news["state"] == "absent":
        return news
    order = rounds.read_order()
    schedule = DeviceRounds(order)
    if news["state"] == "running" and (slot := schedule.due):
        share = _EARLIEST * bool(slot.round) if order["household"]["doors"] else _LATEST
        news["progress"] = schedule.progress(slot)
        news["quiet_s"] = _REBOOT_S + share * order["turn_s"]
    news["troubles"] = [] if remote_paths.CALLED_OFF.exists() else schedule.troubles()
    if remote_paths.ENDED.exists():
        news["troubles"] += remote_paths.ENDED.read_text().splitlines()
    if remote_paths.LOG.exists():
        news["log"] = remote_paths.LOG.read_text(errors="replace")[log_from:]
    results = remote_paths.CARD / RESULTS_FOLDER
    for file in results.glob("*/*/*"):
        if str(file.parent.relative_to(results)) not in known:
            name = str(file.relative_to(results))
            news["files"][name] = base64.b64encode(file.read_bytes()).decode()
    paths.RUNTIME.mkdir(exist_ok=True)
    remote_paths.POLLED.touch()
    return news


def _cancel() -> Order | None:
    if rounds.state() in ("running", "paused") and not remote_paths.CALLED_OFF.exists():
        systemd.COMMANDS.stop_units(remote_paths.SERVICE)
        write_durably(remote_paths.CALLED_OFF, b"")
    if rounds.state() == "paused":
        _supervise(rounds.read_order())
    return rounds.read_order() if remote_paths.ORDER.exists() else None


def _remove() -> None:
    if rounds.state() in ("running", "paused"):
        raise OSError("the measurement has not ended")
    if remote_paths.HOME.exists():
        inhibit.forget()
        cleanup.remove_all()
