"""The demo from start to end: the cached system, a card for each engine, and the boots."""

import hashlib
import shutil
import subprocess
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from ctbench.applications import devices
from ctbench.applications.preparation import Prepared, prepared
from ctbench.formats import planning
from ctbench.formats.apps import stacks
from ctbench.formats.plan import Plan
from ctbench.formats.results import Cpu
from ctbench.formats.variants import planned
from ctbench.hostutil import capacity, space
from ctbench.hostutil.progress import ProgressLog
from ctbench.targets.adaptive import USUAL_BOOTS
from ctbench.targets.demo import base, guests, host, installed, lock, overlay
from ctbench.targets.demo.packages import OF_ENGINES, OF_SUITES, RUNTIMES
from ctbench.targets.forecast import Forecast
from ctbench.targets.rounds import Rounds
from ctbench.targets.session import Result

PLAN = Path(__file__).with_name("demo.toml")

_CARD_BYTES = 1_000_000_000
_KEPT_S = 7 * 24 * 3600


@dataclass(frozen=True)
class DemoOptions:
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
    is_adaptive: bool = False

    @property
    def packages(self) -> set[str]:
        """What the guest needs for these engines, and for the plan's suites and variants."""
        return set().union(
            *(OF_ENGINES[engine] for engine in self.engines),
            *(OF_SUITES.get(suite, []) for suite in self.plan[planning.SUITES]),
            {row.runtime for row in planned.rows(self.plan, self.engines)} & RUNTIMES,
        )


def run(
    options: DemoOptions, progress_log: ProgressLog, measure: Callable[[Rounds], None]
) -> Result:
    # First, so that a bad archive is refused before minutes go into the guest.
    checks = [devices.guest_check(options.plan)]
    with prepared(options.plan, options.architecture, progress_log.say, checks) as applications:
        return _run(options, applications, progress_log, measure)


def _run(
    options: DemoOptions,
    applications: Prepared,
    progress_log: ProgressLog,
    measure: Callable[[Rounds], None],
) -> Result:
    options.output.mkdir(parents=True, exist_ok=True)
    jobs = options.jobs or _default_jobs(options, emulated=True)
    boots = min(options.plan.boots, USUAL_BOOTS) if options.is_adaptive else None
    rows = {engine: len(planned.rows(options.plan, [engine])) for engine in options.engines}
    forecast = Forecast(options.plan, rows, jobs, options.clock != "host", boots)
    system = base.cached(options.packages, options.architecture)
    progress_log.expect(system.seconds_to_build() + forecast.seconds_left(0))
    base.ensure(system, progress_log, options.mirror)
    machine = system.machine(options.kvm and options.clock != "counted")
    kvm = machine.uses_kvm
    counted = not kvm and options.clock != "host"
    jobs = min(options.jobs or _default_jobs(options, emulated=not kvm), len(options.engines))
    means = "KVM" if kvm else "emulation"
    clock = " with counted time" if counted else ""
    progress_log.say(f"using {means}{clock}, {jobs} at a time")

    files = overlay.agent()
    # Cards are resumed only by the same demo, so that unlike guests are never compared.
    hardware = (system, machine, counted, options.memory_mib)
    recipe = repr((*hardware, files, options.plan.text, options.engines, applications.manifests))
    recipe += applications.stacked.stack.digest if applications.stacked else ""
    of_variants = (file for name, file in applications.files.items() if stacks.is_of_variant(name))
    recipe += "".join(file.read_text() for file in of_variants if file.suffix == ".json")
    folder = host.cache() / f"cards-{hashlib.sha256(recipe.encode()).hexdigest()[:12]}"
    factory = guests.GuestFactory(system, machine, folder, counted, options.memory_mib)
    _remove_abandoned_cards(keep=folder)
    with lock.held(folder, progress_log):
        if options.fresh:
            shutil.rmtree(folder, ignore_errors=True)
        _make_cards(factory, options, files, applications, progress_log)
        booted = [
            factory.guest(engine, options.output / f"{engine}.console.log")
            for engine in options.engines
        ]
        cpu: Cpu = "virtual" if kvm else "counted" if counted else "emulated"
        plans = dict.fromkeys(options.engines, options.plan)
        rounds = Rounds(booted, plans, jobs, options.output, progress_log, cpu)
        measure(rounds)
        result = rounds.session.result
        if result.complete and not result.is_out_of_time:
            shutil.rmtree(folder)
    return result


def shell(options: DemoOptions) -> None:
    """Boots a throwaway guest of the first engine, with a root shell on this terminal."""
    engine, plan = options.engines[0], options.plan
    with ExitStack() as stack:
        with ProgressLog() as progress_log:
            added = stack.enter_context(prepared(plan, options.architecture, progress_log.say))
            system = base.cached(options.packages, options.architecture)
            base.ensure(system, progress_log, options.mirror)
        factory = stack.enter_context(guests.throwaway(system, options.kvm))
        factory = replace(factory, memory_mib=options.memory_mib)
        factory.make_card(engine, plan.text, overlay.agent(), applications=added)
        subprocess.run(factory.shell_command(engine))


def _make_cards(
    factory: guests.GuestFactory,
    options: DemoOptions,
    files: overlay.Overlay,
    applications: Prepared,
    progress_log: ProgressLog,
) -> None:
    missing = [engine for engine in options.engines if not factory.disk(engine).exists()]
    remedy = "Free some space, or point XDG_CACHE_HOME at a larger disk."
    each = _CARD_BYTES * (2 if factory.base.extras else 1) + guests.root_bytes_for(applications)
    space.require(host.cache(), len(missing) * each, remedy)
    result_bytes = planning.estimate(options.plan).result_bytes
    for engine in options.engines:
        if engine in missing:
            progress_log.note(f"{engine}: making its card")
            runtimes = [row.runtime for row in planned.rows(options.plan, [engine])]
            own = files | installed.note_for(factory.base, engine, runtimes)
            factory.make_card(engine, options.plan.text, own, result_bytes, applications)
        else:
            progress_log.say(f"{engine}: going on from where the last demo stopped")
            factory.guest(engine, Path()).set_plan(options.plan.text)  # In place of a round's.


def _remove_abandoned_cards(keep: Path) -> None:
    for folder in host.cache().glob("cards-*"):
        # Lock files have such names too, and another demo may be removing its own cards.
        with suppress(NotADirectoryError, FileNotFoundError):
            last_used = max(path.stat().st_mtime for path in (folder, *folder.iterdir()))
            if folder != keep and time.time() - last_used > _KEPT_S:
                shutil.rmtree(folder)


def _default_jobs(options: DemoOptions, emulated: bool) -> int:
    # Under KVM times get a verdict, so each guest has a whole core, not one of its two threads.
    return capacity.guests(1 if emulated else 2, options.memory_mib)
