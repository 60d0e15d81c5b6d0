"""Docker, through its command line and with its default settings."""

import json
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from ctbench.agent import paths
from ctbench.agent.commands import Commands, Word
from ctbench.agent.engines import Engine, _private_daemon
from ctbench.agent.engines._private import PrivateStore
from ctbench.agent.failures import StepFailed
from ctbench.agent.instruments import log_files
from ctbench.agent.instruments.log_files import LogFiles
from ctbench.agent.services.containers import Container
from ctbench.agent.updates.method import UpdateMethod
from ctbench.formats.apps import stacks
from ctbench.formats.apps.services import Service
from ctbench.formats.engines import UpdateKind
from ctbench.formats.engines.docker import SPEC
from ctbench.formats.engines.native import docker
from ctbench.formats.engines.native.placement import BRIDGE_SUBNET, bridge_address, subnet_of

_LABEL = "ctbench-payload"
NETWORK = docker.network("")
_COLLECT_GARBAGE = "GET /debug/pprof/heap?gc=1&debug=1 HTTP/1.0\r\n\r\n"


class Docker(Engine):
    spec = SPEC
    helpers: tuple[str, ...] = ("containerd-shim", "docker-proxy")
    # From version 29 the images are in containerd's store.
    stores: tuple[Path, ...] = (Path("/var/lib/docker"), Path("/var/lib/containerd"))
    kept_mounts: tuple[str, ...] = ("/run/docker/netns/default",)
    has_volumes = True
    resolves_names = True
    writes_resolv_conf = True
    api_socket = Path(SPEC.api_socket)

    data_root_field = "{{.DockerRootDir}}"
    network_options: tuple[str, ...] = ()
    remove_at_once: tuple[str, ...] = ("rm", "--force", "--volumes")

    daemon = "dockerd"
    # On an owner's device each of these has a store of its own, and a unit if it is a daemon.
    private_parts: tuple[str, ...] = ("docker", "containerd")

    def __init__(self, commands: Commands, hardened: bool = False) -> None:
        super().__init__(commands, hardened)
        self.program = self.spec.client

    def use_private_store(self, private: PrivateStore) -> None:
        super().use_private_store(private)
        self.program = str(private.wrappers / self.spec.client)
        self.stores = tuple(private.stores / part for part in self.private_parts)
        if self.units:
            self.units = tuple(map(_private_daemon.unit, self.private_parts))
            self.api_socket = _private_daemon.api_socket(self.name)
            self.kept_mounts = (f"{paths.RUNTIME}/{self.name}/netns/default",)

    def _prepare_private(self, private: PrivateStore) -> None:
        _private_daemon.install(private, self.spec, self.daemon, "containerd" in self.private_parts)

    def mount_table(self) -> str:
        if self.private:
            return self.commands.run(*self.private.enter_sandbox, "cat", "/proc/self/mountinfo")
        return super().mount_table()

    def updater(self, kind: UpdateKind) -> UpdateMethod:
        from ctbench.agent.updates.registry import Registry

        return Registry(self, kind)

    def take_in(self, archive: Path, image: str) -> None:
        name = f"ctbench-{image}"
        remove = (self.program, "image", "rm", "--force", name)
        self.commands.ensure(*remove, done=lambda: not self._run("image", "ls", "--quiet", name))
        self._run("import", archive, name, patience=5)

    def take_in_stack(self, archive: Path, layers: Mapping[str, Sequence[str]]) -> None:
        if earlier := self._run("image", "ls", "--quiet", f"--filter=label={stacks.LABEL}").split():
            self._run("image", "rm", "--force", *set(earlier))
        self._run("load", f"--input={archive}", patience=5)

    def prepare(self) -> None:
        if self.private:
            self.private.write_settings()
            self._prepare_private(self.private)
        super().prepare()
        # A power cut or a hung daemon leaves containers, and they hold their names.
        if stale := self._run("ps", "--all", "--quiet", f"--filter=label={_LABEL}").split():
            self._run(*self.remove_at_once, *stale)

    def image_source(self, service: Service) -> str:
        return reference(service)

    def remove_installed(self, label: str) -> None:
        if self.units and (made := self._run("ps", "--all", "--quiet", f"--filter=label={label}")):
            self._run("rm", "--force", *made.split())

    def prepare_bridge(self) -> None:
        if self._has_network(NETWORK):
            return
        if not self.private:  # The daemon may have begun this boot with another row's store.
            self.remove_bridge()
        self._create_network(NETWORK, f"--subnet={BRIDGE_SUBNET}")

    def remove_bridge(self) -> None:
        """A new store's bridge gets another name and the same address, and an old one would win."""
        addresses = self.commands.run("ip", "-o", "-4", "address").splitlines()
        for _, link, _, address, *_ in map(str.split, addresses):
            if link.startswith("br-") and address.startswith(f"{bridge_address(1)}/"):
                self.commands.run("ip", "link", "delete", link)

    def add_subnet(self, gateway: str) -> None:
        options = (f"--subnet={subnet_of(gateway)}", f"--gateway={gateway.partition('/')[0]}")
        if not self._has_network(docker.network(gateway)):
            self._create_network(docker.network(gateway), *options)

    def remove_subnet(self, gateway: str) -> None:
        self._run("network", "rm", docker.network(gateway))

    def _has_network(self, name: str) -> bool:
        return name in self._run("network", "ls", "--format={{.Name}}").split()

    def _create_network(self, name: str, *options: str) -> None:
        self._run("network", "create", *options, *self.network_options, name)

    def describe(self) -> dict[str, str]:
        info: dict[str, Any] = json.loads(self._run("info", "--format={{json .}}"))
        if info.get("ServerErrors"):
            raise StepFailed("dead-daemon", "; ".join(info["ServerErrors"]))
        security = info.get("SecurityOptions") or []
        seccomp = [option.rpartition("=")[2] for option in security if "seccomp" in option]
        return {
            "version": info["ServerVersion"],
            "storage driver": info["Driver"],
            "OCI runtime": info["DefaultRuntime"],
            "cgroup driver": info["CgroupDriver"],
            "seccomp": ", ".join(seccomp) or "none",
        }

    def store_folders(self) -> list[Path]:
        usual = super().store_folders()
        is_usual = any(map(self._data_root.is_relative_to, usual))
        return usual if is_usual else [self._data_root, *usual]

    @cached_property
    def _data_root(self) -> Path:
        """Its settings may have moved it."""
        return Path(self._run("info", f"--format={self.data_root_field}")).resolve()

    def collect_garbage(self) -> None:
        """Go collects every two minutes at rest, and frees pooled buffers only the second time."""
        ask = ("sh", "-c", 'printf %s "$0" | "$1" system dial-stdio', _COLLECT_GARBAGE)
        for _ in range(2) if self.units else ():
            self.commands.run(*ask, self.program, check=False)

    def check(self) -> None:
        # Asked first, since the socket would start a dead daemon again unnoticed.
        if self.units and not self.commands.is_active(self.units[0]):
            raise StepFailed("dead-daemon", self.commands.unit_log(self.units[0]))
        self._run("ps", "--quiet")

    def start(self, container: Container) -> None:
        detach = () if container.service.one_shot else ("--detach",)
        self._run("run", *detach, *self.run_arguments(container))

    def run_arguments(self, container: Container) -> list[str]:
        service, profile = container.service, paths.RUNTIME / f"{container.name}.seccomp.json"
        if service.seccomp:
            profile.write_text(service.seccomp)
        options = docker.run_options(
            self.name, container, self.hardened, self.resolves_names, profile
        )
        return [f"--label={_LABEL}", *options, reference(service), *service.command]

    def is_healthy(self, container: Container) -> bool:
        check = container.service.health.command
        return self.commands.succeeds(self.program, "exec", container.full_name, *check)

    def stop(self, containers: Sequence[Container]) -> None:
        names = [container.full_name for container in containers]
        # As Compose does, and systemd under the other engines. Some may not have started.
        if stack := [one.full_name for one in containers if one.service.is_layered]:
            self._run("stop", *stack, check=False, patience=self.stop_patience(containers))

        def are_gone() -> bool:
            return set(self._run("ps", "--all", "--format={{.Names}}").split()).isdisjoint(names)

        def are_gone_at_a_second_try() -> bool:
            # Podman cannot remove a container that ends by itself at that very moment.
            self._run(*self.remove_at_once, *names, check=False)
            return are_gone()

        removal = (self.program, *self.remove_at_once, *names)
        self.commands.ensure(*removal, done=lambda: are_gone() or are_gone_at_a_second_try())

    def is_running(self, container: Container) -> bool:
        state = ("inspect", "--type=container", "--format={{.State.Running}}", container.full_name)
        return self._run(*state, check=False) == "true"

    def has_ended_well(self, container: Container) -> bool:
        state = ("inspect", "--type=container", "--format={{.State.Status}} {{.State.ExitCode}}")
        return self._run(*state, container.full_name, check=False) == "exited 0"

    def log(self, container: Container, lines: int = 12) -> str:
        return self._run("logs", f"--tail={lines}", container.full_name, check=False)

    def log_files(self, container: Container) -> LogFiles | None:
        (inspected,) = json.loads(self._run("inspect", "--type=container", container.full_name))
        return log_files.of_container(inspected, self._data_root)

    def _run(self, *arguments: Word, check: bool = True, patience: float = 1) -> str:
        return self.commands.run(self.program, *arguments, check=check, patience=patience)


def reference(service: Service) -> str:
    # A stack's tag brings the health check, which the command line could only give to a shell.
    return stacks.tag(service) if service.is_layered else f"ctbench-{service.image}"


ENGINE = Docker
