"""What a compose file asks of each service, as far as can be told without its image."""

import copy
import json
import math
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from graphlib import TopologicalSorter
from typing import NamedTuple

from ctbench.applications.compose import balena, mounts, networks
from ctbench.applications.compose.keys import left, seconds, take, take_docker_options
from ctbench.applications.compose.project import Project
from ctbench.applications.listing import Document
from ctbench.formats.apps import capabilities
from ctbench.formats.apps.applications import plain_name
from ctbench.formats.apps.services import IN_PAYLOAD, UNCONFINED, Limits, Service
from ctbench.formats.engines import not_yet

_MOST_SERVICES = 200  # Each gets an address on the bridge.
_LOG_DRIVERS = ("", "json-file", "local", "journald", "none")
_ALWAYS = ("always", "unless-stopped", "any")  # Nobody stops a service by hand.
_NAMESPACED_SYSCTL = re.compile(r"(net|fs\.mqueue)\.[\w./-]+|kernel\.((msg|shm)\w+|sem|domainname)")
_HEALTHY, _COMPLETED = "service_healthy", "service_completed_successfully"
# What `merge_image` takes, once the image is known.
_WITH_IMAGE = ("command", "entrypoint", "environment", "working_dir", "user", "group_add")
_HEALTH = ("test", "disable", "interval", "timeout", "retries", "start_period")


class ServiceSpec(NamedTuple):
    service: Service  # With no command, image or mounts yet.
    images: tuple[str, ...]  # The names that its image may have.
    platform: str  # Such as linux/arm/v7, if it names one.
    build_command: str  # What would build its image for a {platform}, if it is built.
    may_pull: bool
    overrides: Document  # Of what the image says.
    mounts: list[mounts.MountSpec]
    volumes_from: dict[str, bool]  # The services whose mounts it gets too, and whether read-only.
    must_be_healthy: bool
    ignored_keys: list[str]


def services(project: Project) -> list[ServiceSpec]:
    """In their order of starting. What cannot be run is added to the project's obstacles."""
    order = _order(project.services)
    if len(order) > _MOST_SERVICES:
        raise project.error(f"There are more than {_MOST_SERVICES} services.", "Measure a part.")
    names, is_balena = _plain_names(order), balena.is_balena_project(project)
    specs = [_ServiceParser(project, name, names, is_balena).read() for name in order]
    connected = networks.with_free_ports(project, [spec.service for spec in specs])
    connected = networks.with_addresses(project, connected)
    return [spec._replace(service=one) for spec, one in zip(specs, connected, strict=True)]


def _needs(every: Document, name: str) -> dict[str, str]:
    """Each service that it depends on, with the condition. One that is off is not required."""
    needs = every[name].get("depends_on") or {}
    return {other: how.get("condition", "") for other, how in needs.items() if other in every}


def _is_awaited(every: Document, name: str, condition: str) -> bool:
    return any(_needs(every, other).get(name) == condition for other in every)


def _restart_policy(keys: Document) -> str:
    deployed = (keys.get("deploy") or {}).get("restart_policy") or {}
    return str(deployed.get("condition") or keys.get("restart") or "")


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
    names: dict[str, str] = {}
    for name in sorted(given):
        plain = plain_name(name)
        numbered = (f"{plain[:20].rstrip('-')}-{number}" for number in range(2, len(given) + 3))
        taken = {IN_PAYLOAD, *names.values()}
        names[name] = next(one for one in (plain, *numbered) if one not in taken)
    return names


class _ServiceParser:
    def __init__(self, project: Project, name: str, names: dict[str, str], is_balena: bool) -> None:
        self._project, self._name, self._names, self._is_balena = project, name, names, is_balena
        self._every = project.services
        self._keys: Document = copy.deepcopy(self._every[name])
        self._lost: list[str] = []

    def read(self) -> ServiceSpec:
        keys, name = self._keys, self._name
        self._refuse_sharing()
        mounted = mounts.MountParser(self._project, name, keys, self._lost)
        service = self._service()._replace(tmpfs=mounted.tmpfs())
        overrides = {key: take(keys, key) for key in _WITH_IMAGE}
        overrides |= {key: take(keys, f"healthcheck.{key}") for key in _HEALTH}
        if balena.SOCKET_FEATURE in balena.features(keys):
            socket = {"DOCKER_HOST": f"unix://{balena.SOCKET}"}
            overrides["environment"] = socket | (overrides["environment"] or {})
        image, platform = take(keys, "image", ""), take(keys, "platform", "")
        built = (f"{self._project.model['name']}-{name}", balena.built_image(self._project, name))
        volumes_from = dict(self._volumes_from())
        unknown, ignored = left(keys)
        if unknown:
            self._lost.append(not_yet(f"runs without {', '.join(unknown)}", "pass that on"))
        return ServiceSpec(
            service._replace(lost=tuple(dict.fromkeys(self._lost))),
            (image,) if image else built,
            platform,
            self._build_command(),
            bool(image) and keys.get("pull_policy") not in ("never", "build"),
            overrides,
            mounted.mounts,
            volumes_from,
            _is_awaited(self._every, name, _HEALTHY),
            ignored,
        )

    def _service(self) -> Service:
        keys, name, every = self._keys, self._name, self._every
        network, known_as, log_driver = self._network(), self._known_as(), self._log_driver()
        no_new_privileges, seccomp = self._security_options()
        take(keys, "depends_on")
        awaited = (other for other, how in _needs(every, name).items() if how == _HEALTHY)
        one_shot, grace = _is_awaited(every, name, _COMPLETED), take(keys, "stop_grace_period")
        return Service(
            self._names[name],
            [],
            is_layered=True,
            devices=tuple(self._devices()),
            network=network,
            ports=networks.take_ports(keys, network, self._lost),
            names=known_as,
            hosts=tuple(self._hosts()),
            limits=self._limits(),
            added_capabilities=self._capabilities("cap_add"),
            dropped_capabilities=self._capabilities("cap_drop"),
            restart=self._restart(),
            log_driver=log_driver,
            docker_options=tuple(take_docker_options(keys)),
            after=tuple(self._names[other] for other in awaited),
            one_shot=one_shot,
            shm_bytes=int(take(keys, "shm_size", 0)),
            read_only=take(keys, "read_only", False),
            privileged=take(keys, "privileged", False),
            no_new_privileges=no_new_privileges,
            seccomp=seccomp,
            device_rules=tuple(take(keys, "device_cgroup_rules", [])),
            sysctls=tuple(self._sysctls()),
            ulimits=tuple(self._ulimits()),
            hostname=take(keys, "hostname", ""),
            exposed=tuple(networks.take_exposed(keys)),
            dns=tuple(take(keys, "dns", [])),
            dns_search=tuple(take(keys, "dns_search", [])),
            dns_options=tuple(take(keys, "dns_opt", [])),
            stop_signal=take(keys, "stop_signal", ""),
            stop_grace_s=math.ceil(seconds(grace))
            if grace
            else Service._field_defaults["stop_grace_s"],
            may_end=not one_shot and self._may_end(),
        )

    def _build_command(self) -> str:
        if "build" not in self._keys:
            return ""
        if self._is_balena:
            return "balena build --deviceType TYPE --arch ARCH, for {platform}"
        return "DOCKER_DEFAULT_PLATFORM={platform} docker compose build"

    def _refuse_sharing(self) -> None:
        """Without these it would be another application, and no warning could make up for that."""
        keys, name, refuse = self._keys, self._name, self._project.refuse
        for key in ("network_mode", "pid", "ipc"):
            if str(keys.get(key)).startswith(("service:", "container:")):
                cause = (
                    f"{name} has {key}: {keys.pop(key)}. ctbench does not yet share a namespace."
                )
                refuse(
                    cause, f"Give it one of its own or the host's, or add --skip-service {name}."
                )
        if copies := {take(keys, "scale", 1), take(keys, "deploy.replicas", 1)} - {1}:
            cause = f"{name} asks for {copies.pop()} copies. ctbench does not yet start several."
            refuse(cause, "Write one service for each copy; `extends` keeps that short.")

    def _volumes_from(self) -> Iterator[tuple[str, bool]]:
        for entry in take(self._keys, "volumes_from", []):
            other, _, mode = entry.partition(":")
            if other in self._names:
                yield self._names[other], mode == "ro"
            else:
                cause = f"{self._name} has volumes_from {entry}, which is no service that will run."
                self._project.refuse(cause, "Name the volumes in the service itself.")

    def _network(self) -> str:
        mode = take(self._keys, "network_mode", "bridge")
        if mode not in ("bridge", "default", "host"):
            self._lost.append(f"is on the bridge: ctbench does not yet give the network {mode}")
        own = self._keys.get("networks") or {}
        used = {name for one in self._every.values() for name in one.get("networks") or ()}
        if own and used - own.keys():
            self._lost.append("can reach every service: ctbench does not yet make several networks")
        for name, keys in own.items():
            take(keys or {}, "ipv4_address")
            declared = dict(self._project.model.get("networks", {}).get(name) or {})
            if declared.get("driver") == "bridge":
                del declared["driver"]
            plain = ("name", "ipam", "external", "attachable", "labels")
            if unusual := ", ".join(key for key in declared if declared[key] and key not in plain):
                self._lost.append(not_yet(f"gets the network {name} without {unusual}", "set that"))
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

    def _devices(self) -> Iterator[tuple[str, str]]:
        for one in take(self._keys, "devices", []):
            fields = ("source", "target", "permissions")
            keys = dict(zip(fields, one.split(":"), strict=False)) if isinstance(one, str) else one
            source, target = keys["source"], keys.get("target") or keys["source"]
            if not source.startswith("/dev/") and source != "/dev":
                cause = f"{self._name} asks for the device {source!r}, which is no path below /dev."
                self._project.refuse(cause, "Give its node, such as /dev/ttyUSB0.")
                continue
            if not set(keys.get("permissions") or "rw") >= set("rw"):
                self._lost.append(f"may read and write {target}: ctbench does not yet limit that")
            # A name such as /dev/serial/by-path/...-0:1.2 has colons. The device follows the link.
            yield posixpath.normpath(source), mounts.plain_path(self._project, self._name, target)

    def _security_options(self) -> tuple[bool, str]:
        """Whether it gets no new privileges, and its seccomp profile. The others stay keys."""
        no_new_privileges, seccomp, others = False, "", []
        for option in take(self._keys, "security_opt", []):
            key, *value = re.split("[=:]", option, maxsplit=1)
            if key == "no-new-privileges":
                no_new_privileges = value != ["false"]
            elif key == "seccomp" and value:
                seccomp = self._seccomp_profile(value[0])
            else:
                others.append(option)
        self._keys["security_opt"] = others
        return no_new_privileges, seccomp

    def _seccomp_profile(self, name: str) -> str:
        if name in (UNCONFINED, "builtin"):
            return UNCONFINED if name == UNCONFINED else ""
        file = self._project.folder / name
        with suppress(OSError, ValueError):
            if self._project.holds(file):
                self._project.also_read.append(file)
                return json.dumps(json.loads(file.read_bytes()))
        cause = (
            f"{self._name} has the seccomp profile {name}, which is no JSON file in the project."
        )
        self._project.refuse(cause, "Put it beside the compose file, and name it by that path.")
        return ""

    def _sysctls(self) -> Iterator[tuple[str, str]]:
        for key, value in take(self._keys, "sysctls", {}).items():
            if not (_NAMESPACED_SYSCTL.fullmatch(key) and str(value).isprintable()):
                cause = (
                    f"{self._name} has the sysctl {key}, which no container can have for itself."
                )
                self._project.refuse(cause, "Remove it; Docker refuses it too.")
            yield key, str(value)

    def _ulimits(self) -> Iterator[tuple[str, int, int]]:
        for name, limit in take(self._keys, "ulimits", {}).items():
            both = limit if isinstance(limit, dict) else {"soft": limit, "hard": limit}
            yield name, int(both.get("soft", 0)), int(both.get("hard", 0))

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
            self._project.refuse(cause, "`man capabilities` lists them.")
        return names

    def _restart(self) -> str:
        policy = take(self._keys, "restart", "always" if self._is_balena else "no")
        if deployed := take(self._keys, "deploy.restart_policy.condition"):
            times = take(self._keys, "deploy.restart_policy.max_attempts")
            policy = f"{deployed}:{times}" if times and deployed == "on-failure" else deployed
        if policy in _ALWAYS:
            return "always"
        if not re.fullmatch(r"no|none|on-failure(:\d+)?", policy):
            cause = f"{self._name} has restart: {policy}, which Docker does not know."
            self._project.refuse(cause, 'Give "no", always, unless-stopped or on-failure.')
        return str(policy) if policy.startswith("on-failure") else ""

    def _may_end(self) -> bool:
        """Its restart policy says so, or it has none where other services are kept running."""
        policies = {name: _restart_policy(keys) for name, keys in self._every.items()}
        if own := policies[self._name]:
            return own not in _ALWAYS
        return not self._is_balena and any(policy in _ALWAYS for policy in policies.values())

    def _log_driver(self) -> str:
        driver = take(self._keys, "logging.driver", "")
        if driver in _LOG_DRIVERS:
            return str(driver)
        take(self._keys, "logging")
        self._lost.append(
            f"logs as the engine does by default: ctbench does not yet set up {driver}"
        )
        return ""
