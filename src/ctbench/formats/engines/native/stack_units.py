"""The units that a stack has under every engine: its target, its set-up, and its order."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ctbench.formats.engines.native import bridge, units
from ctbench.formats.engines.native.deployment import UNITS, Deployment
from ctbench.formats.engines.native.placement import Placement, subnet_of

ONCE = ("Type=oneshot", "RemainAfterExit=yes")
# systemd has a unit for these, and not for most other nodes.
_AWAITED_DEVICES = ("/dev/tty", "/dev/serial/by-id/", "/dev/serial/by-path/")


def unit_of(container: Placement, job: str = "", kind: str = "service") -> str:
    return f"{container.full_name}_{job}.{kind}" if job else f"{container.full_name}.{kind}"


def heading(stack: Deployment, description: str, needs: Sequence[str] = ()) -> Iterator[str]:
    yield f"Description={stack.layout.name}: {description}"
    yield f"PartOf={stack.layout.target}"
    if needs:
        yield from (f"{key}={' '.join(needs)}" for key in ("Requires", "After"))


def setup(stack: Deployment) -> dict[Path, str]:
    """Its folder in /run, its volumes in memory, and its bridge unless the engine makes one."""
    layout = stack.layout
    lines = [*ONCE, f"RuntimeDirectory={layout.package}"]
    in_memory = {one for each in stack.containers for one in each.service.tmpfs_volumes}
    for folder, options in sorted(in_memory):
        lines.append(units.command("ExecStart", layout.scripts / "tmpfs-volume", folder, options))
        lines.append(units.command("ExecStopPost", "umount", "-l", folder, may_fail=True))
    lines += () if stack.engine.client else _network(stack)
    head = [*heading(stack, "set-up", stack.needs_for_volumes)]
    if stack.engine.units:  # The daemon restarts the containers by itself.
        head.append(f"Before={stack.engine.units[0]}")
    if not any(line.startswith("ExecStart=") for line in lines):
        lines.append("ExecStart=true")
    return {UNITS / layout.unit("setup"): units.text(Unit=head, Service=lines)}


def _network(stack: Deployment) -> Iterator[str]:
    name = bridge.name(stack.layout.name)
    if stack.gateways:
        yield from (units.command("ExecStart", *command) for command in bridge.making(name))
        yield units.command("ExecStopPost", "ip", "link", "del", name, may_fail=True)
        switching = "; ".join(f"echo 1 > {file}" for file in bridge.switches(name))
        yield units.command("ExecStart", "sh", "-ec", switching)
    for gateway in (gateway or bridge.GATEWAY for gateway in stack.gateways):
        yield units.command("ExecStart", "ip", "address", "add", gateway, "dev", name)
        yield from nat_rule(bridge.outward_rule(subnet_of(gateway)))
    for one in stack.containers:
        if one.service.has_static_address and not one.address:
            address = (f"{one.service.address}/32", "dev", "lo")
            yield units.command("ExecStart", "ip", "address", "add", *address)
            yield units.command("ExecStopPost", "ip", "address", "del", *address, may_fail=True)


def nat_rule(rule: Sequence[str]) -> Iterator[str]:
    """Each on one line, since a rule is read as a whole."""
    words = " ".join(map(units.quoted, rule))
    yield f"ExecStart={' '.join(bridge.NAT)} -A {words}"
    yield f"ExecStopPost=-{' '.join(bridge.NAT)} -D {words}"


def service_heading(
    stack: Deployment, container: Placement, needs: Sequence[str] = ()
) -> Iterator[str]:
    """It starts after those before it, and only if the one-shot ones among them ended well."""
    earlier = stack.containers[: stack.containers.index(container)]
    needed = [stack.layout.unit("setup"), *stack.needs_for_images, *needs]
    needed += [unit_of(one) for one in earlier if one.service.one_shot]
    yield from heading(stack, container.service.name, needed)
    if lasting := [unit_of(one) for one in earlier if not one.service.one_shot]:
        yield f"After={' '.join(lasting)}"
    yield from conditions(stack, [container])


def conditions(stack: Deployment, containers: Sequence[Placement]) -> Iterator[str]:
    """The secrets that must be there, and the serial ports that may be late."""
    secrets = {path for one in containers for path in stack.secrets_of(one)}
    yield from (f"AssertPathExists={path}" for path in sorted(secrets))
    sources = {path for one in containers for path in one.service.device_paths}
    for path in sorted(sources):
        if path.startswith(_AWAITED_DEVICES) and path != "/dev/tty":
            yield from (f"{key}={units.device(path)}" for key in ("Wants", "After"))


def target(stack: Deployment, members: Sequence[str]) -> dict[Path, str]:
    head = [f"Description={stack.layout.name}: every service, started and healthy"]
    head += [f"{key}={' '.join(members)}" for key in ("Wants", "After")]
    text = units.text(Unit=head, Install=["WantedBy=multi-user.target"])
    return {UNITS / stack.layout.target: text}


def target_of_units(stack: Deployment, checks: Mapping[str, Sequence[object]]) -> dict[Path, str]:
    """Where each container has a unit. `checks` are the health checks' commands, by the service."""
    members = [unit_of(one) for one in stack.containers]
    waits = [
        units.command("ExecStart", *stack.awaiting_health(one, *checks[one.name]), may_fail=True)
        for one in stack.containers
        if one.name in checks
    ]
    if not waits:
        return target(stack, members)
    head = [*heading(stack, "wait for the health checks"), f"After={' '.join(members)}"]
    waiting = stack.layout.unit("healthy")
    text = units.text(Unit=head, Service=[*ONCE, *waits])
    return {UNITS / waiting: text} | target(stack, [*members, waiting])


def holding_back(stack: Deployment, container: Placement, check: Sequence[object]) -> list[str]:
    """Holds back the later services until it is healthy. After too long they start anyway."""
    if not stack.is_awaited(container):
        return []
    wait = units.command("ExecStartPost", *stack.awaiting_health(container, *check), may_fail=True)
    return ["TimeoutStartSec=infinity", wait]
