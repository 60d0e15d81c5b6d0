"""The agent and its units, which are added to a copy of the cached system for each guest."""

import tempfile
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from ctbench.formats.errors import InputError
from ctbench.hostutil import programs
from ctbench.targets import device_side

UNITS = "/etc/systemd/system"
PACKAGE = "/usr/lib/python3/dist-packages/ctbench"

_LAUNCHER = b"""#!/usr/bin/python3
import sys

from ctbench.agent.main import main

sys.exit(main())
"""
# The host's Python may be another version, so the guest compiles. OSTree resets file times,
# which would make time-stamped bytecode stale under Flatpak alone.
_COMPILE_UNIT = f"""[Unit]
Description=Compile the ctbench agent
Before=ctbench-agent.service
ConditionPathExists=!/var/lib/ctbench-compiled

[Service]
Type=oneshot
ExecStart=python3 -m compileall -q -f --invalidation-mode unchecked-hash {PACKAGE}
ExecStart=sync
ExecStart=touch /var/lib/ctbench-compiled
""".encode()
# Announcing every device to udev took a third of a boot's instructions.
_COLDPLUG = b"""[Service]
ExecStart=
ExecStart=udevadm trigger --action=add -s block -s pci -s virtio
"""


@dataclass(frozen=True)
class Link:
    target: str


# By absolute path in the guest. A file that starts with #! is made executable.
Overlay = dict[str, bytes | Link]


def agent() -> Overlay:
    sources = device_side.files("ctbench", device_side.AGENT)
    files: Overlay = {f"{PACKAGE}/{name}": file.read_bytes() for name, file in sources.items()}
    system = device_side.folder("ctbench") / "agent" / "system"
    policy = "com.rpi.program.conf"
    return {
        **files,
        "/usr/bin/ctbench-agent": _LAUNCHER,
        "/etc/ctbench/own-system": b"",
        f"/etc/dbus-1/system.d/{policy}": (system / policy).read_bytes(),
        f"{UNITS}/systemd-udev-trigger.service.d/ctbench.conf": _COLDPLUG,
        **enabled("ctbench-agent.service", (system / "ctbench-agent.service").read_bytes()),
        **enabled("ctbench-compile.service", _COMPILE_UNIT),
    }


def enabled(unit: str, text: bytes) -> Overlay:
    return {f"{UNITS}/{unit}": text, f"{UNITS}/multi-user.target.wants/{unit}": Link(f"../{unit}")}


def apply(overlay: Overlay, disk: Path, offset: int = 0) -> None:
    """Writes into the ext4 at `offset` without mounting it, replacing files that are there."""
    folders = sorted({folder for name in overlay for folder in PurePosixPath(name).parents[:-1]})
    listed = _debugfs(disk, offset, [f'stat "{path}"' for path in (*folders, *overlay)])
    absent = {line.partition(": File not found")[0] for line in listed}
    script = [f'mkdir "{folder}"' for folder in folders if str(folder) in absent]
    with tempfile.TemporaryDirectory(prefix="ctbench-") as scratch:
        for number, (name, content) in enumerate(overlay.items()):
            path = PurePosixPath(name)
            script.append(f'cd "{path.parent}"')
            if name not in absent:
                script.append(f'rm "{path.name}"')
            if isinstance(content, Link):
                script.append(f'symlink "{path.name}" "{content.target}"')
                continue
            file = Path(scratch, str(number))
            file.write_bytes(content)
            file.chmod(0o755 if content.startswith(b"#!") else 0o644)
            script.append(f'write "{file}" "{path.name}"')
        if errors := _debugfs(disk, offset, script):
            raise InputError(
                f"Could not add the agent to the guest: {errors[0]}",
                "Check the free space. If there is enough, delete the cache folder.",
                disk,
            )


def _debugfs(disk: Path, offset: int, script: list[str]) -> list[str]:
    """Returns the complaints: the exit status is 0 whatever happens, and line 1 is the version."""
    device = f"{disk.name}?offset={offset}"
    done = programs.run(
        "debugfs", "-w", "-f", "-", device, stdin="\n".join(script) + "\n", cwd=disk.parent
    )
    return done.stderr.splitlines()[1:]
