"""The Debian system that all guests share. It is built once, and holds nothing of ctbench."""

import hashlib
import os
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ctbench.formats.errors import InputError
from ctbench.hostutil import programs, space
from ctbench.hostutil.progress import ProgressLog
from ctbench.targets import logs
from ctbench.targets.demo import host, lock
from ctbench.targets.demo.packages import DEFAULT_ENGINES, OF_ENGINES
from ctbench.targets.qemu.machine import Machine

SUITE = "trixie"
MIRROR = "http://deb.debian.org/debian"
_ROOT_MIB = 2048
# For further engines, or for tools and their copies in the payload and in an engine's store.
_EXTRAS_MIB = 2048

_CONFIGURE = Path(__file__).with_name("configure.sh")
_SYSTEM = """dbus dosfstools iproute2 iptables kmod procps python3 python3-jeepney python3-serial
    rsync systemd systemd-container systemd-sysv tiny-initramfs udev uidmap"""
_INITRD = (
    "mktirfs -o /boot/ctbench-initrd -m no -M no"
    " --include-modules=virtio_pci,virtio_blk,ext4 $(ls /lib/modules)"
)
_BUILD_S = 150
_FOREIGN_BUILD_S = 600
_BUILD_BYTES = 2_000_000_000
_SCRATCH_BYTES = 1_000_000_000
_SPACE_REMEDY = "Free some space, or point {} at a larger disk."
# mmdebstrap's steps as it logs them, and as they are shown.
_STEPS = {
    "I: running apt-get update": "reading Debian's package list",
    "I: installing essential": "installing the base system",
    "I: installing remaining": "installing the kernel, Python and the engines",
}


@dataclass(frozen=True)
class Base:
    folder: Path
    # The packages beyond those of the default guest.
    extras: tuple[str, ...] = ()
    architecture: host.Architecture = field(default_factory=host.architecture)

    @property
    def kernel(self) -> Path:
        return self.folder / "kernel"

    @property
    def initrd(self) -> Path:
        return self.folder / "initrd"

    @property
    def root(self) -> Path:
        return self.folder / "root.ext4"

    @property
    def packages(self) -> set[str]:
        """Those that were asked for by name."""
        return _packages(self.extras, self.architecture.debian)

    def seconds_to_build(self) -> float:
        if self.root.exists():
            return 0
        return _FOREIGN_BUILD_S if self.architecture.is_foreign else _BUILD_S

    def machine(self, kvm: bool) -> Machine:
        """One with KVM, if that is wanted and boots this system; or else an emulated one."""
        may_use_kvm = kvm and not self.architecture.is_foreign
        return (may_use_kvm and host.kvm_machine(self.kernel)) or self.architecture.emulated


def cached(packages: Collection[str] = (), architecture: str | None = None) -> Base:
    """Where the system for today's recipe, with these packages too, is or will be."""
    extras = tuple(sorted(set(packages) - _default_packages()))
    configure = _CONFIGURE.read_text(encoding="utf-8")
    chosen = host.architecture(architecture)
    recipe = repr((_bootstrap_options(extras, chosen.debian), _root_mib(extras), configure))
    digest = hashlib.sha256(recipe.encode()).hexdigest()
    return Base(host.cache() / f"debian-{digest[:12]}", extras, chosen)


def ensure(base: Base, progress_log: ProgressLog, mirror: str = MIRROR) -> Base:
    """Builds the system unless it is cached."""
    with lock.held(base.folder, progress_log):
        if not base.root.exists():
            _Build(base, progress_log).run(mirror)
    return base


def _default_packages() -> set[str]:
    return set(_SYSTEM.split()).union(*(OF_ENGINES[name] for name in DEFAULT_ENGINES))


def _root_mib(extras: Collection[str]) -> int:
    return _ROOT_MIB + (_EXTRAS_MIB if extras else 0)


def _packages(extras: Collection[str], architecture: str) -> set[str]:
    return {*_default_packages(), *extras, f"linux-image-cloud-{architecture}"}


def _bootstrap_options(extras: Collection[str], architecture: str) -> list[str]:
    packages = _packages(extras, architecture)
    return [
        *("--variant=essential", "--format=tar", f"--architectures={architecture}"),
        f"--include={','.join(sorted(packages))}",
        "--dpkgopt=force-unsafe-io",
        *(f"--dpkgopt=path-exclude=/usr/share/{name}/*" for name in ("doc", "locale", "man")),
        f'--customize-hook=chroot "$1" sh -euc {shlex.quote(_INITRD)}',
        SUITE,
    ]


@dataclass
class _Build:
    base: Base
    progress_log: ProgressLog

    @property
    def log(self) -> Path:
        return self.base.folder / "build.log"

    def run(self, mirror: str) -> None:
        """Each stage ends in a rename, so an interrupted build goes on after the last whole one."""
        folder = self.base.folder
        folder.mkdir(exist_ok=True)
        scale = 2 if self.base.extras else 1
        space.require(folder, scale * _BUILD_BYTES, _SPACE_REMEDY.format("XDG_CACHE_HOME"))
        self.progress_log.say(f"making a Debian {SUITE} guest, once, in {folder}")
        archive, tree, partial = folder / "root.tar", folder / "tree", folder / "partial"
        if not archive.exists():
            scratch = Path(tempfile.gettempdir())
            space.require(scratch, scale * _SCRATCH_BYTES, _SPACE_REMEDY.format("TMPDIR"))
            source = f"deb [signed-by={host.KEYRING}] {mirror} {SUITE} main"
            recipe = _bootstrap_options(self.base.extras, self.base.architecture.debian)
            options = [f"--mode={_mode()}", "--verbose", *recipe]
            self._step([programs.require("mmdebstrap"), *options, str(partial), source], mirror)
            partial.rename(archive)
        self.progress_log.say("making its file system")
        shutil.rmtree(tree, ignore_errors=True)
        partial.unlink(missing_ok=True)
        paths = map(str, (_CONFIGURE, archive, tree, partial))
        size = f"{_root_mib(self.base.extras)}M"
        self._step([programs.require("fakeroot"), "sh", *paths, size], mirror)
        partial.rename(self.base.root)
        shutil.rmtree(tree)
        archive.unlink()

    def _step(self, command: list[str], mirror: str) -> None:
        environment = {**os.environ, "LC_ALL": "C", "PATH": programs.search_path()}
        with self.log.open("wb") as log, self.log.open(errors="replace") as reader:
            # In a process group of its own, so that all of it can be told to stop, and once.
            process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd="/",
                env=environment,
                start_new_session=True,
            )
            try:
                while process.poll() is None:
                    time.sleep(0.25)
                    self.progress_log.tick()
                    news = reader.read()
                    for step in (step for mark, step in _STEPS.items() if mark in news):
                        self.progress_log.say(step)
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGTERM)
                process.wait()
        if process.returncode:
            cause, remedy = diagnose(self.log.read_text(errors="replace"), mirror)
            raise InputError(cause, f"{remedy}\n{logs.tail(self.log)}")


def _mode() -> str:
    """mmdebstrap's way to become root. In most containers not even root may unshare."""
    if os.geteuid() == 0 and programs.run("unshare", "--mount", "true").returncode:
        return "root"
    return "unshare"


def diagnose(log: str, mirror: str) -> tuple[str, str]:
    """The cause and the remedy of a failed build, from its log."""
    if "No space left on device" in log:
        return "The disk filled up.", _SPACE_REMEDY.format("XDG_CACHE_HOME and TMPDIR")
    if "NO_PUBKEY" in log or "is not signed" in log:
        return (
            f"The signature of {mirror} could not be verified.",
            "Update the package debian-archive-keyring, and check that no proxy alters downloads.",
        )
    if "Failed to fetch" in log or "does not have a Release file" in log:
        return (
            f"Could not download Debian {SUITE} from {mirror}.",
            "Check the network, set http_proxy, or name another mirror with --mirror URL.",
        )
    if "can neither be executed natively" in log:
        return (
            "Linux has not been told to run the other architecture's programs through QEMU.",
            "Run sudo systemctl restart systemd-binfmt. Without systemd, install binfmt-support "
            "and run sudo update-binfmts --enable. In a container, do so on its host.",
        )
    if any(sign in log for sign in ("to unshare", "unshare syscall failed", "/etc/subuid")):
        return (
            "This user may not make a user namespace, which building the guest needs.",
            "Give the user a range in /etc/subuid and /etc/subgid (sudo usermod --add-subuids "
            '200000-265535 --add-subgids 200000-265535 "$USER"), or run the demo as root.',
        )
    return "Making the guest failed.", "Mend what the log names, then run the same command again."
