"""The files that start a stack at boot, with no agent."""

from pathlib import Path

from ctbench.formats.engines import EngineSpec
from ctbench.formats.engines.native import daemonless_units, docker_script, quadlet, stack_units
from ctbench.formats.engines.native.deployment import Deployment

_SCRIPTS = Path(__file__).with_name("scripts")
_WRITERS = {
    "baseline": daemonless_units.files,
    "lxc": daemonless_units.files,
    "nspawn": daemonless_units.files,
    "docker": docker_script.files,
    "balena": docker_script.files,
    "podman": quadlet.files,
}


def covers(engine: EngineSpec) -> bool:
    return engine.name in _WRITERS


def files(stack: Deployment) -> dict[Path, str]:
    """By their paths on the device. Those in the folder of scripts are programs."""
    found = stack_units.setup(stack) | _WRITERS[stack.engine.name](stack)
    every_text = "".join(found.values())
    for script in sorted(_SCRIPTS.iterdir()):
        if str(path := stack.layout.scripts / script.name) in every_text:
            found[path] = script.read_text()
    return found
