"""The user's stack, installed with the files of `ctbench ship` so that a boot starts it."""

import os
from pathlib import Path

from ctbench.agent.bench import Bench
from ctbench.agent.engines._daemonless import unpack
from ctbench.agent.failures import StepFailed
from ctbench.agent.services import addresses, liveness, peers
from ctbench.agent.services.applications import RunningApplication
from ctbench.agent.services.placement import PREFIX, STACK_FILES
from ctbench.formats.apps import applications
from ctbench.formats.apps.services import Service
from ctbench.formats.engines.native import files, nspawn, units
from ctbench.formats.engines.native.deployment import (
    UNITS,
    Deployment,
    StackPaths,
    is_checked,
    placed,
)
from ctbench.formats.engines.native.stack_units import ONCE

# With this name its containers are called as those that the drivers start, and can be asked alike.
LAYOUT = StackPaths("ctbench")
_CLOCKS_UNIT = LAYOUT.unit("clocks")
_CLOCKS = Path("/run/ctbench-stack-clocks")
_AGENT_UNIT = "ctbench-agent.service"
_PATIENCE = 5


def native_files(bench: Bench) -> dict[Path, str]:
    """Also lays out the stack's volumes, and prepares the engine."""
    engine = bench.engine
    engine.prepare()
    unpack(
        bench.commands,
        bench.plan.path.parent / applications.stack_names(bench.plan).files,
        STACK_FILES,
    )
    services = [*map(_on_device, addresses.usable(engine, applications.services(bench.plan)))]
    sources = (Path(mount.source) for one in services for mount in one.mounts)
    plain = frozenset(source for source in sources if not source.is_dir())
    containers = [*map(engine.ready_for_boot, placed(engine.spec, LAYOUT, services, plain, PREFIX))]
    images = {one.name: engine.image_source(one) for one in services}
    roots = images if engine.name == "nspawn" else {}
    in_run = {name: nspawn.folders_in_run(Path(root)) for name, root in roots.items()}
    settings = (engine.hardened, engine.resolves_names, engine.uses_apparmor)
    return files.files(Deployment(engine.spec, LAYOUT, containers, images, *settings, in_run))


def timing_files(bench: Bench) -> dict[Path, str]:
    """They note the moment at which the stack is up, and hold the agent back until then."""
    clocks = [*ONCE, "ExecStart=cat /proc/uptime /proc/stat", f"StandardOutput=file:{_CLOCKS}"]
    limit = f"JobTimeoutSec={_PATIENCE * bench.commands.seconds:.0f}"
    waiting = [f"{key}={_CLOCKS_UNIT}" for key in ("Wants", "After")]
    return {
        UNITS / _CLOCKS_UNIT: units.text(Unit=[f"After={LAYOUT.target}"], Service=clocks),
        UNITS / f"{LAYOUT.target}.d/deadline.conf": units.text(Unit=[limit]),
        UNITS / f"{_AGENT_UNIT}.d/after-stack.conf": units.text(Unit=waiting),
    }


def enable(bench: Bench) -> None:
    """It is started once, since a product's first boot does work that no later one does."""
    bench.commands.run("systemctl", "enable", LAYOUT.target)
    bench.commands.run("systemctl", "start", LAYOUT.target, patience=_PATIENCE)


def disable(bench: Bench) -> None:
    """Whatever there is of it. The reboot that follows ends the rest."""
    run = bench.commands.run
    run("systemctl", "disable", "--no-reload", LAYOUT.target, check=False)
    # Every other unit needs this one, so this waits until they have all stopped.
    run("systemctl", "stop", LAYOUT.unit("setup"), check=False, patience=_PATIENCE)
    bench.engine.remove_installed(LAYOUT.package)


def clocks(cores: int) -> tuple[float, float]:
    """When it was up, in seconds from the kernel's start, and the CPUs' busy seconds till then."""
    uptime, total = _CLOCKS.read_text().splitlines()[:2]
    seconds, (idle, iowait) = float(uptime.split()[0]), map(int, total.split()[4:6])
    return seconds, cores * seconds - (idle + iowait) / os.sysconf("SC_CLK_TCK")


def prove(bench: Bench) -> None:
    """Raises unless every service was healthy by then, still runs, and serves its load."""
    running = RunningApplication(bench)
    if not bench.commands.is_active(LAYOUT.target):
        raise StepFailed.own("deadline", "the stack did not come up by itself")
    running.require_alive()
    for container in running.lasting.values():
        if is_checked(container) and not LAYOUT.healthy_mark(container).exists():
            raise liveness.failed(bench, container, "did not become healthy at boot")
    if options := running.load_options():
        with peers.serving(bench.commands, *options):
            running.await_work()


def _on_device(service: Service) -> Service:
    mounts = (mount._replace(source=str(STACK_FILES / mount.source)) for mount in service.mounts)
    return service._replace(
        mounts=tuple(mounts),
        host_mounts=tuple(mount for mount in service.host_mounts if Path(mount.source).exists()),
        tmpfs_volumes=tuple((str(STACK_FILES / top), how) for top, how in service.tmpfs_volumes),
    )
