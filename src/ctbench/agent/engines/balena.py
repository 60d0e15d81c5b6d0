"""balenaEngine: Docker's command line, and one program for the daemon and all its helpers."""

from pathlib import Path

from ctbench.agent.engines.docker import Docker
from ctbench.formats.engines.balena import SPEC


class Balena(Docker):
    spec = SPEC
    # The kernel cuts names to 15 letters: the shim and the proxy. containerd is "balena-engine-c".
    helpers = ("balena-containe", "balena-engine-p")
    stores = (Path("/var/lib/balena-engine"),)
    daemon, private_parts = "balenad", ("balena",)
    api_socket = Path(SPEC.api_socket)
    kept_mounts = ("/run/balena-engine/netns/default",)


ENGINE = Balena
