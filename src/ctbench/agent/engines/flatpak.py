"""Flatpak: an image's /usr is a runtime, and each container is an instance of an app on it."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from ctbench.agent import paths
from ctbench.agent.commands import Commands, Word
from ctbench.agent.engines import _accounts
from ctbench.agent.engines._daemonless import (
    Daemonless,
    unpack,
)
from ctbench.agent.engines._private import PrivateStore
from ctbench.agent.services.containers import Container
from ctbench.agent.updates.method import UpdateMethod
from ctbench.formats.apps.services import IN_PAYLOAD, Service
from ctbench.formats.engines import UpdateKind
from ctbench.formats.engines.flatpak import FOLDED_INTO_USR, SPEC, is_reserved
from ctbench.formats.engines.native import flatpak
from ctbench.formats.engines.native.placement import Placement

_REMOTE = "ctbench"
_SCRATCH = paths.STATE / "flatpak/scratch"
_PROVIDED = ("dev", "proc", "run", "sys", "tmp", "usr")
_PRIVATE_FOLDERS = ("FLATPAK_SYSTEM_DIR", "FLATPAK_SYSTEM_CACHE_DIR", "FLATPAK_CONFIG_DIR")
_REPOSITORY_CONFIG = """[core]
repo_version=1
mode=archive-z2
min-free-space-percent=0
[archive]
zlib-level={}
"""


class Flatpak(Daemonless):
    spec = SPEC
    needs_overlay = False
    writes_resolv_conf = True

    def __init__(self, commands: Commands, hardened: bool = False) -> None:
        super().__init__(commands, hardened)
        self.stores = (Path("/var/lib/flatpak"),)

    def use_private_store(self, private: PrivateStore) -> None:
        super().use_private_store(private)
        self.stores = (private.stores / self.name,)

    def prepare(self) -> None:
        if not (private := self.private):
            return
        home = paths.RUNTIME / self.name
        home.mkdir(exist_ok=True)
        self.stores[0].mkdir(parents=True, exist_ok=True)
        folders = (self.stores[0], home, private.settings / self.name)
        os.environ.update(zip(_PRIVATE_FOLDERS, map(str, folders), strict=True))
        os.environ["HOME"] = str(home)
        # Whatever changes an installation calls it by its name, and so runs in the sandbox.
        private.wrap("flatpak", *private.sandboxed("flatpak"))
        if str(private.wrappers) not in os.get_exec_path():
            os.environ["PATH"] = f"{private.wrappers}:{os.environ['PATH']}"

    def updater(self, kind: UpdateKind) -> UpdateMethod:
        from ctbench.agent.updates.ostree import Ostree

        return Ostree(self, kind)

    def take_in(self, archive: Path, image: str, layers: Sequence[str] = ()) -> None:
        run, repository = self.commands.run, _SCRATCH / "repository"
        app_id, runtime_id = ids(image)
        if earlier := [one for one in (app_id, runtime_id) if self._is_installed(one)]:
            run("flatpak", "uninstall", "--system", "--noninteractive", *earlier)
        shutil.rmtree(_SCRATCH, ignore_errors=True)

        make_repository(repository, 1)  # Quick, since it is deleted a moment later.
        self.export(archive, image, layers, repository)
        remote = ("--system", "--no-gpg-verify", "--if-not-exists", _REMOTE, repository)
        run("flatpak", "remote-add", *remote)
        run("flatpak", "remote-modify", "--system", "--enable", _REMOTE)
        install = ("flatpak", "install", "--system", "--noninteractive", _REMOTE)
        run(*install, runtime_id, app_id, patience=5)
        run("flatpak", "remote-modify", "--system", "--disable", _REMOTE)
        shutil.rmtree(_SCRATCH)

    def export(self, archive: Path, image: str, layers: Sequence[str], repository: Path) -> None:
        """Commits the image as a runtime, and the first time an empty app on it."""
        run, (app_id, runtime_id) = self.commands.run, ids(image)
        runtime, app = _SCRATCH / "runtime", _SCRATCH / "app"
        unpack(self.commands, archive, runtime, layers)
        if image != IN_PAYLOAD:
            self.notes.mkdir(parents=True, exist_ok=True)
            (self.notes / f"{image}.absent").write_text(" ".join(fold_into_usr(runtime)))
        reference = f"{runtime_id}/{run('flatpak', '--default-arch')}/master"
        names = f"runtime={reference}\nsdk={reference}\n"
        for folder in (runtime / "usr", runtime / "files", app / "files", app / "export"):
            folder.mkdir(parents=True, exist_ok=True)
        (runtime / "metadata").write_text(f"[Runtime]\nname={runtime_id}\n{names}")
        (app / "metadata").write_text(f"[Application]\nname={app_id}\n{names}")
        export = ("flatpak", "build-export", "--disable-fsync")
        run(*export, "--runtime", repository, runtime, patience=5)
        if not (repository / "refs/heads/app" / app_id).exists():
            run(*export, repository, app)
        shutil.rmtree(runtime)

    def describe(self) -> dict[str, str]:
        return {
            "version": self.commands.run("flatpak", "--version").split()[-1],
            "storage driver": "ostree",
            "sandbox": self.commands.run("bwrap", "--version"),
            "seccomp": "flatpak's filter",
        }

    def unit_properties(self, container: Container) -> list[str]:
        # No session bus: one for each launch would leave two processes behind, and nothing uses it.
        properties = [f"Environment=HOME={_home(container)}"]
        if self.private:
            properties += [f"Environment={name}={os.environ[name]}" for name in _PRIVATE_FOLDERS]
        # An app runs as whoever starts it.
        properties += _accounts.unit_properties(self.commands, container)
        return [*properties, *flatpak.unit_properties(container)]

    def command_line(self, container: Container) -> Sequence[Word]:
        # Not in the sandbox: it only reads its installation, and needs the mounts of its unit.
        program = self.private.installed("flatpak") if self.private else "flatpak"
        app_id = self.image_source(container.service)
        return [program, *flatpak.arguments(self._startable(container), app_id, self.hardened)]

    def image_source(self, service: Service) -> str:
        return ids(service.image)[0]

    def ready_for_boot(self, container: Placement) -> Placement:
        _accounts.unit_properties(self.commands, container)
        return self._startable(container)

    def unmet(self, container: Container) -> list[str]:
        absent = " ".join(_absent(self.notes, container.service.image))
        lacking = [f"lacks {absent}: a runtime holds only /usr and /etc"] if absent else []
        return super().unmet(container) + lacking

    def _is_installed(self, name: str) -> bool:
        return any(self.stores[0].glob(f"*/{name}/*/master/active"))

    def _startable(self, container: Placement) -> Placement:
        """Without a working folder that its runtime lacks."""
        service = container.service
        if service.working_folder and self._is_absent(container, service.working_folder):
            return container._replace(service=service._replace(working_folder=""))
        return container

    def _is_absent(self, container: Placement, path: str) -> bool:
        if any(Path(path).is_relative_to(folder.inside) for folder in container.folders):
            return is_reserved(path)
        return any(
            Path(path).is_relative_to(top) for top in _absent(self.notes, container.service.image)
        )


def make_repository(folder: Path, gzip_level: int) -> None:
    """By hand, since Flatpak has no option for the level."""
    for part in ("objects", "refs/heads", "refs/remotes", "state", "tmp"):
        (folder / part).mkdir(parents=True)
    (folder / "config").write_text(_REPOSITORY_CONFIG.format(gzip_level))


def _home(container: Container) -> Path:
    user, group = container.account or (os.getuid(), os.getgid())
    home = paths.RUNTIME / f"home-{user}"
    home.mkdir(exist_ok=True)
    os.chown(home, user, group)
    return home


def fold_into_usr(root: Path) -> list[str]:
    """Moves what Flatpak links back from /usr; returns the folders whose files are left out."""
    for name in FOLDED_INTO_USR:
        top = root / name
        if top.is_symlink() or not top.is_dir():
            continue
        for entry in sorted(top.rglob("*")):
            target = root / "usr" / entry.relative_to(root)
            if not target.parent.resolve().is_relative_to(root.resolve()):
                continue
            target.parent.mkdir(parents=True, exist_ok=True)
            if entry.is_symlink() and not os.path.lexists(target):
                # A relative link would lead elsewhere from its new place.
                inside = Path("/", entry.parent.relative_to(root), entry.readlink())
                target.symlink_to(os.path.normpath(inside))
            elif not entry.is_symlink() and entry.is_file():
                entry.replace(target)
    others = (
        top for top in sorted(root.iterdir()) if top.name not in (*FOLDED_INTO_USR, *_PROVIDED)
    )
    return [f"/{top.name}" for top in others if not top.is_symlink() and _holds_files(top)]


def _holds_files(top: Path) -> bool:
    return any(entry.is_file() and not entry.is_symlink() for entry in (top, *top.rglob("*")))


def _absent(notes: Path, image: str) -> list[str]:
    note = notes / f"{image}.absent"
    return note.read_text().split() if note.exists() else []


def ids(image: str) -> tuple[str, str]:
    name = f"org.ctbench.{image.replace('-', '_')}"
    return f"{name}.App", f"{name}.Runtime"


ENGINE = Flatpak
