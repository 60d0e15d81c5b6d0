"""`ctbench-agent`: the command that the systemd unit runs at every boot."""

import os
import subprocess
from pathlib import Path

from ctbench.agent import failures, paths
from ctbench.agent.lifecycle import boot, turn
from ctbench.agent.lifecycle.status import Status
from ctbench.formats import settings
from ctbench.formats.command_line import CommandLine, Option
from ctbench.formats.engines import engine_names
from ctbench.formats.errors import InputError


def main() -> int:
    command_line = _command_line()
    args = command_line.parse()
    if args.engine not in engine_names():
        command_line.refuse(f"give --engine or CTBENCH_ENGINE, one of: {', '.join(engine_names())}")
    if os.geteuid() != 0:
        command_line.refuse(
            "only root can run containers and read every process's memory; use sudo"
        )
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


def _command_line() -> CommandLine:
    engine = os.environ.get("CTBENCH_ENGINE")
    return CommandLine(
        "ctbench-agent",
        "Do this boot's part of the plan: set up and test, or measure.",
        "sudo ctbench-agent --engine docker --install",
        [
            Option("engine", "ENGINE", ", ".join(engine_names()), default=engine),
            Option("card", "CARD", "the plan's folder; default: %(default)s", Path, paths.CARD),
            Option("unattended", "", "then reboot, or power off at the plan's end"),
            Option("install", "", "install the unit, a D-Bus policy and a plan"),
        ],
    )
