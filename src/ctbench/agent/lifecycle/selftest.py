"""What the first boot checks before hours are spent."""

import re
from pathlib import Path

from ctbench.agent import paths
from ctbench.agent.engines import Engine
from ctbench.agent.failures import StepFailed
from ctbench.agent.services import devices
from ctbench.formats.apps import applications
from ctbench.formats.plan import Plan


def check_kernel(engine: Engine, runtime: str, config: Path = Path("/proc/config.gz")) -> None:
    """Where the kernel keeps its configuration to itself, running a container is the only test."""
    import gzip  # For the first boot alone.

    if config.exists():
        text = gzip.decompress(config.read_bytes()).decode()
        enabled = set(re.findall(r"^CONFIG_(\w+)=[ym]", text, re.MULTILINE))
        needed = engine.spec.all_kernel_options(runtime)
        if lacking := [f"CONFIG_{name}" for name in needed if name not in enabled]:
            raise StepFailed.own("self-test", f"build the kernel with {', '.join(lacking)}")


def check_devices(plan: Plan) -> None:
    """Before minutes go into taking in the images."""
    devices.require(applications.services(plan), plan[applications.STAND_INS])


def check_cgroups(engine: Engine, cgroups: Path = paths.CGROUPS) -> None:
    listing = cgroups / "cgroup.controllers"
    if not listing.exists():
        remedy = "boot with systemd.unified_cgroup_hierarchy=1"
        raise StepFailed.own("self-test", f"this system does not use cgroup version 2; {remedy}")
    needed = ("cpu", "memory", "pids") if engine.spec.needs_controllers else ()
    if lacking := [name for name in needed if name not in listing.read_text().split()]:
        remedy = " ".join(f"cgroup_enable={name}" for name in lacking)
        raise StepFailed.own("self-test", f"a cgroup controller is off; boot with {remedy}")
