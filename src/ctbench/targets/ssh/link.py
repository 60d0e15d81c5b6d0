"""Runs commands on a device through the system's OpenSSH, with one login for each."""

import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from ctbench.formats.errors import InputError
from ctbench.targets.logs import plain


class Unreachable(InputError):
    """For now: the link is down, the device reboots, or it is measuring."""


class UnknownKey(InputError):
    """The user may accept it."""


# A shared connection or a forwarding would stay logged in; the rest is the user's own set-up.
_OPTIONS = (
    *("ControlPath=none", "ClearAllForwardings=yes", "RemoteCommand=none", "RequestTTY=no"),
    *("ConnectTimeout=30", "ServerAliveInterval=15", "ServerAliveCountMax=4"),
)
_SSH_FAILED = 255
_UNKNOWN_KEY = "Host key verification failed"
# What no waiting will mend: ssh's words, the cause and the remedy.
_REFUSALS = (
    (
        r"IDENTIFICATION HAS CHANGED|Host key for .* has changed",
        "Its host key is not the one that ssh knows, so it may be another device.",
        "If you know why the key changed, remove the old one with `ssh-keygen -R HOST`.",
    ),
    (
        _UNKNOWN_KEY,
        "ssh does not know its host key.",
        "Log in once with ssh, and check the fingerprint that it shows.",
    ),
    (
        r"Permission denied|Too many authentication failures",
        "ssh cannot log in without asking, which it must after each reboot.",
        "Check the user's name. Put a key there with ssh-copy-id, or unlock yours with ssh-add.",
    ),
    (
        r"Can't open user config|Bad configuration option|bad configuration options|Bad owner",
        "ssh cannot read its configuration.",
        "Mend the file that it names.",
    ),
)


@dataclass
class SshConnection:
    host: str
    config: Path | None = None
    _process: "subprocess.Popen[bytes] | None" = field(default=None, repr=False)

    def run(self, command: str, feed: Callable[[IO[bytes]], object]) -> tuple[int, str, str]:
        """The command's status, output and complaints. `feed` writes its input."""
        with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
            self._process = process = subprocess.Popen(
                self._command(command, "BatchMode=yes"),
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=errors,
            )
            assert process.stdin
            try:
                # An end that has stopped reading says why in its status.
                with suppress(OSError), process.stdin:
                    feed(process.stdin)
                status = process.wait()
            finally:
                self.hang_up()
            said, complaints = map(_text, (output, errors))
        if status == _SSH_FAILED or status < 0:
            raise self._failure(complaints)
        return status, said, complaints

    def introduce(self) -> None:
        """A login at which ssh may ask the user, about a host key that is new."""
        subprocess.run(self._command("true"), stdin=subprocess.DEVNULL, check=False)

    def hang_up(self) -> None:
        if self._process and self._process.poll() is None:
            self._process.kill()
            self._process.wait()

    def _command(self, command: str, *options: str) -> list[str]:
        if not (program := shutil.which("ssh")):
            remedy = "Install OpenSSH's client; on Debian or Ubuntu, openssh-client."
            raise InputError("The program ssh is not installed.", remedy)
        config = ["-F", str(self.config)] if self.config else []
        every = (f"-o{option}" for option in (*_OPTIONS, *options))
        return [program, *config, "-a", "-x", *every, "--", self.host, command]

    def _failure(self, complaints: str) -> InputError:
        last = last_words(complaints) or "the connection was lost"
        for sign, cause, remedy in _REFUSALS:
            if re.search(sign, complaints):
                kind = UnknownKey if sign == _UNKNOWN_KEY else InputError
                return kind(f"{cause} ssh says: {last}", remedy, self.host)
        remedy = "Check the address, and that `ssh` reaches it."
        return Unreachable(f"It does not answer. ssh says: {last}", remedy, self.host)


def last_words(complaints: str, lines: int = 2) -> str:
    return plain(" ".join(complaints.strip().splitlines()[-lines:]))[-400:]


def _text(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read().decode(errors="replace")
