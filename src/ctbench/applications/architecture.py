"""Which processor a card or a compose file is for, in OCI's words."""

import tempfile
from pathlib import Path

from ctbench.applications import platforms, preparation
from ctbench.applications.compose import parse
from ctbench.applications.compose.project import Project
from ctbench.applications.compose.sources import ImageSources
from ctbench.cards.files import BootFiles
from ctbench.formats import boards
from ctbench.formats.apps import applications
from ctbench.formats.errors import InputError
from ctbench.formats.plan import Plan
from ctbench.hostutil import programs

_BOARDS, _PCS = "arm64", "amd64"


def of_stack(plan: Plan) -> str:
    """Where no card tells it: that of most boards, unless the images are for a PC alone."""
    project = Project(preparation.compose_files(plan), plan[applications.SKIP_SERVICES])
    programs.require("skopeo")
    archives = preparation.sources_of(plan)
    with tempfile.TemporaryDirectory(prefix="ctbench-") as scratch:
        sources = ImageSources(project, Path(scratch), say=lambda _: None)
        offered = [
            {one.architecture for one in sources.available(spec, archives.get(spec.service.name))}
            for spec in parse.services(project)
        ]

    def served(architecture: str) -> int:
        runnable = {one.architecture for one in platforms.runnable_on(architecture)}
        return sum(bool(own & runnable) for own in offered)

    return max((_BOARDS, _PCS), key=served)


def of_card(boot: BootFiles, shown_as: Path) -> str:
    if found := boards.of_card(boot.names()):
        return found[0].architecture
    for board in boards.BOARDS:  # Its kernel may lie within its loader, or on its root.
        if board.efi_loader and boot.has(board.efi_loader):
            return board.architecture
    raise InputError(
        "The boot partition has no kernel whose name tells the card's architecture.",
        "Name it, such as with --architecture arm64.",
        shown_as,
    )
