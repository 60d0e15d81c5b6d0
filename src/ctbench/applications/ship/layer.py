"""Writes the layer: first all that its recipe installs on the device, and then the recipes."""

import hashlib
import re
import shutil
import tempfile
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ctbench.applications.compose.build import BuiltStack
from ctbench.applications.compose.mounts import UNSAFE_IN_PATH, DevicePath, EmptyFolder
from ctbench.applications.packing import sha256
from ctbench.applications.ship import images, recipes
from ctbench.applications.ship.contents import Contents
from ctbench.applications.ship.recipes import ShippedLayer
from ctbench.applications.ship.secrets import Secrets, has_login
from ctbench.formats.apps.services import Service
from ctbench.formats.engines import EngineSpec, engine_specs, podman
from ctbench.formats.engines.native import files, units
from ctbench.formats.engines.native.deployment import (
    QUADLETS,
    UNITS,
    Deployment,
    StackPaths,
    placed,
)
from ctbench.formats.engines.native.stack_units import ONCE
from ctbench.formats.errors import InputError
from ctbench.formats.variants import Variant
from ctbench.formats.variants.files import configuration_files

# The bridge is NAME0, and a link's name has at most 15 characters.
NAME = re.compile(r"[a-z][a-z0-9]{0,13}")

_SCRIPTS = Path(__file__).with_name("scripts")
# The engines' settings that another recipe than the stack's installs, and where the layer has them.
_OWNED_BY_ENGINE = {
    podman.STORAGE_FILE: "recipes-containers/container-host-config/files/storage.conf",
    "/etc/balena-engine/daemon.json": "recipes-containers/balena-engine/balena-engine/daemon.json",
}


class Request(NamedTuple):
    variant: Variant
    architecture: str
    name: str = ""  # With none, it follows from the compose project's.
    secret: Collection[str] = ()
    public: Collection[str] = ()


def require_unused(output: Path) -> None:
    if output.is_dir() and any(output.iterdir()):
        raise InputError(
            "This folder is not empty, and nothing in it is overwritten.",
            "Name a new folder. To update an earlier layer, compare the two with diff -r.",
            output,
        )


def write(
    built: BuiltStack, services: Sequence[Service], request: Request, output: Path
) -> ShippedLayer:
    """`services` are the stack's, with what the plan adds. A refusal leaves nothing in `output`."""
    built = built._replace(stack=built.stack._replace(services=list(services)))
    with tempfile.TemporaryDirectory(prefix="ctbench-") as scratch:
        layer = _Writer(built, request, Path(scratch)).write()
        require_unused(output)
        output.mkdir(parents=True, exist_ok=True)
        for entry in Path(scratch).iterdir():
            shutil.move(entry, output)
    return layer


class _Writer:
    def __init__(self, built: BuiltStack, request: Request, top: Path) -> None:
        self._built, self._request, self._top = built, request, top
        self._engine: EngineSpec = engine_specs()[request.variant.engine]
        self._layout = layout = StackPaths(request.name or _name_from(built.project.model["name"]))
        self._recipe = top / "recipes-containers" / layout.package
        # The device's folders, by those of the recipe's files that are copied into them.
        self._folders = {
            "data": layout.data,
            "etc": Path("/etc"),
            "quadlet": QUADLETS,
            "scripts": layout.scripts,
            "systemd": UNITS,
        }

    def write(self) -> ShippedLayer:
        built, layout, engine, request = self._built, self._layout, self._engine, self._request
        _require_single_lines(built)
        data, secrets = self._recipe / "files/data", Secrets(built, request.secret, request.public)
        contents = Contents(built, layout, secrets, data)
        if unknown := sorted({*request.secret, *request.public} - secrets.names_met):
            raise built.project.error(
                f"The stack has no variable, file or service called {', '.join(unknown)}.",
                "Give a variable's name, or a mounted file's path from the compose file's folder.",
            )
        (folder := data / "images").mkdir(parents=True)
        if engine.client:
            shipped = images.in_layers(built, layout, request.architecture, folder)
        else:
            shipped = images.as_roots(built, layout, folder)
        checksums = "".join(map(sha256, sorted(folder.iterdir())))
        (data / "release").write_text(f"{hashlib.sha256(checksums.encode()).hexdigest()}\n")

        has_volumes = (data / "volumes").exists()
        stack = Deployment(
            engine,
            layout,
            [*placed(engine, layout, contents.services, frozenset(contents.files))],
            shipped.places,
            request.variant.hardened,
            folders_in_run=shipped.folders_in_run,
            needs_for_volumes=(layout.unit("volumes"),) if has_volumes else (),
            needs_for_images=(layout.unit("images"),),
        )
        for path, text in (*files.files(stack).items(), *self._installing(stack, shipped)):
            self._install(path, text)
        if lines := [*_folders_to_make(contents)]:
            self._install(Path(f"/etc/tmpfiles.d/{layout.package}.conf"), "".join(lines))
        self._add_settings()

        gaps = ((one, said) for one in built.stack.services for said in engine.gaps(one))
        lost = ((one, said) for one in built.stack.services for said in one.lost)
        differences = [f"{service.name} {said}" for service, said in (*gaps, *lost)]
        layer = ShippedLayer(
            stack,
            request.variant,
            request.architecture,
            shipped,
            contents.left_out,
            differences,
            contents.copied_once,
        )
        for name, text in recipes.rendered(layer, built, self._recipe / "files"):
            self._put(self._top / name, text)
        return layer

    def _installing(self, stack: Deployment, shipped: images.Images) -> Iterator[tuple[Path, str]]:
        """What puts the volumes and the images in place, at the first boot of each release."""
        layout, engine = self._layout, self._engine
        name = "load-images" if engine.client else "update"
        script = (_SCRIPTS / name).read_text()
        if shipped.has_capabilities:
            script = script.replace("tar -xzf", "tar --xattrs --xattrs-include='*' -xzf")
            script = script.replace("rsync -aHzc", "rsync -aHXzc")
        yield layout.scripts / name, script
        head = [f"Description={layout.name}: images"]
        head += [f"{key}={unit}" for unit in engine.units[:1] for key in ("Wants", "After")]
        start = units.command("ExecStart", layout.scripts / name, engine.client or "--at-boot")
        yield UNITS / layout.unit("images"), units.text(Unit=head, Service=[*ONCE, start])
        for unit in stack.needs_for_volumes:
            path = layout.scripts / "make-volumes"
            yield path, (_SCRIPTS / path.name).read_text()
            head, start = [f"Description={layout.name}: volumes"], units.command("ExecStart", path)
            yield UNITS / unit, units.text(Unit=head, Service=[*ONCE, start])

    def _add_settings(self) -> None:
        def usual(path: str) -> str:
            own = _OWNED_BY_ENGINE.get(path)
            return (recipes.TEMPLATES / Path(own).name).read_text() if own else ""

        variant = self._request.variant
        known = self._engine.tuning.files(variant)
        settings = {path: usual(path) for path in known if usual(path)}
        for path, text in (settings | configuration_files(variant, usual)).items():
            if has_login(text):
                raise InputError(
                    f"The variant {variant.name} has a URL with a password, which would be "
                    f"written into the layer's {path}.",
                    "Take the password out of the plan, and add it on the device.",
                )
            if path in _OWNED_BY_ENGINE:
                self._put(self._top / _OWNED_BY_ENGINE[path], text)
            else:
                self._install(Path(path), text)

    def _install(self, path: Path, text: str) -> None:
        """`path` is the device's."""
        name, folder = next(one for one in self._folders.items() if path.is_relative_to(one[1]))
        file = self._recipe / "files" / name / path.relative_to(folder)
        self._put(file, text)
        file.chmod(0o755 if name == "scripts" else 0o644)

    @staticmethod
    def _put(file: Path, text: str) -> None:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8", newline="\n")


def _name_from(project: str) -> str:
    found = NAME.search(re.sub(r"[^a-z0-9]", "", project))
    return found[0] if found else "app"


def _folders_to_make(contents: Contents) -> Iterator[str]:
    """For tmpfiles.d. With a colon, an owner or a mode is set only on a folder that is new."""
    for path, (user, group) in sorted(contents.device_folders.items()):
        yield f"d {path} :0755 :{user} :{group}\n"


def _require_single_lines(built: BuiltStack) -> None:
    """These stand in files that have no way to quote."""
    for service in built.stack.services:
        words = [service.working_folder, service.hostname, *service.names, *service.device_rules]
        words += [
            word for pair in (*service.hosts, *service.sysctls, *service.tmpfs) for word in pair
        ]
        words += [variable.partition("=")[0] for variable in service.environment]
        specs = built.mounts[service.name]
        paths = [
            str(one.source.path)
            for one in specs
            if isinstance(one.source, DevicePath | EmptyFolder)
        ]
        odd = [word for word in words if not word.isprintable() or word.endswith("\\")]
        if odd := [*odd, *filter(UNSAFE_IN_PATH.search, paths)]:
            raise built.project.error(
                f"{service.name} has {odd[0]!r}, which a configuration file cannot hold.",
                "Choose a name with no line break or backslash, and a path with no space either.",
            )
