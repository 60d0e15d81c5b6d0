"""Each module here whose name starts with a letter is an engine's driver, `ENGINE`."""

import importlib
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path

from ctbench.agent import paths
from ctbench.agent.commands import Commands
from ctbench.agent.engines._private import PrivateStore
from ctbench.agent.instruments.log_files import LogFiles
from ctbench.agent.services.containers import SLICE, Container
from ctbench.agent.updates.method import UpdateMethod
from ctbench.formats.apps.services import Network, Service
from ctbench.formats.engines import EngineSpec, UpdateKind
from ctbench.formats.engines.native.placement import Placement


class Engine(ABC):
    """What the agent asks of an engine. In each boot it calls, in this order:

    1. `prepare`, and `prepare_bridge` before the first container with an address;
    2. `describe` and `store_folders`, which only look, and may come again at any time;
    3. in a setup boot, `take_in` for each image, or `take_in_stack` for those of a compose file;
    4. for each container `unmet`, `start`, then `is_running` and `log` as it needs, and `stop`;
       between them, for one with a health check, `is_healthy` until it is, and `keep_checking`;
    5. `collect_garbage` before each window, and `check` after each iteration.

    Any of them may raise `StepFailed`. `reset` then follows, and all begins again at 1.
    """

    spec: EngineSpec
    helpers: tuple[str, ...] = ()  # Of those outside SLICE, as the kernel cuts their names.
    stores: tuple[Path, ...]  # Where it keeps images by default.
    kept_mounts: tuple[str, ...] = ()  # Made once, on first use, and so no leak.
    private: PrivateStore | None = None

    has_volumes = False
    uses_apparmor = False  # So its containers must be told to run without a profile.
    resolves_names = False  # On its bridge, so that services need no hosts file to find each other.
    writes_resolv_conf = False
    api_socket: Path | None = None  # Where it serves Docker's API to a service that mounts that.
    has_own_kernel = False  # So the host's devices and sockets are out of its reach.
    has_mounted_store = False  # A variant's own, which lies over the usual one.

    def __init__(self, commands: Commands, hardened: bool = False) -> None:
        self.commands, self.hardened = commands, hardened and self.spec.can_harden
        self.name, self.networks, self.units = self.spec.name, self.spec.networks, self.spec.units
        self.notes = paths.STATE / self.name  # What the agent knows of its store.

    def network(self, wanted: str) -> Network:
        return next((one for one in self.networks if one == wanted), self.networks[0])

    @abstractmethod
    def take_in(self, archive: Path, image: str) -> None:
        """Stores a root file system, a tar archive, in place of any earlier or half-stored one."""

    @abstractmethod
    def describe(self) -> dict[str, str]:
        """Versions and settings. Raises if the engine does not answer."""

    @abstractmethod
    def start(self, container: Container) -> None:
        """For a one-shot service it waits for the end, and raises unless that was a good one."""

    @abstractmethod
    def stop(self, containers: Sequence[Container]) -> None:
        """Stops and removes them, whether they run or not."""

    @abstractmethod
    def is_running(self, container: Container) -> bool: ...

    @abstractmethod
    def log(self, container: Container, lines: int = 12) -> str: ...

    def take_in_stack(self, archive: Path, layers: Mapping[str, Sequence[str]]) -> None:
        """Stores a docker-archive's images. This and the next are for one that holds stacks."""
        raise NotImplementedError

    def updater(self, kind: UpdateKind) -> UpdateMethod:
        """For one that declares update methods. Only the update suite should load their code."""
        raise NotImplementedError

    def image_source(self, service: Service) -> str:
        """A name in its store, or a folder. This and the next two are for a stack's own units."""
        raise NotImplementedError

    def ready_for_boot(self, container: Placement) -> Placement:
        """Does what its units cannot, and returns it as they should have it."""
        return container

    def remove_installed(self, label: str) -> None:
        """What its daemon keeps of those containers once their units have stopped."""
        return

    def use_private_store(self, private: PrivateStore) -> None:
        """On an owner's device, before anything else. A store below `paths.STATE` needs no more."""
        self.private = private

    def is_healthy(self, container: Container) -> bool:
        """Runs its health check once, now."""
        raise NotImplementedError

    def has_ended_well(self, container: Container) -> bool:
        """With status 0, and for good. Asked only of a stack's service that may end."""
        raise NotImplementedError

    def add_subnet(self, gateway: str) -> None:
        """For a stack with static addresses, after `prepare_bridge`. It may be there already."""
        raise NotImplementedError

    def remove_subnet(self, gateway: str) -> None:
        raise NotImplementedError

    def keep_checking(self, container: Container) -> None:
        """Has its health checked at each interval until it stops, unless `start` saw to that."""
        return

    def log_files(self, container: Container) -> LogFiles | None:
        """Of a running container. None where it logs to the journal."""
        return None

    def store_folders(self) -> list[Path]:
        """Those that exist, each once."""
        return [*dict.fromkeys(store.resolve() for store in self.stores if store.exists())]

    def mount_table(self) -> str:
        """Of the namespace in which it makes its mounts."""
        return Path("/proc/self/mountinfo").read_text(errors="replace")

    def unmet(self, container: Container) -> list[str]:
        """What `start` would leave out or do differently."""
        return list(self.spec.gaps(container.service))

    def prepare(self) -> None:
        """Makes the engine ready for containers."""
        if self.units:
            self.commands.run("systemctl", "start", self.units[0], patience=2)

    def restart(self) -> None:
        """Gives it new daemons, if it has any. No container may be running."""
        if self.units:
            self.shut_down()
            self.prepare()

    def shut_down(self) -> None:
        """Stops its daemons, if it has any. No container may be running."""
        if self.units:
            self.commands.stop_units(*self.units)
            # This also clears systemd's count of starts, of which Docker allows three a minute.
            self.commands.run("systemctl", "reset-failed", *self.units, check=False)

    def prepare_bridge(self) -> None:
        """It may be called again."""
        return

    def collect_garbage(self) -> None:
        """Has its daemon free now what it would free by itself within minutes."""
        return

    def stop_patience(self, containers: Sequence[Container]) -> float:
        """For a command that waits until they have all had their time to stop."""
        return (
            1
            + max((one.service.stop_grace_s for one in containers), default=0)
            / self.commands.seconds
        )

    def check(self) -> None:
        """Raises if a daemon is dead or hung, either of which would look cheap."""
        return

    def reset(self) -> None:
        """Ends all that a failure may have left running."""
        units = (SLICE, *self.units)
        # These two fail for a unit that is not there. Stopping is checked, as is the next start.
        self.commands.run("systemctl", "kill", "--signal=KILL", *units, check=False)
        self.commands.stop_units(*units)
        self.commands.run("systemctl", "reset-failed", *units, check=False)


def load(name: str) -> type[Engine]:
    engine: type[Engine] = importlib.import_module(f"{__name__}.{name.replace('-', '_')}").ENGINE
    return engine
