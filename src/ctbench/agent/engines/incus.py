"""Incus, unprivileged as by default, running one program where an instance's init would be."""

import io
import json
import os
import re
import shutil
import tarfile
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

from ctbench.agent import paths
from ctbench.agent.commands import Word
from ctbench.agent.deadlines import wait_for
from ctbench.agent.engines import (
    Engine,
    _bridge,
    _daemonless,
    _health,
    _shifted,
)
from ctbench.agent.failures import StepFailed
from ctbench.agent.services.containers import Container
from ctbench.agent.updates.method import UpdateMethod
from ctbench.formats.apps.services import Service
from ctbench.formats.engines import UpdateKind
from ctbench.formats.engines.incus import SPEC
from ctbench.formats.engines.native import incus
from ctbench.formats.engines.native.placement import RESOLV_CONF, Placement

_ALIAS = "ctbench-"
_SERIAL = "ctbench.serial"
_LXCFS = SPEC.units[1]
_LXCFS_FILES = Path("/var/lib/lxcfs/proc")


class Incus(Engine):
    spec = SPEC
    stores = (incus.STORE,)
    kept_mounts = (f"{incus.STORE}/shmounts", f"{incus.STORE}/guestapi")

    def prepare(self) -> None:
        # meta-virtualization's unit asks for no lxcfs, and is skipped if the store is not there.
        self.stores[0].mkdir(mode=0o711, parents=True, exist_ok=True)
        if self._has_lxcfs:
            self.commands.run("systemctl", "start", _LXCFS)
            if not wait_for(_lxcfs_answers, self.commands.seconds):
                raise StepFailed("dead-daemon", self.commands.unit_log(_LXCFS))
        if _shifted.prepare_host(self.commands):  # The daemon reads the range only as it starts.
            self.commands.run("systemctl", "restart", self.units[0], patience=2)
        super().prepare()
        if incus.POOL not in self._run("storage", "list", "--format=csv", patience=2):
            self._run("storage", "create", incus.POOL, "dir")
        self._remove_instances()

    def image_source(self, service: Service) -> str:
        return _ALIAS + service.image

    def ready_for_boot(self, container: Placement) -> Placement:
        return _shifted.ready_for_boot(container)

    def remove_installed(self, label: str) -> None:
        self._remove_instances()

    def _remove_instances(self) -> None:
        if stale := self._run("list", "^ctbench-", "--format=csv", "--columns=n").split():
            self._run("delete", "--force", *stale)

    @cached_property
    def _has_lxcfs(self) -> bool:
        state = self.commands.run("systemctl", "show", "--value", "--property=LoadState", _LXCFS)
        return state == "loaded"

    def reset(self) -> None:
        super().reset()
        # Its file is in the store. Once that is emptied, nobody could reach a daemon that kept it.
        self.commands.stop_units("incus.socket", self.units[0])

    def prepare_bridge(self) -> None:
        _bridge.make(self.commands)

    def add_subnet(self, gateway: str) -> None:
        _bridge.add_subnet(self.commands, gateway)

    def remove_subnet(self, gateway: str) -> None:
        _bridge.remove_subnet(self.commands, gateway)

    def take_in_stack(self, archive: Path, layers: Mapping[str, Sequence[str]]) -> None:
        """Its images have no layers."""
        scratch = paths.STATE / self.name / "scratch"
        root, flat = scratch / "root", scratch / "root.tar"
        for image, own in layers.items():
            _daemonless.unpack(self.commands, archive, root, own)
            for name in ("dev", "etc", "proc", "sys"):
                if not os.path.lexists(root / name):
                    (root / name).mkdir()
            if not (root / "etc").is_symlink():  # It is often a link, on which LXC mounts nothing.
                (root / RESOLV_CONF[1:]).unlink(missing_ok=True)
            self.commands.run("tar", "-cf", flat, "-C", root, ".", patience=5)
            self.take_in(flat, image)
        shutil.rmtree(scratch)

    def take_in(self, archive: Path, image: str) -> None:
        metadata = paths.RUNTIME / "metadata.tar"
        # Incus refuses a second image with the same contents, so each gets a serial number.
        about = {"architecture": os.uname().machine, "creation_date": 1}
        text = json.dumps({**about, "properties": {_SERIAL: os.urandom(8).hex()}}).encode()
        with tarfile.open(metadata, "w", format=tarfile.USTAR_FORMAT) as tar:
            member = tarfile.TarInfo("metadata.yaml")
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text))
        if earlier := self.fingerprints().get(image):
            self._run("image", "delete", earlier)
        self._run("image", "import", metadata, archive, f"--alias={_ALIAS}{image}", patience=5)

    def fingerprints(self) -> dict[str, str]:
        """Of the images that have a name."""
        aliases = json.loads(self._run("query", "/1.0/images/aliases?recursion=1"))
        own = (one for one in aliases if one["name"].startswith(_ALIAS))
        return {one["name"].removeprefix(_ALIAS): one["target"] for one in own}

    def name_image(self, image: str, fingerprint: str, is_taken: bool) -> None:
        if is_taken:
            request = ("--request=PUT", f"--data={json.dumps({'target': fingerprint})}")
            self._run("query", f"/1.0/images/aliases/{_ALIAS}{image}", *request)
        else:
            self._run("image", "alias", "create", _ALIAS + image, fingerprint)

    def unname(self, image: str) -> None:
        self._run("image", "alias", "delete", _ALIAS + image)

    def remove_unnamed(self) -> None:
        for one in json.loads(self._run("query", "/1.0/images?recursion=1")):
            if _SERIAL in (one["properties"] or ()) and not one["aliases"]:
                self._run("image", "delete", one["fingerprint"])

    def updater(self, kind: UpdateKind) -> UpdateMethod:
        from ctbench.agent.updates.roots import IncusImages

        return IncusImages(self, kind)

    def describe(self) -> dict[str, str]:
        server = json.loads(self._run("query", "/1.0"))["environment"]
        pool = json.loads(self._run("query", f"/1.0/storage-pools/{incus.POOL}"))
        return {
            "version": server["server_version"],
            "storage driver": pool["driver"],
            "runtime": f"{server['driver']} {server['driver_version']}",
            "seccomp": "default",
            "lxcfs": "running" if _lxcfs_answers() else "none",
        }

    def check(self) -> None:
        for unit in self.units if self._has_lxcfs else self.units[:1]:
            if not self.commands.is_active(unit):
                raise StepFailed("dead-daemon", self.commands.unit_log(unit))
        self._run("query", "/1.0")

    def start(self, container: Container) -> None:
        _shifted.hand_over(container)
        _bridge.forward_ports(self.commands, container, "-A")
        script = paths.RUNTIME / f"{container.name}.sh"
        script.write_text(incus.script(container.service))
        alias = self.image_source(container.service)
        instance = incus.instance(container, alias, self.hardened, script) | {"start": True}
        request = ("--request=POST", "--wait", f"--data={json.dumps(instance)}")
        try:
            self._run("query", "/1.0/instances", *request, patience=2)
        except StepFailed as error:  # Incus gives only a status; the cause is in LXC's log.
            causes = [line for line in _lxc_log(container).splitlines() if " ERROR " in line]
            raise StepFailed(error.kind, "; ".join([error.detail, *causes[:2]])) from error
        if container.service.one_shot:
            # Not asked again: one that has ended is RUNNING once more while Incus tidies up.
            has_ended = wait_for(lambda: not self.is_running(container), self.commands.seconds, 0.2)
            if not (has_ended and _logs_no_bad_end(container)):
                raise StepFailed.own("command", "it has not ended with status 0")

    def stop(self, containers: Sequence[Container]) -> None:
        self.commands.stop_units(*_health.units(containers))
        if stack := [one for one in containers if one.service.is_layered]:
            timeout = f"--timeout={max(1, *(one.service.stop_grace_s for one in stack))}"
            names = (one.full_name for one in stack)
            self._run("stop", timeout, *names, check=False, patience=self.stop_patience(stack))
        for container in containers:
            self._delete(container.full_name)
            _bridge.forward_ports(self.commands, container, "-D")
            _shifted.take_back(container)

    def is_running(self, container: Container) -> bool:
        state = ("list", f"^{container.full_name}$", "--format=csv", "--columns=s")
        return self._run(*state) == "RUNNING"

    def has_ended_well(self, container: Container) -> bool:
        return not self.is_running(container) and _logs_no_bad_end(container)

    def is_healthy(self, container: Container) -> bool:
        return _daemonless.is_healthy(self.commands, container)

    def keep_checking(self, container: Container) -> None:
        _daemonless.keep_checking(self.commands, container)

    def log(self, container: Container, lines: int = 12) -> str:
        said = self._run("console", "--show-log", container.full_name, check=False)
        return "\n".join(said.splitlines()[-lines:])

    def _delete(self, name: str) -> None:
        """Incus refuses while the instance is stopping or restarting of its own accord."""

        def is_gone() -> bool:
            complaint = self._run("delete", "--force", name, check=False)
            return not complaint or "Instance not found" in complaint

        if not wait_for(is_gone, self.commands.seconds):
            self._run("delete", "--force", name)

    def _run(self, *arguments: Word, check: bool = True, patience: float = 1) -> str:
        return self.commands.run("incus", *arguments, check=check, patience=patience)


def _lxc_log(container: Container) -> str:
    log = Path("/var/log/incus", container.full_name, "lxc.log")
    return log.read_text(errors="replace") if log.exists() else ""


def _logs_no_bad_end(container: Container) -> bool:
    """Incus keeps no exit status, but LXC logs any other than 0."""
    log = _lxc_log(container)
    return "Started " in log and not re.search(r"ended on (error|signal)", log)


def _lxcfs_answers() -> bool:
    return os.path.isdir(_LXCFS_FILES)  # noqa: PTH112 - Path's raises for a dead server's mount.


ENGINE = Incus
