"""Whether a running release has the files that it had in an undisturbed run."""

from ctbench.agent.services.applications import RunningApplication
from ctbench.agent.updates import launch, root_files
from ctbench.agent.updates.releases import Files, Release

Intact = dict[str, Files]  # By image: the files that are as in the archive, in an undisturbed run.
# In place of the checksum and the time of a file that the application itself has written.
_REWRITTEN = (-1, -1)


def intact(running: RunningApplication, release: Release) -> Intact:
    expected = {image: release.uncovered_files(image) for image in release.images}
    return {
        image: {n: found for n, found in files.items() if found[0] == expected[image][n][0]}
        for image, files in launch.files_seen(running, expected).items()
    }


def seen(running: RunningApplication, known: list[Intact], by_time: bool) -> dict[str, Files]:
    """What it has of the files of these releases."""
    images = {image for release in known for image in release}
    wanted = {image: {name for one in known for name in one.get(image, ())} for image in images}
    found = launch.files_seen(running, wanted)
    for image, process in running.processes().items() if by_time else ():
        if not root_files.overlay_of(process):  # So its own writes are among what was seen.
            found[image] = without_own_writes(found[image], [one.get(image, {}) for one in known])
    return found


def wrong_files(seen: dict[str, Files], choices: list[Intact], by_time: bool) -> list[str]:
    """Of each image that is whole as none of the `choices`: those that the nearest lacks."""

    def lacking(image: str, files: Files) -> list[str]:
        found = seen[image]
        judged = (name for name in files if found.get(name) != _REWRITTEN)
        return [n for n in judged if not launch.are_alike(files[n], found.get(n), by_time)]

    return [
        f"/{name}"
        for image in seen
        for name in min(
            (lacking(image, one[image]) for one in choices if image in one), key=len, default=[]
        )
    ]


def without_own_writes(found: Files, known: list[Files]) -> Files:
    """For a root that the application writes into, where only a file's time tells who wrote it.

    An update sets that time before it puts the file in place, and the file system's journal keeps
    the order. So a file that a cut has damaged has a release's time, and a rewritten one has not.
    """
    return {
        name: seen
        if any(name in files and files[name][1] == seen[1] for files in known)
        else _REWRITTEN
        for name, seen in found.items()
    }


def worded(wrong: list[str]) -> str:
    return f"{len(wrong)} changed or lost, such as {wrong[0]}"
