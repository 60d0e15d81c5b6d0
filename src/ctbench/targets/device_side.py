"""The code that a target needs, as files: the host imports none of it."""

import importlib.util
from collections.abc import Iterable
from pathlib import Path

AGENT = (
    *("__init__.py", "version.py"),
    *("formats", "parsers", "agent", "workloads"),
)


def folder(package: str) -> Path:
    spec = importlib.util.find_spec(package)
    assert spec and spec.origin, f"{package} is a dependency"
    return Path(spec.origin).parent


def files(package: str, parts: Iterable[str] = (".",)) -> dict[str, Path]:
    """Of these files and folders, by their paths in the package."""
    top = folder(package)
    return {
        path.relative_to(top).as_posix(): path
        for part in parts
        for path in sorted([top / part, *(top / part).rglob("*")])
        if path.is_file() and "__pycache__" not in path.parts
    }
