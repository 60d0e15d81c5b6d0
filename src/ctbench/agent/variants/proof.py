"""What a proof consists of, and the proofs that need no engine's own words."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ctbench.agent.commands import Commands
from ctbench.agent.engines import Engine
from ctbench.agent.failures import StepFailed
from ctbench.formats.variants import Variant, documents, planned
from ctbench.formats.variants.documents import Place

Proofs = Iterator[tuple[Place, str]]  # Each key of the variant, and what showed that it holds.


def unknown(place: Place, program: str) -> StepFailed:
    remedy = "check its spelling, and that this version has it"
    return StepFailed.own("variant", f"{program} has no key {documents.dotted(place)}; {remedy}")


def ineffective(place: Place, sign: str) -> StepFailed:
    return StepFailed.own("variant", f"{documents.dotted(place)} did not take effect: {sign}")


def reported(place: Place, wanted: object, found: object, program: str) -> tuple[Place, str]:
    if found != wanted:
        raise ineffective(place, f"{program} reports {planned.shown(place, found)}")
    return place, f"{program} reports it"


def main_pid(commands: Commands, unit: str) -> str:
    return commands.run("systemctl", "show", "--property=MainPID", "--value", unit)


def of_system(variant: Variant, engine: Engine) -> Proofs:
    if variant.environment:
        yield from _of_environment(variant, engine)
    if variant.zram_mib:
        devices = re.findall(r"^/dev/(zram\d+)", Path("/proc/swaps").read_text(), re.MULTILINE)
        sizes = [int(Path("/sys/block", name, "disksize").read_text()) for name in devices]
        if variant.zram_mib * 2**20 not in sizes:
            raise ineffective(("zram_mib",), "the kernel swaps to no such device")
        yield ("zram_mib",), "the kernel swaps to it"
    if variant.persistent_journal:
        journal = str(Path("/var/log/journal").resolve())
        if not any(name.startswith(journal) for name in _open_files(engine.commands)):
            raise ineffective(("persistent_journal",), f"journald has no file open in {journal}")
        yield ("persistent_journal",), "journald writes to the flash"


def _of_environment(variant: Variant, engine: Engine) -> Proofs:
    for unit in engine.units:
        file = Path("/proc", main_pid(engine.commands, unit), "environ")
        given = file.read_text(errors="replace").split("\0") if file.exists() else []
        for name, value in variant.environment.items():
            if f"{name}={value}" not in given:
                raise ineffective(("environment", name), f"{unit} does not run with it")
    yield from ((("environment", name), "each daemon runs with it") for name in variant.environment)


def _open_files(commands: Commands) -> Iterator[str]:
    for link in Path("/proc", main_pid(commands, "systemd-journald.service"), "fd").iterdir():
        with suppress(OSError):  # It has just been closed.
            yield str(link.readlink())
