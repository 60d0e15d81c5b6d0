"""The files that start a stack at boot, with no agent."""

import re
from pathlib import Path

from ctbench.formats.engines.native import daemonless_units, docker_script, quadlet, stack_units
from ctbench.formats.engines.native.deployment import Deployment

_SCRIPTS = Path(__file__).with_name("scripts")
_WRITERS = {
    "docker": docker_script.files,
    "balena": docker_script.files,
    "podman": quadlet.files,
}


def files(stack: Deployment) -> dict[Path, str]:
    """By their paths on the device. Those in the folder of scripts are programs."""
    writer = _WRITERS.get(stack.engine.name, daemonless_units.files)
    found = stack_units.setup(stack) | writer(stack)
    every_text = "".join(found.values())
    for script in sorted(_SCRIPTS.iterdir()):
        path = stack.layout.scripts / script.name
        if re.search(rf"{re.escape(str(path))}(?![\w-])", every_text):
            found[path] = script.read_text()
    return found
