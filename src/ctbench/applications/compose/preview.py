"""Says what will run, and what each engine will do otherwise than the compose file asks."""

from collections.abc import Callable

from ctbench.applications import architecture, devices, preparation, room
from ctbench.formats.apps import applications, stacks
from ctbench.formats.apps.services import Service
from ctbench.formats.engines import engine_specs
from ctbench.formats.plan import Plan
from ctbench.hostutil import space
from ctbench.hostutil.text import aligned

_DIGEST_SHOWN = 12


def lines(
    plan: Plan, processor: str | None, free_mib: int, say: Callable[[str], None]
) -> list[str]:
    """`free_mib` is the room on each root. With no `processor`, the images tell it."""
    folder, sizes, before, taken = plan.path.parent, dict[str, int](), [], []
    if (folder / stacks.MANIFEST).is_file() and not plan.files(applications.COMPOSE)[0].exists():
        stack = stacks.read(folder)  # The plan lies on a card.
    else:
        processor = processor or architecture.of_stack(plan)
        checks = [room.free_space_check(free_mib)]
        with preparation.prepared(plan, processor, say, checks) as prepared:
            assert prepared.stacked
            stack, sizes = prepared.stacked.stack, prepared.stacked.unpacked_bytes
            before = [
                f"{'Files read':<13}{', '.join(prepared.files_read)}",
                f"{'Processor':<13}{processor}",
            ]
            on_root = space.gb(room.root_bytes(prepared))
            on_boot = space.gb(prepared.packed_bytes)
            taken = [
                f"They take {on_boot} on the boot partition, and up to {on_root} on each root."
            ]
    services = applications.amended(plan, stack.services)
    rows = [("Service", "Image", "Digest", "Unpacked", "")]
    for one in services:
        name, _, digest = stack.origins[one.name].rpartition(" sha256:")
        shared = f"as {one.image}" if sizes else ""
        size = space.gb(sizes[one.name]) if one.name in sizes else shared
        rows.append((one.name, name, digest[:_DIGEST_SHOWN], size, _start(one)))
    if not any(service.load for service in services):
        taken.append("No service has a load, so the stack is measured at rest.")
    if needed := devices.needed(plan, services):
        taken.append(
            f"The device must have these, or stand_in_devices name them: {', '.join(needed)}."
        )
    return [
        *before,
        "",
        *aligned(rows),
        *taken,
        "",
        *aligned([("Under", "Service", "Not as asked"), *_shortfalls(services)]),
    ]


def _start(service: Service) -> str:
    """When it starts, and how it is known to be ready."""
    signs = {
        f"waits for {' and '.join(service.after)}": service.after,
        "runs to its end": service.one_shot,
        "may end": service.may_end and not service.one_shot,
        f"checked every {service.health.interval_s:g} s": service.health.command,
        "has a load": service.load,
    }
    return ", ".join(said for said, holds in signs.items() if holds)


def _shortfalls(services: list[Service]) -> list[tuple[str, str, str]]:
    """Each once, after the engines and the services that it is true of."""
    lacking: dict[tuple[str, str], list[str]] = {}  # By the engine and the shortfall.
    for engine, spec in engine_specs().items():
        if reason := spec.refusal(services):
            lacking[engine, f"nothing runs: {reason}"] = ["all"]
            continue
        for one in services:
            network = spec.other_network(one, "the engine")
            for said in (*network, *spec.gaps(one)):
                lacking.setdefault((engine, said), []).append(one.name)
    for one in services:
        for said in one.lost:
            lacking.setdefault(("every engine", said), []).append(one.name)
    rows: dict[tuple[str, str], list[str]] = {}
    for (engine, said), names in lacking.items():
        who = "all" if len(names) == len(services) > 1 else ", ".join(names)
        rows.setdefault((who, said), []).append(engine)
    return [(", ".join(under), who, said) for (who, said), under in rows.items()]
