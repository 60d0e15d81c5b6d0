"""Keeps every record twice, on the card's FAT and on the root, so a power cut loses neither.

FAT has no journal, and replacing a file there can destroy it. So records are only appended,
and a file is rewritten only while the other copy holds all of it.
"""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, cast

from ctbench.agent import failures
from ctbench.formats import records
from ctbench.formats.cuts import Cut
from ctbench.formats.results import PRIVATE_FILE, RECORDS_FILE, Failure, Header, Problem

_FAILURE_KIND = re.compile(rb'"failure":\{"kind":"([\w-]+)"')


class PastRun(NamedTuple):
    header: Header
    status: str | None  # None: interrupted
    failures: frozenset[str] = frozenset()  # Their kinds.
    cut: Cut | None = None  # The power cut that it has judged.


class RunLog:
    def __init__(self, folders: list[Path]) -> None:
        self._folders = folders
        self.problems: list[Failure] = []
        self.name, self.saved = folders[0].name, 0

    def append(self, record: Mapping[str, object]) -> None:
        """Raises only when no copy took the record."""
        line, errors = records.encode(record), []
        for folder in list(self._folders):
            try:
                write_durably(folder / RECORDS_FILE, line, append=True)
            except OSError as error:
                # Its last line may be torn now; the next boot mends it from the other copy.
                self._folders.remove(folder)
                errors.append(OSError(error.errno, error.strerror, str(folder)))
        self.problems += map(failures.quote, errors)
        if not self._folders:
            raise failures.StepFailed.own("card-unwritable", self.problems[-1]["detail"])
        self.saved += 1
        for lost in errors:
            self.append(Problem(type="problem", failure=failures.quote(lost)))

    def attach(self, name: str, text: str) -> None:
        for folder in self._folders:
            with suppress(OSError):  # The records matter more than their companions.
                write_durably(folder / name, text.encode())

    def append_private(self, text: str) -> None:
        for folder in self._folders:
            with suppress(OSError):
                write_durably(folder / PRIVATE_FILE, text.encode(errors="replace"), append=True)


class Archive:
    """One engine's runs."""

    def __init__(self, root_copy: Path, card_copy: Path) -> None:
        self._root_copy, self._card_copy = root_copy, card_copy

    def repair(self) -> list[Failure]:
        """Brings both copies to hold every intact record; says what it could not write."""
        problems = []
        for name in self._names():
            try:
                _reconcile(self._root_copy / name, self._card_copy / name)
            except OSError as error:
                problems.append(failures.quote(error))
        return problems

    def history(self) -> list[PastRun]:
        runs = []
        for name in self._names():
            lines = _intact(self._root_copy / name) + _intact(self._card_copy / name)
            header, end = (_find(lines, wanted) for wanted in (b"run", b"end"))
            if header:
                kinds = frozenset(map(bytes.decode, _FAILURE_KIND.findall(b"".join(lines))))
                judged = (records.decode(one).records[0] for one in lines if b',"cut":{' in one)
                status, cut = end and end["status"], next((one["cut"] for one in judged), None)
                runs.append(PastRun(cast(Header, header), status or None, kinds, cut))
        return sorted(runs, key=lambda run: run.header["counter"])

    def last_failure(self) -> str:
        """The first one of the last run, in words."""
        for name in self._names()[-1:]:
            lines = _intact(self._root_copy / name) + _intact(self._card_copy / name)
            for line in filter(_FAILURE_KIND.search, lines):
                return "{kind}: {detail}".format_map(records.decode(line).records[0]["failure"])
        return ""

    def has_run(self, boot_id: str) -> bool:
        return any(name.endswith(boot_id[:8]) for name in self._names())

    def next_counter(self) -> int:
        return 1 + max((int(name.partition("-")[0]) for name in self._names()), default=0)

    def begin(self, header: Header) -> RunLog:
        name = f"{header['counter']:04d}-{header['boot_id'][:8]}"
        log = RunLog([self._root_copy / name, self._card_copy / name])
        log.append(header)
        return log

    def _names(self) -> list[str]:
        copies = (self._root_copy, self._card_copy)
        pattern = "[0-9]" * 4 + "-" + "[0-9a-f]" * 8
        return sorted({run.name for copy in copies for run in copy.glob(pattern)})


def write_durably(path: Path, data: bytes, append: bool = False) -> None:
    """Overwrites in place, which needs no free space where the file does not grow."""
    created = [folder for folder in (path, *path.parents) if not folder.exists()]
    path.parent.mkdir(parents=True, exist_ok=True)
    if created and path.name == PRIVATE_FILE:
        path.touch(mode=0o600)
    with path.open("ab" if append or created else "r+b") as file:
        file.write(data)
        file.truncate()
        os.fsync(file.fileno())
    for entry in created:
        descriptor = os.open(entry.parent, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _reconcile(on_root: Path, on_card: Path) -> None:
    kept = _intact(on_root)
    card_only = [line for line in _intact(on_card) if line not in kept]
    if card_only:
        write_durably(on_root / RECORDS_FILE, b"\n" + b"".join(card_only), append=True)
    wanted = {file.name: file.read_bytes() for file in on_root.glob("*.txt")}
    # The header may be among the lines that only the card had.
    lines = sorted(kept + card_only, key=lambda line: not line.startswith(b'{"type":"run"'))
    for name, data in (wanted | {RECORDS_FILE: b"".join(lines)}).items():
        if data and _read(on_card / name) != data:
            write_durably(on_card / name, data)


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError:
        return b""


def _intact(run: Path) -> list[bytes]:
    lines = _read(run / RECORDS_FILE).splitlines()
    return [line.strip() + b"\n" for line in lines if records.is_intact(line)]


def _find(lines: list[bytes], record_type: bytes) -> dict[str, Any] | None:
    """Parses that line alone: the samples of all past runs would swell the agent."""
    start = b'{"type":"%s"' % record_type
    return next((records.decode(line).records[0] for line in lines if line.startswith(start)), None)
