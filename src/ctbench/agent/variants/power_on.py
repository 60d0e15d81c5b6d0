"""Has the next boot put a variant into effect before systemd starts the engine.

That boot removes these files first, so they act once.
"""

import os
import shlex
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from ctbench.agent import paths

DROP_IN = "ctbench-variant.conf"
# It holds the name of the folder of the variant that this boot has.
APPLIED = paths.RUNTIME / "variant"

_UNITS = Path("/etc/systemd/system")
_SERVICE = _UNITS / "ctbench-variant.service"
_SCRIPT = paths.STATE / "next-variant.sh"
_SERVICE_TEXT = f"""[Unit]
Description=Give this boot a variant's settings
DefaultDependencies=no
After=local-fs.target
Before=sysinit.target

[Service]
Type=oneshot
ExecStart=sh {_SCRIPT}
"""


def applied() -> str:
    return APPLIED.read_text().strip() if APPLIED.exists() else ""


def is_armed() -> bool:
    return _SERVICE.exists()


def arm(name: str, commands: Iterable[Sequence[str]], drop_ins: Mapping[str, str]) -> None:
    """`drop_ins` are by their units."""
    wanted = {**drop_ins, "sysinit.target": f"[Unit]\nWants={_SERVICE.name}\n"}
    files = {_UNITS / f"{unit}.d" / DROP_IN: text for unit, text in wanted.items()}
    lines = [f"mkdir -p {APPLIED.parent}", f"echo {name} > {APPLIED}", f"rm {_SERVICE}"]
    for folder in (file.parent for file in files):
        # Into /run, since a reload would forget a drop-in that is gone.
        volatile = Path("/run", folder.relative_to("/etc"))
        lines += [f"mkdir -p {volatile}", f"mv {folder / DROP_IN} {volatile}"]
        lines.append(f"rmdir {folder} 2>/dev/null")
    lines += ["set -e", *map(shlex.join, commands)]
    for file, text in {_SCRIPT: "\n".join([*lines, ""]), _SERVICE: _SERVICE_TEXT, **files}.items():
        file.parent.mkdir(exist_ok=True)
        file.write_text(text, encoding="utf-8")
    os.sync()


def disarm() -> None:
    if not is_armed():
        return
    for file in [*_UNITS.glob(f"*.d/{DROP_IN}")]:
        file.unlink()
        with suppress(OSError):
            file.parent.rmdir()
    _SERVICE.unlink()
