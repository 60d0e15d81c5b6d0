"""What a compose file asks of each service, as far as can be told without its image."""

import copy
import math
import re
from collections.abc import Iterator
from functools import partial
from graphlib import TopologicalSorter
from typing import NamedTuple

from ctbench.applications.compose import mounts
from ctbench.applications.compose.keys import left, take, take_docker_options
from ctbench.applications.compose.project import Project
from ctbench.applications.listing import Document
from ctbench.formats.apps import capabilities
from ctbench.formats.apps.services import IN_PAYLOAD, Limits, Port, Service

_MOST_SERVICES = 200  # Each gets an address on the bridge.
_LOG_DRIVERS = ("", "json-file", "local", "journald", "none")
_BALENAS_FEATURES = "io.balena.features."
_HEALTHY, _COMPLETED = "service_healthy", "service_completed_successfully"
# What `merge_image` takes, once the image is known.
_WITH_IMAGE = ("command", "entrypoint", "environment", "working_dir", "user", "group_add")
_HEALTH = ("test", "disable", "interval", "timeout", "retries", "start_period")


class ServiceSpec(NamedTuple):
    service: Service  # With no command, image or mounts yet.
    image: str  # Its name.
    is_built: bool  # Compose would build it, and gives it that name.
    may_pull: bool
    overrides: Document  # Of what the image says.
    mounts: list[mounts.MountSpec]
    must_be_healthy: bool
    ignored_keys: list[str]


def services(project: Project) -> list[ServiceSpec]:
    """In their order of starting."""
    order = _order(project.model["services"])
    if len(order) > _MOST_SERVICES:
        raise project.error(f"There are more than {_MOST_SERVICES} services.", "Measure a part.")
    names = _plain_names(order)
    asked = [_ServiceParser(project, name, names).read() for name in order]
    mounts.require_inside(project, {one.service.names[0]: one.mounts for one in asked})
    _require_free_ports(project, [one.service for one in asked])
    return asked


def _needs(every: Document, name: str) -> dict[str, str]:
    """Each service that it depends on, with the condition. One that is off is not required."""
    needs = every[name].get("depends_on") or {}
    return {other: how.get("condition", "") for other, how in needs.items() if other in every}


def _is_awaited(every: Document, name: str, condition: str) -> bool:
    return any(_needs(every, other).get(name) == condition for other in every)


def _order(every: Document) -> list[str]:
    """A one-shot service holds up all after it, so it comes as late as it may."""
    sorter = TopologicalSorter({name: _needs(every, name) for name in every})
    sorter.prepare()  # Compose has refused a cycle.
    order, free = [], set[str]()
    while free := free | set(sorter.get_ready()):
        order.append(min(free, key=lambda name: (_is_awaited(every, name, _COMPLETED), name)))
        free.remove(order[-1])
        sorter.done(order[-1])
    return order


def _plain_names(given: list[str]) -> dict[str, str]:
    """Such as a plan's tables, units, tags and metrics can all have."""
    names: dict[str, str] = {}
    for name in sorted(given):
        plain = re.sub(r"^(?![a-z])", "s", re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-"))
        numbered = (f"{plain[:20].rstrip('-')}-{number}" for number in range(2, len(given) + 3))
        taken = {IN_PAYLOAD, *names.values()}
        names[name] = next(one for one in (plain[:24].rstrip("-"), *numbered) if one not in taken)
    return names


def _require_free_ports(project: Project, every: list[Service]) -> None:
    users: dict[tuple[int, str], str] = {}
    for service in every:
        for port in service.ports:
            if first := users.get((port.published, port.protocol)):
                which = f"The port {port.published}/{port.protocol} is published twice"
                cause = f"{which}, by {first} and by {service.names[0]}."
                raise project.error(cause, "Give one of them another number on the host's side.")
            users[port.published, port.protocol] = service.names[0]


class _ServiceParser:
    def __init__(self, project: Project, name: str, names: dict[str, str]) -> None:
        self._project, self._name, self._names = project, name, names
        self._every: Document = project.model["services"]
        self._keys: Document = copy.deepcopy(self._every[name])
        self._lost: list[str] = []

    def read(self) -> ServiceSpec:
        keys, name, every = self._keys, self._name, self._every
        self._refuse_sharing()
        network, known_as = self._network(), self._known_as()
        log_driver = self._log_driver()
        wanted, tmpfs = mounts.take_all(self._project, name, keys, self._lost)
        take(keys, "depends_on")
        awaited = (other for other, how in _needs(every, name).items() if how == _HEALTHY)
        service = Service(
            self._names[name],
            [],
            is_layered=True,
            tmpfs=tmpfs,
            devices=tuple(self._devices()),
            network=network,
            ports=tuple(dict.fromkeys(self._ports(network))),
            names=known_as,
            hosts=tuple(self._hosts()),
            limits=self._limits(),
            added_capabilities=self._capabilities("cap_add"),
            dropped_capabilities=self._capabilities("cap_drop"),
            restart=self._restart(),
            log_driver=log_driver,
            docker_options=tuple(take_docker_options(keys)),
            after=tuple(self._names[other] for other in awaited),
            one_shot=_is_awaited(every, name, _COMPLETED),
        )
        overrides = {key: take(keys, key) for key in _WITH_IMAGE}
        overrides |= {key: take(keys, f"healthcheck.{key}") for key in _HEALTH}
        image = take(keys, "image", "")
        may_pull = bool(image) and keys.get("pull_policy") not in ("never", "build")
        unknown, idle = left(keys)
        unknown += [
            label for label in keys.get("labels", ()) if label.startswith(_BALENAS_FEATURES)
        ]
        if unknown:
            self._lost.append(f"runs without {', '.join(unknown)}: ctbench does not pass that on")
        return ServiceSpec(
            service._replace(lost=tuple(dict.fromkeys(self._lost))),
            image or f"{self._project.model['name']}-{name}",
            "build" in keys,
            may_pull,
            overrides,
            wanted,
            _is_awaited(every, name, _HEALTHY),
            idle,
        )

    def _refuse_sharing(self) -> None:
        """Without these it would be another application, and no warning could make up for that."""
        keys, name, error = self._keys, self._name, self._project.error
        for key in ("network_mode", "pid", "ipc"):
            if str(keys.get(key)).startswith(("service:", "container:")):
                cause = f"{name} has {key}: {keys[key]}, and ctbench cannot share a namespace."
                raise error(cause, "Give it one of its own, or the host's.")
        if keys.get("volumes_from"):
            cause = f"{name} has volumes_from, which ctbench does not follow."
            raise error(cause, "Name the volumes in both services.")
        if copies := {take(keys, "scale", 1), take(keys, "deploy.replicas", 1)} - {1}:
            cause = f"{name} asks for {copies.pop()} copies, and ctbench starts exactly one."
            raise error(cause, "Write one service for each copy; `extends` keeps that short.")

    def _network(self) -> str:
        mode = take(self._keys, "network_mode", "bridge")
        if mode not in ("bridge", "default", "host"):
            self._lost.append(f"is on the bridge, and not on the network {mode}")
        own = self._keys.get("networks") or {}
        used = {name for one in self._every.values() for name in one.get("networks") or ()}
        if own and used - own.keys():
            self._lost.append("can reach every service: all networks are made into one")
        for name in own:
            declared = dict(self._project.model.get("networks", {}).get(name) or {})
            declared.pop("name", None)
            if declared.get("driver") == "bridge":
                del declared["driver"]
            if unusual := [key for key, value in declared.items() if value]:
                self._lost.append(f"gets the network {name} without its key {', '.join(unusual)}")
        return "host" if mode == "host" else "bridge"

    def _known_as(self) -> tuple[str, ...]:
        keys = self._keys
        names = [self._name, take(keys, "container_name"), keys.get("hostname")]
        for network in (keys.get("networks") or {}).values():
            names += take(network or {}, "aliases", [])
        take(keys, "links")
        links = (
            one.partition(":") for other in self._every.values() for one in other.get("links", ())
        )
        names += [alias for target, _, alias in links if target == self._name]
        return tuple(dict.fromkeys(filter(None, names)))

    def _hosts(self) -> Iterator[tuple[str, str]]:
        for line in take(self._keys, "extra_hosts", []):
            name, address = re.split("[=:]", line, maxsplit=1)
            yield name, "" if address == "host-gateway" else address.strip("[]")

    def _ports(self, network: str) -> Iterator[Port]:
        for keys in self._keys.get("ports", ()):
            take(keys, "mode")
            target, protocol = take(keys, "target"), take(keys, "protocol", "tcp")
            # Of a range, Docker takes the first that is free.
            published = int(str(take(keys, "published") or 0).partition("-")[0])
            address = take(keys, "host_ip", "0.0.0.0")
            is_local = address.startswith("127.") or address == "::1"
            if network == "host":  # Docker discards the mapping.
                yield Port(target, target, protocol)
            elif not published:
                self._lost.append(f"does not publish the port {target}: it names none on the host")
            elif protocol not in ("tcp", "udp"):
                self._lost.append(f"does not publish the port {target}: {protocol} is not mapped")
            else:
                if not is_local and address not in ("0.0.0.0", "::"):
                    self._lost.append(
                        f"publishes the port {published} on every address, not on one"
                    )
                yield Port(published, target, protocol, is_local)

    def _devices(self) -> Iterator[tuple[str, str]]:
        for one in take(self._keys, "devices", []):
            fields = ("source", "target", "permissions")
            keys = dict(zip(fields, one.split(":"), strict=False)) if isinstance(one, str) else one
            source, target = keys["source"], keys.get("target") or keys["source"]
            if not source.startswith("/dev/"):
                cause = f"{self._name} asks for the device {source!r}, which is no path below /dev."
                raise self._project.error(cause, "Give its node, such as /dev/ttyUSB0.")
            if not set(keys.get("permissions") or "rw") >= set("rw"):
                self._lost.append(f"may both read and write {target}")
            plain = partial(mounts.plain_path, self._project, self._name)
            yield plain(source), plain(target)

    def _limits(self) -> Limits:
        def either(key: str, deployed: str) -> float:
            given = (take(self._keys, key), take(self._keys, f"deploy.resources.limits.{deployed}"))
            return max(0, *(float(one or 0) for one in given))

        mib = math.ceil(either("mem_limit", "memory") / 2**20)
        return Limits(mib, either("cpus", "cpus"), int(either("pids_limit", "pids")))

    def _capabilities(self, key: str) -> tuple[str, ...]:
        names = tuple(name.upper().removeprefix("CAP_") for name in take(self._keys, key, []))
        for name in set(names) - capabilities.EVERY - {capabilities.ALL}:
            cause = f"{self._name} has {name} in {key}, and Linux has no such capability."
            raise self._project.error(cause, "`man capabilities` lists them.")
        return names

    def _restart(self) -> str:
        policy = take(self._keys, "restart", "no")
        if deployed := take(self._keys, "deploy.restart_policy.condition"):
            times = take(self._keys, "deploy.restart_policy.max_attempts")
            policy = f"{deployed}:{times}" if times and deployed == "on-failure" else deployed
        if policy in ("always", "unless-stopped", "any"):  # Nobody stops it by hand.
            return "always"
        if not re.fullmatch(r"no|none|on-failure(:\d+)?", policy):
            cause = f"{self._name} has restart: {policy}, which Docker does not know."
            raise self._project.error(cause, 'Give "no", always, unless-stopped or on-failure.')
        return str(policy) if policy.startswith("on-failure") else ""

    def _log_driver(self) -> str:
        driver = take(self._keys, "logging.driver", "")
        if driver in _LOG_DRIVERS:
            return str(driver)
        take(self._keys, "logging")
        self._lost.append(f"logs as the engine does by default, not by the driver {driver}")
        return ""
