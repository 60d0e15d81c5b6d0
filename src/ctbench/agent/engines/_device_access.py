"""What a container gets below /dev, under the engines that make a /dev of their own for it."""

from collections.abc import Iterator
from pathlib import Path

from ctbench.agent.services.containers import Container, Folder

_DEV = Path("/dev")
_DOCKERS_SHM_BYTES = 64 << 20
_ENGINES_OWN = """char console core fd full hugepages initctl log mqueue null ptmx pts random shm
    stderr stdin stdout tty urandom zero""".split()  # noqa: SIM905


def folders(container: Container, shares_dev: bool = True) -> list[Folder]:
    """Its own, with each entry of the device's /dev in place of the whole.

    Given the whole, the engine would set up its terminals in the device's /dev.
    """
    own = [one for one in container.folders if one.inside != _DEV]
    if not shares_dev or (own == container.folders and not container.service.privileged):
        return own
    taken = [*(one.inside for one in own), *(inside for _, inside in container.nodes)]
    return [*(one for one in _entries() if one.inside not in taken), *own]


def own_shared_memory(container: Container) -> str:
    """The options of the tmpfs that it is to get at /dev/shm, if any."""
    service = container.service
    mounted = (*dict(service.tmpfs), *(str(one.inside) for one in container.folders))
    if not service.is_layered or "/dev/shm" in mounted:
        return ""
    return f"size={service.shm_bytes or _DOCKERS_SHM_BYTES},mode=1777"


def _entries() -> Iterator[Folder]:
    for entry in sorted(_DEV.iterdir()):
        if entry.name not in _ENGINES_OWN and entry.exists():
            yield Folder(entry.resolve(), entry)
