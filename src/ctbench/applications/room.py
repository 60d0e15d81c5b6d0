"""Whether prepared applications fit on a card."""

import math
from pathlib import Path

from ctbench.applications.preparation import Check, Prepared
from ctbench.cards import contents, roots
from ctbench.cards.files import BootFiles
from ctbench.formats import card, planning
from ctbench.formats.apps import applications, stacks
from ctbench.formats.errors import InputError
from ctbench.formats.plan import Plan
from ctbench.hostutil import space

# A root holds an application twice: in the engine's store, and unpacked for its load.
COPIES = 2

_PAYLOAD_BYTES = 80 << 20  # An allowance.
_CLUSTER = 32 << 10  # FAT's largest usual one.


def root_bytes(prepared: Prepared) -> int:
    """containerd's store also keeps each layer compressed."""
    return COPIES * prepared.unpacked_bytes + prepared.packed_bytes + _of_variants(prepared)


def _of_variants(prepared: Prepared) -> int:
    """Each further store holds the application and the payload."""
    images = prepared.files.get(f"{card.FOLDER}/{stacks.IMAGES}")
    packed = images.stat().st_size if images else prepared.packed_bytes
    return (prepared.stores - 1) * (prepared.unpacked_bytes + packed + _PAYLOAD_BYTES)


def free_space_check(free_mib: int) -> Check:
    """For a card that is not at hand, whose roots each have so much free."""

    def check(prepared: Prepared) -> None:
        needed_mib = math.ceil(root_bytes(prepared) / 2**20)
        if needed_mib > free_mib:
            raise InputError(
                f"The stack needs up to {needed_mib} MiB on each root, and {free_mib} are free.",
                f"Build the images with CTBENCH_FREE_MIB above {needed_mib}, and name that figure "
                "here with --free. `ctbench demo` makes its own room.",
            )

    return check


def require(prepared: Prepared, plan: Plan, boot: BootFiles, target: Path) -> None:
    """`boot` is that of `target`. The roots of a mounted card cannot be seen, so they pass."""
    if not prepared.files:
        return
    engines = [] if target.is_dir() else roots.of_engines(target)
    results = planning.estimate(plan).result_bytes * max(1, len(engines))
    needed = prepared.packed_bytes + (len(prepared.files) + 2) * _CLUSTER + results
    replaced = {*contents.applications_on(boot), *filter(boot.has, prepared.files)}
    free = boot.free_bytes() + sum(map(boot.size, replaced))
    if free < needed:
        raise InputError(
            f"The applications and the results need {space.gb(needed)} on the boot partition, "
            f"and it has room for {space.gb(free)}.",
            "Use smaller or fewer images, collect and delete old results, or build the image "
            "with a larger boot partition.",
            target,
        )
    # The roots may have taken in what is there already.
    needed = sum(
        COPIES * manifest.unpacked_bytes + _packed_bytes(prepared, name)
        for name, manifest in prepared.manifests.items()
        if not _is_on(boot, applications.manifest_path(name), manifest.encode())
    )
    needed += _of_variants(prepared) if needed else 0
    if prepared.stacked and not _is_on(boot, stacks.MANIFEST, prepared.stacked.stack.encode()):
        needed = root_bytes(prepared)
    for root in engines:
        if root.free_bytes < needed:
            raise InputError(
                f"Unpacked, the applications need {space.gb(needed)} on the partition "
                f"{root.label!r}, and {space.gb(root.free_bytes)} are free.",
                "Use smaller or fewer images, or build the image with a higher CTBENCH_FREE_MIB.",
                target,
            )


def _packed_bytes(prepared: Prepared, name: str) -> int:
    return prepared.files[f"{card.FOLDER}/{applications.archive_path(name)}"].stat().st_size


def _is_on(boot: BootFiles, name: str, content: bytes) -> bool:
    file = f"{card.FOLDER}/{name}"
    return boot.has(file) and boot.read(file) == content
