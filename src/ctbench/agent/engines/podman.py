"""Podman as root, with crun: Docker's command line and no daemon."""

import json
from pathlib import Path
from typing import Any

from ctbench.agent.containers import bridge_address
from ctbench.agent.engines.docker import Docker

_GATEWAY = f"{bridge_address(1)}/32"


class Podman(Docker):
    name = "podman"
    program = "podman"
    units = ()
    helpers = ("conmon", "podman")
    stores = (Path("/var/lib/containers"),)
    kept_mounts = ("/run/netns",)

    data_root_field = "{{.Store.GraphRoot}}"
    network_options = ("--disable-dns",)
    # Docker kills at once; Podman would first wait ten seconds for a signal to be heeded.
    remove_at_once = ("rm", "--force", "--volumes", "--time=0")

    def prepare_bridge(self) -> None:
        super().prepare_bridge()
        # Its bridge exists only while a container does, but peers must listen there earlier.
        self.commands.run("ip", "address", "add", _GATEWAY, "dev", "lo", check=False)

    def describe(self) -> dict[str, str]:
        info: dict[str, Any] = json.loads(self._run("info", "--format=json"))
        host = info["host"]
        return {
            "version": info["version"]["Version"],
            "storage driver": info["store"]["graphDriverName"],
            "OCI runtime": host["ociRuntime"]["name"],
            "cgroup driver": host["cgroupManager"],
            "network backend": host["networkBackend"],
            "seccomp": "default" if host["security"]["seccompEnabled"] else "none",
        }


ENGINE = Podman
