"""`ctbench qemu`."""

import shutil
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ctbench.cli import _budget, _cards, _tune
from ctbench.formats.errors import InputError

if TYPE_CHECKING:
    from ctbench.formats.plan import Plan
    from ctbench.targets.rounds import Rounds
    from ctbench.targets.session import Result

_REMEDY = "Check that this is a ctbench image. With --keep, the card stays for a closer look."


@click.command("qemu")
@click.argument("sources", metavar="IMAGE...", nargs=-1, required=True, type=_cards.FILE)
@click.option(
    "-o",
    "--output",
    type=_cards.FOLDER,
    required=True,
    help="Write the results and console logs to this folder.",
)
@_cards.plan_option
@_cards.compose_option
@_cards.skip_option
@_budget.option
@_budget.minutes_option
@_tune.option
@_cards.clock_option
@click.option(
    "--cpus",
    type=click.IntRange(1, 8),
    help="The CPUs of each guest.  [default: 1 if counted, else 2]",
)
@click.option(
    "--memory",
    type=click.IntRange(128),
    default=1024,
    show_default=True,
    help="Each guest's RAM, in MiB.",
)
@click.option(
    "--jobs",
    type=click.IntRange(1),
    help="Run this many guests at a time.  [default: by the cores and memory]",
)
@click.option("--keep", type=_cards.FOLDER, help="Keep the cards here, and go on from them.")
def command(
    sources: tuple[Path, ...],
    output: Path,
    plan: str | None,
    clock: str | None,
    cpus: int | None,
    memory: int,
    jobs: int | None,
    keep: Path | None,
    compose: tuple[Path, ...],
    skip_services: tuple[str, ...],
    budget_file: Path | None,
    minutes: int,
    tune: bool,
) -> None:
    """Boot images in QEMU until their plans end, then collect the results.

    An image is for qemuarm64, the Raspberry Pi 4, or a board with UEFI, and then boots through its
    own loader. Each guest runs on a copy, so the images never change. Time is counted, unless that
    cannot be: with several CPUs, for a Pi, or on a kept card that began on the host's clock.

    \b
    Examples:
      ctbench qemu build/tmp/deploy/images/qemuarm64/*.rootfs.wic.xz -o results --plan smoke
      ctbench qemu ctbench-image-lxc-qemuarm64.rootfs.wic.xz -o results --keep cards
      ctbench qemu *.rootfs.wic.xz -o results --compose compose.yaml --budget device.toml
    """
    from ctbench.targets.qemu import images

    given = _cards.load_plan(plan, compose, skip_services)
    given, for_budget = _budget.planned_or_own(budget_file, given, plan, is_adaptive=not tune)
    until = _budget.measuring(None if tune else for_budget, minutes)

    def measure(plan: "Plan | None", output: Path) -> "Result":
        # Each stage of tuning needs fresh boots, and so cards of its own.
        cards = keep / output.name if keep else None
        return _run(sources, plan, output, cards, clock, cpus, memory, jobs, until)

    if tune:
        _tune.run(given or images.own_plan(sources[0]), [], for_budget, output, measure, _REMEDY)
        return
    # Rounds may take hours, so their cards stay until the answer is settled.
    own_cards = output / ".cards-kept" if for_budget and not keep else None
    result = _run(sources, given, output, keep or own_cards, clock, cpus, memory, jobs, until)
    if own_cards and result.complete and not result.is_out_of_time:
        shutil.rmtree(own_cards)
    if for_budget:
        _budget.end(for_budget, result, output, _REMEDY)
        return
    _cards.exit_if(result.troubles(_REMEDY))
    _cards.suggest_compare(output)


def _run(
    sources: tuple[Path, ...],
    given: "Plan | None",
    output: Path,
    keep: Path | None,
    clock: str | None,
    cpus: int | None,
    memory: int,
    jobs: int | None,
    until: Callable[["Rounds"], None],
) -> "Result":
    from ctbench.applications import fitting
    from ctbench.hostutil import capacity
    from ctbench.hostutil.progress import ProgressLog
    from ctbench.targets.qemu import clocks, images
    from ctbench.targets.rounds import Rounds

    names = images.names(list(sources))
    again = "The same command goes on from here." if keep else "--keep would let it be resumed."
    with _cards.stoppable(again), ProgressLog() as progress_log, ExitStack() as stack:
        architectures = set()
        for name, source in zip(names, sources, strict=True):
            progress_log.note(f"{name}: checking {source}")
            architectures.add(images.check(source))
        if len(architectures) > 1:
            cause = f"The images are for {' and '.join(sorted(architectures))}."
            raise InputError(cause, "Run each architecture's by themselves, with another -o.")
        # A card that was kept has less room than its image.
        kept = [keep / f"{name}.img" if keep else None for name in names]
        cards = [k if k and k.exists() else s for k, s in zip(kept, sources, strict=True)]
        counted = clocks.is_counted(clock, cpus, sources, [k for k in kept if k and k.exists()])
        added = stack.enter_context(
            fitting.fitted(given, cards, progress_log.say, architectures.pop(), in_guest=True)
        )
        output.mkdir(parents=True, exist_ok=True)
        # Beside the results, since /tmp may be too small for cards.
        folder = keep or Path(
            stack.enter_context(tempfile.TemporaryDirectory(prefix=".cards-", dir=output))
        )
        folder.mkdir(parents=True, exist_ok=True)
        guests, size = [], images.Size(cpus or images.Size.cpus, memory, counted)
        for name, source in zip(names, sources, strict=True):
            disk, log = folder / f"{name}.img", output / f"{name}.console.log"
            progress_log.note(
                f"{name}: {'going on from' if disk.exists() else 'copying to'} {disk}"
            )
            images.copy(source, disk)
            clocks.note(disk, counted)
            guests.append(images.guest(name, disk, log, size, given, added.files))
        plans = {
            name: given or images.own_plan(card) for name, card in zip(names, cards, strict=True)
        }
        jobs = jobs or capacity.guests(images.cores(size, sources), memory)
        rounds = Rounds(
            guests, plans, jobs, output, progress_log, "counted" if counted else "emulated"
        )
        until(rounds)
    return rounds.session.result
