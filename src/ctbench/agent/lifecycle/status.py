"""Tells running, done and failed apart: on the console, in STATUS.txt and with the green LED."""

import json
from contextlib import suppress
from pathlib import Path

from ctbench.agent.lifecycle.archive import write_durably
from ctbench.formats import boards, card
from ctbench.formats.progress import PREFIX, Progress

_LEDS = [Path("/sys/class/leds", name) for board in boards.BOARDS for name in board.led]
_BLINK_MS = {"RUNNING": 1000, "FAILED": 100}


class Status:
    def __init__(self, folder: Path, engine: str, use_led: bool) -> None:
        self._file, self._engine = folder / card.STATUS_FILE, engine
        self._progress: Progress | None = None
        self.led = next((led for led in _LEDS if use_led and led.exists()), None)

    def say(self, message: str) -> None:
        stage = f"[{self._progress['stage']}] " if self._progress else ""
        print(f"{card.CONSOLE_PREFIX}{stage}{message}", flush=True)

    def running(self, progress: Progress) -> None:
        self._progress = progress
        _emit(progress)
        advice = "If the power was cut, boot the card again to go on."
        self._show("RUNNING", f"{progress['stage']}. {advice}")

    def failed(self, cause: str) -> None:
        self.say(f"failed: {cause}")
        if self._progress:
            _emit({**self._progress, "failure": cause})

    def warn(self, warning: str) -> None:
        self.say(warning)
        if self._progress:
            _emit({**self._progress, "warning": warning})

    def finished(self, succeeded: bool, message: str) -> None:
        self._progress = None
        self._show("DONE" if succeeded else "FAILED", message)
        self.say(message)
        print(card.LAST_LINE_DONE if succeeded else card.LAST_LINE_FAILED, flush=True)

    def _show(self, state: str, message: str) -> None:
        text = f"{state}\n{self._engine}: {message}\n".encode()
        with suppress(OSError):  # On a read-only card, the console and the LED still tell.
            if not self._file.exists() or self._file.read_bytes() != text:
                write_durably(self._file, text)
        with suppress(OSError):
            if self.led and state in _BLINK_MS:
                (self.led / "trigger").write_text("timer")
                for phase in ("delay_on", "delay_off"):
                    (self.led / phase).write_text(str(_BLINK_MS[state]))
            elif self.led:
                (self.led / "trigger").write_text("default-on")


def _emit(progress: Progress) -> None:
    print(PREFIX + json.dumps(progress), flush=True)
