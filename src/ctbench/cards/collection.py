"""Copies runs from a card into a results folder. Nothing that differs is ever overwritten."""

from dataclasses import dataclass, field
from pathlib import Path

from ctbench.cards import collection_log, layout
from ctbench.cards.source import card_folder, results_in
from ctbench.formats.errors import InputError
from ctbench.hostutil import space
from ctbench.hostutil.text import counted

Files = dict[Path, bytes]


@dataclass
class Collected:
    """The run folders in the output, by what happened to them."""

    new: list[Path] = field(default_factory=list)
    extended: list[Path] = field(default_factory=list)
    known: list[Path] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def runs(self) -> list[Path]:
        return [*self.new, *self.extended, *self.known]

    def summary(self) -> str:
        if not self.runs:
            return "no runs to collect"
        engines = ", ".join(sorted({run.parent.name for run in self.runs}))
        counts = {"new": self.new, "extended": self.extended, "already there": self.known}
        detail = ", ".join(f"{len(runs)} {what}" for what, runs in counts.items() if runs)
        return f"collected {counted(len(self.runs), 'run')} of {engines} ({detail})"


def collect(source: Path, output: Path) -> Collected:
    """`source` is a results folder, a mounted card, a device or an image; it is only read."""
    with card_folder(source) as folder:
        results = results_in(folder, source)
        if output.resolve().is_relative_to(results.resolve()):
            raise InputError(
                "The output lies inside the results to collect.", "Choose another -o.", output
            )
        collected = Collected(warnings=layout.card_warnings(folder) if folder else [])
        found = layout.of(results.resolve()) if results.is_dir() else layout.Layout()
        for run in found.runs:
            below = run.relative_to(results.resolve()).parts
            place = below if len(below) > 1 else run.parts[-2:]
            _store(_read(run), output.joinpath(*place), collected)
        for engine in found.bare_engines:
            # Kept, so that the copy shows as the card does that an engine is lost.
            (output / engine.relative_to(results.resolve())).mkdir(parents=True, exist_ok=True)
            collected.warnings.append(f"The folder {engine.name!r} holds no run.")
        return collected


def uncollected(source: Path) -> list[str]:
    """The runs on a card of which no complete copy is known to exist, as `<engine>/<run>`."""
    with card_folder(source) as folder:
        runs = runs_in(results_in(folder, source))
        return [
            f"{run.parent.name}/{run.name}"
            for run in runs
            if not any(_holds(copy, _read(run)) for copy in collection_log.copies(run))
        ]


def runs_in(results: Path) -> list[Path]:
    """A run that lost its records to a power cut may still hold the logs that say why."""
    return layout.of(results).runs if results.is_dir() else []


def _store(files: Files, wanted: Path, collected: Collected) -> None:
    target = next(run for run in layout.with_copies(wanted) if _can_grow(run, files))
    if _holds(target, files):
        collected.known.append(target)
    else:
        (collected.extended if target.exists() else collected.new).append(target)
        if target != wanted:
            collected.warnings.append(
                f"{wanted} differs from the same run on the card. Both are kept: "
                f"the card's is in {target.name}."
            )
        target.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            if not _has(target / name, content):
                space.write_whole(target / name, content)
    collection_log.note(wanted, target)


def _can_grow(run: Path, files: Files) -> bool:
    """Whether each file that both have is one and the same, seen earlier or later."""
    stored = _read(run)
    return all(
        files[name].startswith(stored[name]) or stored[name].startswith(files[name])
        for name in files.keys() & stored.keys()
    )


def _holds(run: Path, files: Files) -> bool:
    return run.is_dir() and all(_has(run / name, content) for name, content in files.items())


def _has(file: Path, content: bytes) -> bool:
    return file.is_file() and file.read_bytes().startswith(content)


def _read(run: Path) -> Files:
    # macOS leaves a ._ file beside whatever it has looked at on a card.
    files = (path for path in run.rglob("*") if path.is_file() and not path.name.startswith("._"))
    return {path.relative_to(run): path.read_bytes() for path in files}
