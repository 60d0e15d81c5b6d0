"""`ctbench-agent`: the command that the systemd unit runs at every boot."""

import argparse
import os
import subprocess
from pathlib import Path

from ctbench.agent import boot, engines, failures, paths, turn
from ctbench.agent.status import Status
from ctbench.formats import settings
from ctbench.formats.errors import InputError
from ctbench.version import __version__


def main() -> int:
    parser = _parser()
    args = parser.parse_args()
    if args.engine not in engines.names():
        parser.error(f"give --engine or CTBENCH_ENGINE, one of: {', '.join(engines.names())}")
    if os.geteuid() != 0:
        parser.error("only root can run containers and read every process's memory; use sudo")
    if args.install:
        from ctbench.agent import install  # Only for a system that no recipe set up.

        print(install.install(Path("/"), args.engine, args.card))
        return 0

    status = Status(args.card, args.engine, use_led=args.unattended)
    power_off, exit_status = True, 1
    if given := turn.read():
        subprocess.run(["systemctl", "stop", turn.DEADLINE_TIMER], check=True)
    try:
        plan = boot.read_plan(args.card)
        power_off = plan[settings.POWER_OFF]
        outcome = boot.follow(plan, args.card, args.engine, status, given)
    except InputError as error:
        outcome, exit_status = boot.BootEnd("failed", str(error)), 2
    except Exception as error:
        outcome = boot.BootEnd("failed", "{kind}: {detail}".format_map(failures.describe(error)))
    if given:  # Whatever happened, the selector decides what follows.
        turn.report(given, *outcome)
        outcome = boot.BootEnd("reboot", outcome.message)
    paths.ATTEMPT_COUNTED.unlink(missing_ok=True)

    if outcome.state == "reboot":
        status.say(
            f"{outcome.message}; {'rebooting' if args.unattended else 'reboot and run again'}"
        )
    else:
        status.finished(outcome.state == "done", outcome.message)
    os.sync()
    if not args.unattended:
        return exit_status if outcome.state == "failed" else 0

    if outcome.state == "reboot":
        subprocess.run(["systemctl", "--no-block", "reboot"], check=True)
    # A board that is off cannot blink, and would look done.
    elif power_off and not (outcome.state == "failed" and status.led):
        subprocess.run(["systemctl", "--no-block", "poweroff"], check=True)
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="ctbench-agent",
        description="Do this boot's part of the plan: set up and test, or measure.",
        epilog="Example: sudo ctbench-agent --engine docker --install",
        # The default asks for the terminal's width with a module that brings three compressors.
        formatter_class=lambda prog: argparse.HelpFormatter(prog, width=80),
    )
    add = parser.add_argument
    add("--version", action="version", version=f"%(prog)s {__version__}")
    add("--engine", default=os.environ.get("CTBENCH_ENGINE"), help=", ".join(engines.names()))
    add("--card", type=Path, default=paths.CARD, help="the plan's folder; default: %(default)s")
    add("--unattended", action="store_true", help="then reboot, or power off at the plan's end")
    add("--install", action="store_true", help="install the unit, a D-Bus policy and a plan")
    return parser
