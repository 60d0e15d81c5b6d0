"""Whose turn it is, worked out from a record of attempts and outcomes that is only appended to."""

import zlib
from pathlib import Path
from typing import Any, NamedTuple

from ctbench.agent.lifecycle.archive import write_durably
from ctbench.formats import records

FORMAT = 1

Entry = dict[str, Any]


class Slot(NamedTuple):
    engine: str
    round: int
    position: int


def order(engines: list[str], seed: int, round_: int) -> list[str]:
    """Shuffled by a hash, which unlike `random` is the same in every version of Python."""
    import hashlib

    return sorted(
        engines, key=lambda one: hashlib.sha256(f"{seed} {round_} {one}".encode()).digest()
    )


class Ledger:
    """The entries of one schedule. An edited plan has another key, and so starts anew."""

    def __init__(self, file: Path, key: object) -> None:
        self._file, self._key = file, f"{zlib.crc32(repr(key).encode()):08x}"
        every = records.decode(file.read_bytes()).records if file.exists() else []
        self._entries = [entry for entry in every if entry["schedule"] == self._key]

    def add(self, kind: str, **fields: object) -> None:
        entry = {"type": kind, "format": FORMAT, "schedule": self._key, **fields}
        # On a new line, in case a power cut tore the last one.
        write_durably(self._file, b"\n" + records.encode(entry), append=True)
        self._entries.append(entry)

    def of(self, kind: str, engine: str | None = None) -> list[Entry]:
        found = (entry for entry in self._entries if entry["type"] == kind)
        return [entry for entry in found if engine in (None, entry.get("engine"))]

    def unanswered(self) -> Entry | None:
        last = self._entries[-1] if self._entries else None
        return last if last and last["type"] == "attempt" else None

    def failures_in_a_row(self, engine: str) -> list[Entry]:
        """A boot that only asks for another, after checking its store, is no failure."""
        failed: list[Entry] = []
        for outcome in self.of("outcome", engine):
            if outcome["complete"]:
                failed = []
            elif outcome["state"] != "reboot":
                failed.append(outcome)
        return failed

    def given_up(self, engines: list[str], retries: int) -> list[str]:
        return [engine for engine in engines if len(self.failures_in_a_row(engine)) > retries]

    def next_slot(self, engines: list[str], seed: int, rounds: int, retries: int) -> Slot | None:
        """Round 0 sets every engine up."""
        done = {(one["engine"], one["round"]) for one in self.of("outcome") if one["complete"]}
        skipped = self.given_up(engines, retries)
        for round_ in range(rounds + 1):
            for position, engine in enumerate(order(engines, seed, round_), start=1):
                if engine not in skipped and (engine, round_) not in done:
                    return Slot(engine, round_, position)
        return None
