"""Whose turn it is, worked out from a record of attempts and outcomes that is only appended to."""

import zlib
from pathlib import Path
from typing import Literal, NamedTuple, NotRequired, TypedDict, cast

from ctbench.agent.lifecycle.archive import write_durably
from ctbench.agent.lifecycle.turn import Report
from ctbench.formats import records
from ctbench.formats.progress import Progress

FORMAT = 1


class SeedEntry(TypedDict):
    type: Literal["seed"]
    seed: int


class AttemptEntry(TypedDict):
    type: Literal["attempt"]
    engine: str
    round: int
    attempt: NotRequired[str]  # Older measurements over SSH lack it.


class OutcomeEntry(Report):
    type: Literal["outcome"]
    engine: str
    round: int


LedgerEntry = SeedEntry | AttemptEntry | OutcomeEntry


class Slot(NamedTuple):
    engine: str
    round: int
    position: int

    def progress(self, rounds: int, engines: int) -> Progress:
        place, done = f"{self.engine} {self.position}/{engines}", self.position - 1
        if self.round == 0:
            return Progress(stage=f"setup, {place}", phase="setup", done=done, total=engines)
        stage = f"round {self.round}/{rounds}, {place}"
        done += (self.round - 1) * engines
        return Progress(stage=stage, phase="measure", done=done, total=rounds * engines)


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
        self._entries = [cast(LedgerEntry, one) for one in every if one["schedule"] == self._key]

    def seed(self, if_new: int) -> int:
        for entry in self._entries:
            if entry["type"] == "seed":
                return entry["seed"]
        self._add(SeedEntry(type="seed", seed=if_new))
        return if_new

    def begin(self, slot: Slot, attempt: str) -> None:
        self._add(
            AttemptEntry(type="attempt", engine=slot.engine, round=slot.round, attempt=attempt)
        )

    def close(self, report: Report) -> None:
        """Ends the attempt that was begun, if there is one."""
        if begun := self.unanswered():
            self._add(
                {"type": "outcome", "engine": begun["engine"], "round": begun["round"], **report}
            )

    def outcomes(self, engine: str) -> list[OutcomeEntry]:
        return [
            one for one in self._entries if one["type"] == "outcome" and one["engine"] == engine
        ]

    def unanswered(self) -> AttemptEntry | None:
        last = self._entries[-1] if self._entries else None
        return last if last and last["type"] == "attempt" else None

    def failures_in_a_row(self, engine: str) -> list[OutcomeEntry]:
        """A boot that only asks for another, after checking its store, is no failure."""
        failed: list[OutcomeEntry] = []
        for outcome in self.outcomes(engine):
            if outcome["complete"]:
                failed = []
            elif outcome["state"] != "reboot":
                failed.append(outcome)
        return failed

    def given_up(self, engines: list[str], retries: int) -> list[str]:
        return [engine for engine in engines if len(self.failures_in_a_row(engine)) > retries]

    def next_slot(self, engines: list[str], seed: int, rounds: int, retries: int) -> Slot | None:
        """Round 0 sets every engine up."""
        outcomes = (one for engine in engines for one in self.outcomes(engine))
        done = {(one["engine"], one["round"]) for one in outcomes if one["complete"]}
        skipped = self.given_up(engines, retries)
        for round_ in range(rounds + 1):
            for position, engine in enumerate(order(engines, seed, round_), start=1):
                if engine not in skipped and (engine, round_) not in done:
                    return Slot(engine, round_, position)
        return None

    def _add(self, entry: LedgerEntry) -> None:
        line = records.encode(
            {"type": entry["type"], "format": FORMAT, "schedule": self._key, **entry}
        )
        # On a new line, in case a power cut tore the last one.
        write_durably(self._file, b"\n" + line, append=True)
        self._entries.append(entry)
