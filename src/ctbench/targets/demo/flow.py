"""The demo from start to end: the cached system, a card for each engine, and the boots."""

import hashlib
import shutil
import subprocess
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from ctbench.applications.preparation import Prepared, prepared
from ctbench.formats import planning
from ctbench.formats.plan import Plan
from ctbench.hostutil import space
from ctbench.hostutil.progress import Commentary
from ctbench.targets import session
from ctbench.targets.demo import base, engines, guests, host, lock, overlay, tools

PLAN = Path(__file__).with_name("demo.toml")

_CARD_BYTES = 1_000_000_000
_KEPT_S = 7 * 24 * 3600


@dataclass(frozen=True)
class Request:
    engines: list[str]
    plan: Plan
    output: Path
    mirror: str = base.MIRROR
    jobs: int | None = None
    kvm: bool = True
    fresh: bool = False
    clock: str | None = None  # Counted by default, if the guests are emulated anyway.
    memory_mib: int = guests.MEMORY_MIB
    architecture: str = field(default_factory=lambda: host.architecture().debian)

    @property
    def packages(self) -> set[str]:
        """What the guest needs for these engines and for the plan's suites."""
        return set().union(
            *(engines.PACKAGES[engine] for engine in self.engines),
            *(tools.PACKAGES.get(suite, []) for suite in self.plan[planning.SUITES]),
        )


def run(request: Request, commentary: Commentary) -> session.Result:
    # First, so that a bad archive is refused before minutes go into the guest.
    with prepared(request.plan, request.architecture, commentary.say) as applications:
        return _run(request, applications, commentary)


def _run(request: Request, applications: Prepared, commentary: Commentary) -> session.Result:
    request.output.mkdir(parents=True, exist_ok=True)
    jobs = request.jobs or _default_jobs(request, emulated=True)
    outlook = session.forecast(request.engines, jobs, request.plan, request.clock != "host")
    boot_seconds = outlook.seconds_left(0)
    system = _system(request, commentary, boot_seconds)
    commentary.expect(boot_seconds)
    machine = system.machine(request.kvm and request.clock != "counted")
    kvm = machine.uses_kvm
    counted = not kvm and request.clock != "host"
    jobs = min(request.jobs or _default_jobs(request, emulated=not kvm), len(request.engines))
    means = "KVM" if kvm else "emulation"
    clock = " with counted time" if counted else ""
    commentary.say(f"using {means}{clock}, {jobs} at a time")

    files = overlay.agent()
    # Cards are resumed only by the same demo, so that unlike guests are never compared.
    hardware = (system, machine, counted, request.memory_mib)
    likeness = repr((*hardware, files, request.plan.text, request.engines, applications.manifests))
    likeness += applications.stacked.stack.digest if applications.stacked else ""
    folder = host.cache() / f"cards-{hashlib.sha256(likeness.encode()).hexdigest()[:12]}"
    workshop = guests.Workshop(system, machine, folder, counted, request.memory_mib)
    _remove_abandoned_cards(keep=folder)
    with lock.held(folder, commentary):
        if request.fresh:
            shutil.rmtree(folder, ignore_errors=True)
        _make_cards(workshop, request, files, applications, commentary)
        booted = [
            workshop.guest(engine, request.output / f"{engine}.console.log")
            for engine in request.engines
        ]
        result = session.run(booted, request.plan, jobs, request.output, commentary, counted)
        if result.complete:
            shutil.rmtree(folder)
    return result


def shell(request: Request) -> None:
    """Boots a throwaway guest of the first engine, with a root shell on this terminal."""
    engine, plan = request.engines[0], request.plan
    with ExitStack() as stack:
        with Commentary() as commentary:
            added = stack.enter_context(prepared(plan, request.architecture, commentary.say))
            system = _system(request, commentary)
        workshop = stack.enter_context(guests.throwaway(system, request.kvm))
        workshop = replace(workshop, memory_mib=request.memory_mib)
        workshop.make_card(engine, plan.text, overlay.agent(), applications=added)
        subprocess.run(workshop.shell_command(engine))


def _system(request: Request, commentary: Commentary, seconds_after: float = 0) -> base.Base:
    packages, architecture = request.packages, request.architecture
    return base.ensure(commentary, request.mirror, seconds_after, packages, architecture)


def _make_cards(
    workshop: guests.Workshop,
    request: Request,
    files: overlay.Overlay,
    applications: Prepared,
    commentary: Commentary,
) -> None:
    missing = [engine for engine in request.engines if not workshop.disk(engine).exists()]
    remedy = "Free some space, or point XDG_CACHE_HOME at a larger disk."
    each = _CARD_BYTES * (2 if workshop.base.extras else 1) + guests.root_bytes_for(applications)
    space.require(host.cache(), len(missing) * each, remedy)
    result_bytes = planning.estimate(request.plan).result_bytes
    for engine in request.engines:
        if engine in missing:
            commentary.say(f"{engine}: making its card")
            workshop.make_card(engine, request.plan.text, files, result_bytes, applications)
        else:
            commentary.say(f"{engine}: going on from where the last demo stopped")


def _remove_abandoned_cards(keep: Path) -> None:
    for folder in host.cache().glob("cards-*"):
        # Lock files have such names too, and another demo may be removing its own cards.
        with suppress(NotADirectoryError, FileNotFoundError):
            last_used = max(path.stat().st_mtime for path in (folder, *folder.iterdir()))
            if folder != keep and time.time() - last_used > _KEPT_S:
                shutil.rmtree(folder)


def _default_jobs(request: Request, emulated: bool) -> int:
    # Under KVM times get a verdict, so each guest has a whole core, not one of its two threads.
    by_cores = host.cores() if emulated else host.cores() // 2
    return max(1, min(by_cores, host.memory_mib() // (2 * request.memory_mib)))
