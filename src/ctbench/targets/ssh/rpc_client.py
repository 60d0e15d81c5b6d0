"""Makes a call to a device as root, sending along the code that answers it."""

import io
import json
import shlex
import tarfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

import msgspec

from ctbench.formats import rpc
from ctbench.formats.errors import InputError
from ctbench.formats.remote import News, Order, Survey
from ctbench.targets.logs import plain
from ctbench.targets.ssh import device_code
from ctbench.targets.ssh.facts import Facts
from ctbench.targets.ssh.link import SshConnection, Unreachable, last_words

_REQUEST = "request.json"
# The stream holds the code, then the request, then the files for the card.
_RECEIVER = f"""
import os, pathlib, sys, tarfile, tempfile
os.umask(0o022)
stream = tarfile.open(fileobj=sys.stdin.buffer, mode="r|")
files = ((one.name, stream.extractfile(one)) for one in stream)
with tempfile.TemporaryDirectory(prefix="ctbench-", dir="/run") as code:
    for name, content in files:
        if name == "{_REQUEST}":
            break
        pathlib.Path(code, name).parent.mkdir(parents=True, exist_ok=True)
        pathlib.Path(code, name).write_bytes(content.read())
    sys.path.insert(0, code)
    from ctbench.agent.remote import rpc
    rpc.serve(content.read(), files)
"""
_WITH_PASSWORD = ("sudo", "-S", "-k", "-p", "")


@dataclass
class RpcClient:
    link: SshConnection
    facts: Facts
    password: str | None = field(default=None, repr=False)

    @property
    def can_ask(self) -> bool:
        has_root = self.facts.gets_root or self.password is not None
        has_python = self.facts.python and not self.facts.lacking_modules
        return bool(has_root and has_python and self.facts.first("systemd"))

    def try_password(self, password: str) -> bool:
        command = shlex.join([*_WITH_PASSWORD, "true"])
        status, *_ = self.link.run(command, lambda stdin: stdin.write(f"{password}\n".encode()))
        self.password = None if status else password
        return not status

    def survey(self, engines: list[str], reboots: bool) -> Survey:
        return msgspec.convert(self.send(rpc.GetSurvey(engines, reboots)), Survey)

    def news(self, known: list[str], log_from: int) -> News:
        return msgspec.convert(self.send(rpc.GetNews(known, log_from)), News)

    def cancel(self) -> Order | None:
        """Returns the order of the measurement, if one had begun."""
        order = self.send(rpc.Cancel())
        return msgspec.convert(order, Order) if order else None

    def send(self, call: rpc.Call, card: Mapping[str, Path | bytes] | None = None) -> object:
        code = device_code.files(with_libraries=bool(card))

        def feed(stdin: IO[bytes]) -> None:
            stdin.write(b"" if self.password is None else f"{self.password}\n".encode())
            _send({**code, _REQUEST: rpc.encode(call), **(card or {})}, stdin)

        status, said, complaints = self.link.run(self._command(), feed)
        _, is_answered, answer = said.rpartition(rpc.ANSWER_MARK)
        if not is_answered:
            cause = f"It ended with status {status} and no answer: {last_words(complaints, 3)}"
            # A device that is shutting down ends the command by a signal.
            kind = Unreachable if status > 128 else InputError
            raise kind(cause, "Run the same command again.", self.link.host)
        reply = json.loads(answer.partition("\n")[0])
        if "error" in reply:
            remedy = "Mend that and run the same command again, or give --restore."
            raise InputError(plain(reply["error"]), remedy, self.link.host)
        return reply["answer"]

    def _command(self) -> str:
        sudo = ("sudo", "-n") if self.password is None else _WITH_PASSWORD
        # On one line, since the login's shell may be one that cannot quote a line break.
        python = (str(self.facts.python), "-I", "-B", "-c", f"exec({json.dumps(_RECEIVER)})")
        return shlex.join([*(() if self.facts.is_root else sudo), *python])


def _send(files: Mapping[str, Path | bytes], stdin: IO[bytes]) -> None:
    with tarfile.open(fileobj=stdin, mode="w|") as stream:
        for name, source in files.items():
            member = tarfile.TarInfo(name)
            with io.BytesIO(source) if isinstance(source, bytes) else source.open("rb") as content:
                member.size = content.seek(0, io.SEEK_END)
                content.seek(0)
                stream.addfile(member, content)
