"""Runs other programs, each under a deadline and never through a shell."""

import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from ctbench.agent.failures import StepFailed, shortened

Word = str | Path

_LONGEST_COMPLAINT = 4000


class Commands:
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds

    def run(self, *command: Word, check: bool = True, patience: float = 1) -> str:
        """The command's output. Without `check` it may fail, and its complaints come too:
        that is for a command whose words are the answer, or are shown to the user.
        """
        name, shown = _name(command), " ".join(map(str, command[:4]))
        try:
            result = subprocess.run(
                command,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE if check else subprocess.STDOUT,
                timeout=self.seconds * patience,
                errors="replace",
            )
        except subprocess.TimeoutExpired as error:
            silence = f"gave no answer in {error.timeout:.0f} s"
            raise StepFailed("hung", f"`{shown}` {silence}", f"`{name}` {silence}") from None
        except FileNotFoundError:
            raise StepFailed.own("missing-program", f"{command[0]} is not installed") from None
        if check and result.returncode:
            said = shortened((result.stderr or result.stdout).strip(), _LONGEST_COMPLAINT)
            ending = f"ended with status {result.returncode}"
            raise StepFailed("command", f"`{shown}` {ending}: {said}", f"`{name}` {ending}")
        return result.stdout.strip()

    def succeeds(self, *command: Word) -> bool:
        try:
            self.run(*command)
        except StepFailed as error:
            if error.kind != "command":
                raise
            return False
        return True

    def ensure(self, *command: Word, done: Callable[[], bool], patience: float = 1) -> None:
        """For work that may be done already: a failure is excused only if it is `done`.

        While cleaning up after another failure, this one is added to that, so as not to hide it.
        """
        earlier = sys.exception()
        try:
            self.run(*command, patience=patience)
        except StepFailed as error:
            if error.kind != "command":
                raise
            with suppress(StepFailed):
                if done():
                    return
            if not earlier:
                raise
            earlier.add_note(f"while cleaning up: {error.detail}")

    def start_unit(self, unit: str, command: Sequence[Word], *options: str) -> None:
        self.run(*as_unit(unit, command, *options))

    def stop_units(self, *units: str, patience: float = 1) -> None:
        def are_stopped() -> bool:
            states = self.run("systemctl", "is-active", *units, check=False).split()
            return set(states) <= {"inactive", "failed", "unknown"}

        if units:
            self.ensure("systemctl", "stop", *units, done=are_stopped, patience=patience)

    def is_active(self, unit: str) -> bool:
        return self.run("systemctl", "is-active", unit, check=False) == "active"

    def unit_log(self, unit: str, lines: int = 12, since: float = 0) -> str:
        chosen = (f"--unit={unit}", f"--lines={lines}", f"--since=@{since:.6f}")
        return self.run("journalctl", "--boot", "--output=cat", *chosen, check=False)


def _name(command: Sequence[Word]) -> str:
    """The program with its subcommand. Any later word may be the user's."""
    program, *words = map(str, command[:2])
    return " ".join([program, *filter(str.isalpha, words)])


def as_unit(unit: str, command: Sequence[Word], *options: str) -> list[str]:
    # systemd would expand a variable in an argument.
    words = (str(word).replace("$", "$$") for word in command)
    # With no description the journal repeats the command line, and hides what the program said.
    names = (f"--unit={unit}", f"--description={unit}")
    return ["systemd-run", "--quiet", "--collect", *names, *options, "--", *words]
