"""Which clock the guests of one command get. Runs on different clocks are never compared."""

from collections.abc import Sequence
from pathlib import Path

from ctbench.formats.errors import InputError
from ctbench.targets.qemu import images


def is_counted(
    asked: str | None, cpus: int | None, sources: Sequence[Path], kept: Sequence[Path]
) -> bool:
    """`asked` is `counted`, `host`, or None for counted wherever that can be."""
    began = {_mark(card).exists(): card for card in kept}
    obstacles = {
        "Counted time needs a guest with one CPU.": (cpus or 1) > 1,
        "QEMU's Raspberry Pi has four CPUs, and so no counted time.": any(
            map(images.is_for_pi, sources)
        ),
        f"{began.get(False)} began on the host's clock.": False in began,
    }
    obstacle = next((cause for cause, applies in obstacles.items() if applies), "")
    if asked == "counted" and obstacle:
        raise InputError(obstacle, "Leave out --clock; the host's clock is then used.")
    counted = asked != "host" and not obstacle
    if not counted and True in began:
        remedy = "Go on with --clock counted, or name another folder with --keep."
        raise InputError("This card began on a counted clock.", remedy, began[True])
    return counted


def note(card: Path, counted: bool) -> None:
    if counted:
        _mark(card).touch()
    else:
        _mark(card).unlink(missing_ok=True)


def _mark(card: Path) -> Path:
    return card.with_suffix(".counted")
