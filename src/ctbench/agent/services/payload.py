"""The root file systems that every engine runs, and their way into the engine's store."""

import json
import os
import shutil
import stat
import zlib
from collections.abc import Sequence
from pathlib import Path

from ctbench.agent import paths
from ctbench.agent.bench import Bench
from ctbench.agent.commands import Commands
from ctbench.agent.engines import Engine
from ctbench.agent.engines._daemonless import unpack
from ctbench.agent.failures import StepFailed
from ctbench.agent.instruments.store_size import noting_payload
from ctbench.agent.lifecycle.archive import write_durably
from ctbench.agent.services import peers, tool_exec
from ctbench.agent.services.applications import load_root
from ctbench.agent.services.containers import shared, workload
from ctbench.formats import card
from ctbench.formats.apps import applications, stacks
from ctbench.formats.apps.services import IN_PAYLOAD, Service
from ctbench.formats.plan import Plan
from ctbench.formats.variants import Variant, planned

# Out of the system's storage, but at hand for refilling a damaged store.
_KEPT = paths.STATE / "shipped-payload.tar"
_MADE_HERE = paths.STATE / "payload.tar"
_DIGEST = paths.STATE / "payload.sha256"
_LOAD_DEVICES = {"null": 3, "zero": 5, "random": 8, "urandom": 9}


class Payload:
    """An image ships its payload; any other system makes one from its own Python.

    The plan's applications count as part of it.
    """

    def __init__(self, engine: Engine, commands: Commands, plan: Plan) -> None:
        self._engine, self._commands, self._plan = engine, commands, plan
        self._receipt = engine.notes / "stored.txt"
        self.archive = _find_archive(commands)
        if not _DIGEST.exists() or len(_DIGEST.read_bytes().strip(b"\0")) != 64:
            write_durably(_DIGEST, _sha256(self.archive).encode())
        # A variant's compose file is part of its own digest, so that all rows have one identity.
        self._checksums = application_checksums(plan.with_overlay(""))
        self._images = plan.path.parent / applications.stack_names(plan).images
        self.digest = "+".join([_DIGEST.read_text(), *(c[:12] for c in self._checksums.values())])
        services = applications.services(plan)
        self._loads = sorted({service.image for service in services if service.load})
        self._stack = applications.read_stack(plan) if plan[applications.COMPOSE] else None
        if engine.spec.refusal(services):
            self._stack, self._loads = None, []
        self._contents = repr((self.digest, list(self._checksums), self._loads)).encode()

    @property
    def is_stored(self) -> bool:
        return self._receipt.exists() and self._receipt.read_bytes() == self._contents

    def disown(self) -> None:
        """Until `commit`, it does not count as stored."""
        self._receipt.unlink(missing_ok=True)
        os.sync()

    def take_in(self, loads: bool = True) -> None:
        self.disown()
        folder = self._plan.path.parent
        expected = {
            applications.archive_path(n): self._checksums[n]
            for n in applications.with_archives(self._plan)
        }
        for name, checksum in (self._stack.checksums if self._stack else expected).items():
            if not (archive := folder / name).exists() or _sha256(archive) != checksum:
                remedy = "run `ctbench add` again"
                raise StepFailed.own("self-test", f"{archive} is damaged or missing; {remedy}")
        for image in applications.with_archives(self._plan):
            self._engine.take_in(self._archive_of(image), image)
        if self._stack:
            self._engine.take_in_stack(self._images, self._stack.layers)
        # Last, so that files which it shares with the application count as the application's.
        with noting_payload(self._engine):
            self._engine.take_in(self.archive, IN_PAYLOAD)
        if loads:
            self.unpack_loads()

    def unpack_loads(self) -> None:
        for image in self._loads:
            root = load_root(image)
            if self._stack:
                unpack(self._commands, self._images, root, self._stack.layers[image])
            else:
                unpack(self._commands, self._archive_of(image), root)
            _make_devices(self._commands, root)

    def _archive_of(self, image: str) -> Path:
        is_own = image == IN_PAYLOAD
        return self.archive if is_own else self._plan.path.parent / applications.archive_path(image)

    def commit(self) -> None:
        """Once it has run: until then, the next setup takes it in again."""
        os.sync()
        write_durably(self._receipt, self._contents)

    def empty_store(self) -> None:
        """Only one of ours: any other holds its owner's data too."""
        self.disown()
        is_apart = all(store.is_relative_to(paths.STATE) for store in self._engine.stores)
        if self.archive == _KEPT or paths.OWN_SYSTEM.exists() or is_apart:
            self._engine.reset()
            stores = self._engine.stores
            if self._engine.has_mounted_store:
                stores = tuple(entry for store in stores for entry in store.glob("*"))
            # A folder that is still mounted stays; the intake and the test that follow will tell.
            if said := self._commands.run("rm", "-rf", *stores, check=False, patience=5):
                print(f"{card.CONSOLE_PREFIX}while emptying the store: {said[-600:]}", flush=True)

    def verify(self, bench: Bench) -> None:
        """Raises unless a container starts, and finds each of the payload's programs whole."""
        listing = peers.empty_folder(paths.RUNTIME / "verify") / "checksums.json"
        listing.write_text(json.dumps(_checksums(self.archive)))
        given = Service("verify", [], mounts=shared(listing.parent))
        with tool_exec.opened(bench, given) as (shell,):
            reply = shell.run(workload("fingerprint", listing), bench.commands.seconds)
        if reply.error:
            raise StepFailed("damaged-store", reply.error)
        if wrong := json.loads(reply.output.splitlines()[-1]):
            raise StepFailed("damaged-store", f"{len(wrong)} changed or lost, such as {wrong[0]}")


def application_checksums(plan: Plan) -> dict[str, str]:
    folder = plan.path.parent
    found = {
        name: applications.read_manifest(folder, name).sha256
        for name in applications.with_archives(plan)
    }
    if plan[applications.COMPOSE]:
        applications.services(plan)  # Raises for a table that names none of them.
        found[applications.COMPOSE.key] = stacks.read(folder).digest
    for names in applications.releases(plan):  # The old one is among the others already.
        found[applications.NEXT.key] = stacks.read(folder, names).digest
    return found


def variant_digests(plan: Plan, variants: Sequence[Variant] = ()) -> dict[str, str]:
    """By their keys. By default, of all that the plan has."""

    def digest(variant: Variant) -> str:
        if not variant.compose:
            return variant.digest()
        own = planned.plan_of(plan, variant)
        applications.services(own)  # Raises for a table that names none of them.
        return variant.digest(applications.read_stack(own).digest)

    return {variant.key: digest(variant) for variant in variants or planned.variants(plan)}


def _find_archive(commands: Commands) -> Path:
    if paths.SHIPPED_PAYLOAD.exists():
        paths.STATE.mkdir(exist_ok=True)
        _DIGEST.unlink(missing_ok=True)
        shutil.move(paths.SHIPPED_PAYLOAD, _KEPT)
    if _KEPT.exists():
        return _KEPT
    if not _MADE_HERE.exists():
        from ctbench.agent.services import local_payload  # Large, and for the first boot alone.

        _DIGEST.unlink(missing_ok=True)
        local_payload.make(_MADE_HERE, commands)
    return _MADE_HERE


def _make_devices(commands: Commands, root: Path) -> None:
    commands.run("rm", "-rf", root / "dev")
    (root / "dev").mkdir()
    for name, minor in _LOAD_DEVICES.items():
        os.mknod(root / "dev" / name, stat.S_IFCHR | 0o666, os.makedev(1, minor))


def _checksums(archive: Path) -> dict[str, int]:
    """Of /usr, which is all that every engine shows."""
    import tarfile

    with tarfile.open(archive) as tar:
        files = ((Path("/", one.name), tar.extractfile(one)) for one in tar if one.isfile())
        wanted = ((name, file) for name, file in files if file and name.is_relative_to("/usr"))
        return {str(name): zlib.crc32(file.read()) for name, file in wanted}


def _sha256(path: Path) -> str:
    import hashlib  # It brings OpenSSL, which a measuring boot should not hold.

    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
