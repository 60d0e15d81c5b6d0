"""What an engine is asked to run, in terms that every engine understands."""

import os
from pathlib import Path

from ctbench.formats.apps.services import Mount
from ctbench.formats.engines.native.placement import DEV, ENGINES_OWN_IN_DEV, Folder, Placement

PYTHON = "/usr/bin/python3"
# Every container runs in this slice, which is how its processes are known.
SLICE = "ctbench.slice"


def workload(module: str, *arguments: object) -> list[str]:
    return [PYTHON, "-m", f"ctbench.workloads.{module}", *map(str, arguments)]


def shared(*folders: Path) -> tuple[Mount, ...]:
    """They keep their names inside."""
    return tuple(Mount(str(folder), str(folder)) for folder in folders)


class Container(Placement):
    """A service that has been placed on this device, and so knows the device's files."""

    __slots__ = ()

    @property
    def nodes(self) -> list[tuple[Path, Path]]:
        """Each device's node on the host, and its path inside. A folder stands for its nodes."""
        found = []
        for source, target in self.service.devices:
            top = Path(source).resolve()
            below = (one for one in top.rglob("*") if one.is_char_device() or one.is_block_device())
            found += [
                (n, Path(target, n.relative_to(top))) for n in (below if top.is_dir() else [top])
            ]
        return found

    def node_rules(self) -> list[str]:
        rules = []
        for node, _ in self.nodes:
            kind, number = "b" if node.is_block_device() else "c", node.stat().st_rdev
            rules.append(f"{kind} {os.major(number)}:{os.minor(number)} rw")
        return rules

    def entries_of_dev(self) -> list[Folder]:
        entries = (one for one in sorted(DEV.iterdir()) if one.name not in ENGINES_OWN_IN_DEV)
        return [Folder(entry.resolve(), entry) for entry in entries if entry.exists()]

    def is_folder(self, source: Path) -> bool:
        return source.is_dir()

    def resolved(self, source: Path) -> Path:
        return source.resolve()
