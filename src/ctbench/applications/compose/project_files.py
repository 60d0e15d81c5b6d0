"""Which files of a mounted folder of the project go on the card."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path

from ctbench.applications.compose.project import Project
from ctbench.cards import layout
from ctbench.formats import card
from ctbench.formats.results import RECORDS_FILE

_ENV_FILE = re.compile(r"\.env(\..*)?|.*\.env")
_CARDS = re.compile(r"\.cards-.*|.*\.wic(\.\w+)?")
_REPORT_SIGN = b'<meta name="generator" content="ctbench '


class ProjectFiles:
    def __init__(self, project: Project, bound: Collection[Path], own: Collection[Path]) -> None:
        """`bound` are the paths that services mount, and `own` ctbench's archives and plan."""
        self._project, self._bound, self._own = project, bound, {path.resolve() for path in own}
        self.left_out: list[Path] = []

    def below(self, top: Path) -> Iterator[Path]:
        """With `top` itself. A folder that held nothing but what is left out goes too."""
        children = sorted(top.iterdir()) if top.is_dir() and not top.is_symlink() else []
        kept: list[Path] = []
        for child in children:
            if self._is_left_out(child) and not self._is_mounted(child):
                self.left_out.append(child)
            else:
                kept += self.below(child)
        if kept or not children or self._is_mounted(top):
            yield from (top, *kept)

    def _is_mounted(self, path: Path) -> bool:
        """By its own name, or as the way to what is."""
        return any(one.is_relative_to(path) for one in self._bound)

    def _is_left_out(self, path: Path) -> bool:
        if path in self._own or _is_output(path):
            return True
        # A folder that is mounted by its own name is given to the service with all that it holds.
        if any(path.is_relative_to(one) for one in self._bound if one != self._project.folder):
            return False
        is_env_file = _ENV_FILE.fullmatch(path.name) and not path.is_dir()
        return path.name == ".git" or bool(is_env_file and path not in self._project.env_files)


def _is_output(path: Path) -> bool:
    """Whether ctbench wrote it, or it is a card."""
    if _CARDS.fullmatch(path.name) or path.name.endswith(layout.CONSOLE_SUFFIX):
        return True
    if path.is_dir():
        is_run = layout.RUN_NAME.fullmatch(path.name) and (path / RECORDS_FILE).exists()
        return bool(is_run) or (path.name == card.FOLDER and (path / card.PLAN_FILE).exists())
    if path.suffix in (".html", ".img") and path.is_file():
        with path.open("rb") as file:
            head = file.read(1024)
        return _REPORT_SIGN in head or (path.suffix == ".img" and head[510:512] == b"\x55\xaa")
    return False
