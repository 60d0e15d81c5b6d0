"""Makes a plan's applications into flat roots and manifests, or its compose file into a stack."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from ctbench.applications import accounts, archive, layers, packing, rootfs
from ctbench.applications.compose.build import BuiltStack, build_single_stack, build_stack
from ctbench.applications.compose.project import Project, with_override
from ctbench.applications.images import Image
from ctbench.applications.obstacles import Obstacles
from ctbench.applications.platforms import Platform
from ctbench.formats import card
from ctbench.formats.apps import applications, stacks
from ctbench.formats.apps.applications import Manifest
from ctbench.formats.apps.services import Service
from ctbench.formats.engines import engine_names
from ctbench.formats.plan import Plan
from ctbench.formats.variants import planned
from ctbench.hostutil import programs, space

PROGRAMS = ("skopeo", "umoci")


@dataclass(frozen=True)
class Prepared:
    """`files` are on this computer, by their names on the boot partition."""

    manifests: dict[str, Manifest] = field(default_factory=dict)
    files: dict[str, Path] = field(default_factory=dict)
    stacked: BuiltStack | None = None
    services: list[Service] = field(default_factory=list)
    files_read: list[str] = field(default_factory=list)  # By Compose.
    stores: int = 1  # The most that one engine and its variants need.

    @property
    def packed_bytes(self) -> int:
        return sum(file.stat().st_size for file in self.files.values())

    @property
    def unpacked_bytes(self) -> int:
        if self.stacked:
            return sum(self.stacked.unpacked_bytes.values()) + self.stacked.volume_bytes
        return sum(manifest.unpacked_bytes for manifest in self.manifests.values())


# Raises an InputError if the target cannot run what was prepared.
Check = Callable[[Prepared], None]


def compose_files(plan: Plan) -> list[Path]:
    """All that Compose is given for the plan, in order."""
    return with_override(plan.files(applications.COMPOSE)) if plan[applications.COMPOSE] else []


@contextmanager
def prepared(
    plan: Plan,
    architecture: str,
    say: Callable[[str], None],
    checks: Sequence[Check] = (),
    compose: Sequence[Path] = (),
) -> Iterator[Prepared]:
    """The files last as long as the context. `compose` is in place of `compose_files(plan)`."""
    for program in PROGRAMS if applications.needs_preparing(plan) else ():
        programs.require(program)
    with tempfile.TemporaryDirectory(prefix="ctbench-") as folder:
        scratch, obstacles, file = Path(folder), Obstacles(), plan.path
        with space.blaming(scratch):
            if files := compose or compose_files(plan):
                project = Project(files, plan[applications.SKIP_SERVICES])
                obstacles, file = project.obstacles, project.file
                result = _of_project(project, plan, architecture, scratch, say, not compose)
            else:
                result = _of_tables(plan, architecture, scratch, say)
        result = replace(result, stores=max(planned.stores(plan, one) for one in engine_names()))
        for check in checks:
            with obstacles.collecting():
                check(result)
        obstacles.raise_if_any(file)
        yield result


def _of_project(
    project: Project,
    plan: Plan,
    architecture: str,
    scratch: Path,
    say: Callable[[str], None],
    is_whole: bool,
) -> Prepared:
    """Unless it `is_whole`, the variants' stacks are left out."""

    def build(one: Project, archives: dict[str, Path], names: stacks.Names) -> BuiltStack:
        own = Path(tempfile.mkdtemp(dir=scratch))
        return build_stack(one, plan, architecture, own, archives, say, names)

    def further(files: list[Path], archives: dict[str, Path], names: stacks.Names) -> None:
        with project.obstacles.collecting():
            other = Project(files, plan[applications.SKIP_SERVICES])
            on_card.update(build(other, archives, names).files)
            other.obstacles.raise_if_any(other.file)

    built = build(project, sources_of(plan), stacks.COMPOSED)
    on_card = dict(built.files)
    next_files = with_override(plan.files(applications.NEXT)) if plan[applications.NEXT] else []
    if next_files:
        further(next_files, {}, stacks.NEXT)
    overlays = {planned.plan_of(plan, one).overlay: one.compose for one in planned.variants(plan)}
    for name, file in overlays.items() if is_whole else ():
        if name:
            say(f"{name}: laying {Path(file).name} over the compose file")
            over = plan.path.parent / file
            further(
                [*project.files, over], sources_of(plan), stacks.of_variant(stacks.COMPOSED, name)
            )
            if next_files:
                further([*next_files, over], {}, stacks.of_variant(stacks.NEXT, name))
    return Prepared({}, _on_card(on_card), built, built.stack.services, project.files_read())


def _of_tables(
    plan: Plan, architecture: str, scratch: Path, say: Callable[[str], None]
) -> Prepared:
    result, layout, platforms = Prepared(), scratch / archive.LAYOUT, [Platform(architecture)]
    for number, (name, source) in enumerate(sources_of(plan).items()):
        say(f"{name}: preparing {source} for {architecture}")
        root, manifest = scratch / f"{name}.tar.gz", scratch / f"{name}.json"
        image = archive.take(source, platforms, layout, f"image{number}")
        made = result.manifests[name] = _flatten(image, architecture, root, say)
        manifest.write_bytes(made.encode())
        if not made.command and not plan.of(name, applications.COMMAND):
            cause = f"{name} has no command: its image has neither an Entrypoint nor a Cmd."
            remedy = f"Give command: {applications.COMMAND.expects}."
            raise plan.error(f"{applications.TABLE}.{name}", cause, remedy)
        result.files[f"{card.FOLDER}/{applications.archive_path(name)}"] = root
        result.files[f"{card.FOLDER}/{applications.manifest_path(name)}"] = manifest
        if plan[applications.NEXT]:
            following = archive.take(next_source(plan), platforms, layout, "next")
            its = _flatten(following, architecture, scratch / "next.flat", say)
            both = ((stacks.LAYERED, image, made), (stacks.NEXT, following, its))
            for names, one, flattened in both:
                service = applications.of_table(plan, name, flattened)
                result.files.update(_on_card(build_single_stack(service, one, scratch, names)))
    for name in applications.names(plan):
        result.services.append(applications.of_table(plan, name, result.manifests.get(name)))
    return result


def _on_card(files: dict[str, Path]) -> dict[str, Path]:
    return {f"{card.FOLDER}/{name}": file for name, file in files.items()}


def sources_of(plan: Plan) -> dict[str, Path]:
    """The archives that the plan's tables name."""
    names = (name for name in applications.names(plan) if plan.of(name, applications.IMAGE))
    named = names if plan[applications.COMPOSE] else applications.with_archives(plan)
    return {name: source_of(plan, name) for name in named}


def source_of(plan: Plan, name: str) -> Path:
    path = plan.path.parent / plan.of(name, applications.IMAGE)
    return _existing(plan, applications.IMAGE.key.replace("*", name), path)


def next_source(plan: Plan) -> Path:
    return _existing(plan, applications.NEXT.key, plan.files(applications.NEXT)[0])


def _existing(plan: Plan, key: str, path: Path) -> Path:
    if not (path.is_file() or archive.is_layout(path)):
        raise plan.error(
            key,
            f"{path} is not an OCI layout." if path.is_dir() else f"There is no file {path}.",
            "Give an archive's path, from the plan's folder. Nothing is pulled: save a registry's "
            "image with `skopeo copy --override-arch arm64 docker://IMAGE oci-archive:FILE`.",
        )
    return path


def _flatten(image: Image, architecture: str, packed: Path, say: Callable[[str], None]) -> Manifest:
    with rootfs.unpacked(image) as root:
        user = image.setting("User")
        account = accounts.resolve(user, root) if user else None
        unpacked_bytes = packing.pack(root.folder, root.headers, packed)
        capable = layers.with_capabilities(root.headers, root.folder)
    losses = [f"the file capabilities of {', '.join(capable)}"] if capable else []
    if account and account.user and account.other_groups:
        losses.append(f"the further groups of its user ({', '.join(account.other_groups)})")
    for lost in losses:
        remedy = "If they are needed, give the image root as its user."
        say(f"Warning: {image.origin}: {lost} are dropped. {remedy}")
    return Manifest(
        sha256=packing.sha256(packed),
        architecture=architecture,
        unpacked_bytes=unpacked_bytes,
        command=image.command,
        environment=image.setting("Env") or [],
        folder=image.setting("WorkingDir") or "",
        user=str(account or ""),
    )
