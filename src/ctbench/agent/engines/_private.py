"""What a driver is given on an owner's device, so that it reaches nothing of the owner's."""

import os
import shlex
import shutil
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from ctbench.agent.failures import StepFailed


class PrivateStore(NamedTuple):
    stores: Path
    settings: Path  # What a program in the sandbox finds in /etc.
    settings_files: Mapping[str, str]
    wrappers: Path
    enter_sandbox: list[str]  # What goes before a command.
    write_units: Callable[[Mapping[str, str]], None]
    make_spare_bridge: Callable[[], str]  # In place of a daemon's default one. Returns its name.

    def write_settings(self) -> None:
        for name, text in self.settings_files.items():
            (self.settings / name).write_text(text, encoding="utf-8")

    def installed(self, program: str) -> str:
        """The owner's program, and not its wrapper."""
        folders = (folder for folder in os.get_exec_path() if folder != str(self.wrappers))
        if not (found := shutil.which(program, path=os.pathsep.join(folders))):
            raise StepFailed.own("missing-program", f"{program} is not installed")
        return found

    def sandboxed(self, program: str) -> list[str]:
        return [*self.enter_sandbox, self.installed(program)]

    def wrap(self, program: str, *command: str) -> None:
        file, text = self.wrappers / program, f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n'
        if not file.exists() or file.read_text() != text:
            self.wrappers.mkdir(exist_ok=True)
            file.write_text(text)
        file.chmod(0o755)
