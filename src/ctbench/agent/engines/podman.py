"""Podman as root, with crun: Docker's command line and no daemon."""

import json
import os
import re
import shutil
import socket
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from ctbench.agent import paths
from ctbench.agent.commands import as_unit
from ctbench.agent.engines import _health
from ctbench.agent.engines._private import PrivateStore
from ctbench.agent.engines.docker import NETWORK, Docker
from ctbench.agent.services import loopback
from ctbench.agent.services.containers import SLICE, Container
from ctbench.agent.updates.method import UpdateMethod
from ctbench.formats.engines import UpdateKind
from ctbench.formats.engines.native.placement import bridge_address
from ctbench.formats.engines.podman import SPEC

_GATEWAY = f"{bridge_address(1)}/32"
_API = "ctbench-podman-api"
_NONE = "none"
_DNS_PORT, _IP_FREEBIND = 53, 15
_UNITS = Path("/run/systemd/system")
_DROP_IN = "ctbench-health-check.conf"


class Podman(Docker):
    spec = SPEC
    helpers = ("aardvark-dns", "conmon", "podman")
    stores = (Path("/var/lib/containers"),)
    kept_mounts = ("/run/netns",)
    api_socket = paths.RUNTIME / "podman.sock"
    private_parts = ("podman",)

    data_root_field = "{{.Store.GraphRoot}}"
    # Docker kills at once; Podman would first wait ten seconds for a signal to be heeded.
    remove_at_once = ("rm", "--force", "--volumes", "--time=0")

    def prepare(self) -> None:
        super().prepare()
        self.resolves_names = self._settings["DNS server"] != _NONE
        self.network_options = () if self.resolves_names else ("--disable-dns",)

    def _prepare_private(self, private: PrivateStore) -> None:
        networks = f"--network-config-dir={self.stores[0]}/networks"
        private.wrap("podman", *private.sandboxed("podman"), networks)
        # Podman's own timers would run outside the sandbox, and look in the owner's store.
        os.environ["DISABLE_HC_SYSTEMD"] = "true"

    def updater(self, kind: UpdateKind) -> UpdateMethod:
        from ctbench.agent.updates.registry import PodmanRegistry

        return PodmanRegistry(self, kind)

    def prepare_bridge(self) -> None:
        super().prepare_bridge()
        # Its bridge gets the address with the first container, but peers must listen earlier.
        loopback.add(self.commands, _GATEWAY)
        if self._settings["network backend"] == "cni":
            # CNI never removes its bridge, which would pass for the first container's leftover.
            link = self._run("network", "inspect", "--format={{.NetworkInterface}}", NETWORK)
            if not Path("/sys/class/net", link).exists():
                self.commands.run("ip", "link", "add", "name", link, "type", "bridge")

    def start(self, container: Container) -> None:
        if container.service.engine_sockets and not self.commands.is_active(f"{_API}.socket"):
            # As podman.socket: the server starts with a request, and ends when it is idle.
            listen = (f"--socket-property=ListenStream={self.api_socket}", f"--slice={SLICE}")
            server = (self.program, "system", "service")
            self.commands.start_unit(f"{_API}.service", server, *listen)
        if not _is_checked_apart(container):
            super().start(container)
            return
        # Podman runs each health check in a systemd unit that is named for the container's ID.
        # Left in the system's slice, the checks would not count toward their service.
        printed = self._run("create", *self.run_arguments(container))
        identifier = re.findall(r"^[0-9a-f]{64}$", printed, re.MULTILINE)[-1]
        for unit in (f"{identifier}-", identifier):  # Podman 5 adds a suffix, and 4 does not.
            folder = _UNITS / f"{unit}.service.d"
            folder.mkdir()
            (folder / _DROP_IN).write_text(f"[Service]\nSlice={container.slice}\n")
        self._run("start", container.full_name)

    def keep_checking(self, container: Container) -> None:
        if self.private:
            options = (*_health.timer(container, "1s"), f"--slice={container.slice}")
            check = (self.program, "healthcheck", "run", container.full_name)
            self.commands.run(*as_unit(f"{_health.name(container)}.service", check, *options))

    def stop(self, containers: Sequence[Container]) -> None:
        if self.private:
            self.commands.stop_units(*_health.units(containers))
        super().stop(containers)
        if any(container.service.engine_sockets for container in containers):
            self.commands.stop_units(f"{_API}.socket", f"{_API}.service")
        if any(map(_is_checked_apart, containers)):
            for file in _UNITS.glob(f"*.service.d/{_DROP_IN}"):
                shutil.rmtree(file.parent)

    @cached_property
    def _settings(self) -> dict[str, str]:
        return self.describe()

    @cached_property
    def _may_serve_dns(self) -> bool:
        """aardvark-dns needs resolv.conf, and a server such as dnsmasq may hold its port."""
        if not Path("/etc/resolv.conf").exists():
            return False
        with socket.socket(type=socket.SOCK_DGRAM) as trial:
            trial.setsockopt(socket.IPPROTO_IP, _IP_FREEBIND, 1)
            try:
                trial.bind((bridge_address(1), _DNS_PORT))
            except OSError:
                return False
        return True

    def describe(self) -> dict[str, str]:
        info: dict[str, Any] = json.loads(self._run("info", "--format=json"))
        host = info["host"]
        dns = host.get("networkBackendInfo", {}).get("dns", {}).get("path")
        return {
            "version": info["version"]["Version"],
            "storage driver": info["store"]["graphDriverName"],
            "OCI runtime": host["ociRuntime"]["name"],
            "cgroup driver": host["cgroupManager"],
            "network backend": host["networkBackend"],
            "DNS server": Path(dns).name if dns and self._may_serve_dns else _NONE,
            "seccomp": "default" if host["security"]["seccompEnabled"] else "none",
        }


def _is_checked_apart(container: Container) -> bool:
    service = container.service
    return container.is_apart and bool(service.health.command) and not service.one_shot


ENGINE = Podman
