"""balenaEngine: Docker's command line, and one program for the daemon and all its helpers."""

from pathlib import Path

from ctbench.agent.engines.docker import Docker


class Balena(Docker):
    name = "balena"
    program = "balena-engine"
    units = ("balena-engine.service",)
    # The kernel cuts names to 15 letters: the shim and the proxy. containerd is "balena-engine-c".
    helpers = ("balena-containe", "balena-engine-p")
    stores = (Path("/var/lib/balena-engine"),)
    kept_mounts = ("/run/balena-engine/netns/default",)


ENGINE = Balena
