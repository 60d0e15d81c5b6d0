"""A stack under Docker or balenaEngine: containers with restart policies, made by a script."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from ctbench.formats.engines.native import docker_stack, stack_units, units
from ctbench.formats.engines.native.deployment import UNITS, Deployment, is_checked
from ctbench.formats.engines.native.placement import Placement

_SCRIPT = """#!/bin/sh
# Usage: up [--recreate]
# Starts the stack in its order. The containers are made once, and anew when this file, the
# shipped images or a secret variable change. The daemon restarts them by their policies.
set -eu

release=$(cat "$0" {installed} {secrets}/*.env 2> /dev/null |
    md5sum | cut -c 1-12)
# The client trims spaces from a format, so commas mark each entry's ends.
format=',{{{{.Names}}}}={{{{.State}}}},'
states=$({client} ps --all --filter "label={label}=$release" --format "$format")

if [ -z "$states" ] || [ "${{1-}}" = --recreate ]; then
    states=
    rm -f {runtime}/*.healthy
    {client} ps --all --quiet --filter label={label} | xargs -r {client} stop
    {client} ps --all --quiet --filter label={label} | xargs -r {client} rm
{networks}fi

# Takes "detach" or "wait", a container's name, and the arguments of `{client} create`.
start() {{
    manner=$1 name=$2
    shift 2
    case $states in
        *",$name=running,"*) return ;;
        *",$name="*) ;;
        *) {client} create --name="$name" --label="{label}=$release" "$@" ;;
    esac
    if [ "$manner" = wait ]; then {client} start --attach "$name"; else {client} start "$name"; fi
}}
"""


def files(stack: Deployment) -> dict[Path, str]:
    layout, client, daemon = stack.layout, stack.engine.client, stack.engine.units[0]
    script, unit = layout.scripts / "up", layout.unit("up")
    needs = [daemon, layout.unit("setup"), *stack.needs_for_images]
    head = [*stack_units.heading(stack, "containers", needs)]
    head += stack_units.conditions(stack, stack.containers)
    names = [one.full_name for one in reversed(stack.containers)]
    service = [
        *stack_units.ONCE,
        units.command("ExecStart", script),
        units.command("ExecReload", script, "--recreate"),
        units.command("ExecStop", client, "stop", *names),
    ]
    found = {script: _script(stack), UNITS / unit: units.text(Unit=head, Service=service)}
    return found | docker_stack.profiles(stack) | stack_units.target(stack, [unit])


def _script(stack: Deployment) -> str:
    layout, client = stack.layout, stack.engine.client
    networks = "".join(
        f"    {client} network inspect {name} > /dev/null 2>&1 ||\n"
        f"        {client} network create --subnet={subnet} --gateway={gateway} {name}\n"
        for name, subnet, gateway in docker_stack.networks(stack)
    )
    head = _SCRIPT.format(
        client=client,
        secrets=layout.secrets,
        label=layout.package,
        installed=layout.state / "release",
        networks=networks,
        runtime=layout.runtime,
    )
    return "\n".join([head, *(f"{step}\n" for step in _steps(stack))])


def _steps(stack: Deployment) -> Iterator[str]:
    for container in stack.containers:
        service = container.service
        options = docker_stack.options(stack, container)
        options.remove(f"--name={container.full_name}")
        start = ["start", "wait" if service.one_shot else "detach", container.full_name, *options]
        image_and_command = shlex.join([stack.images[service.name], *service.command])
        yield units.wrapped([*map(shlex.quote, start)]) + units.NEXT_LINE + image_and_command
        if stack.is_awaited(container):
            yield _awaiting(stack, container)
    rest = (one for one in stack.containers if is_checked(one) and not stack.is_awaited(one))
    yield from (_awaiting(stack, container) for container in rest)


def _awaiting(stack: Deployment, container: Placement) -> str:
    """The daemon would first check after a whole interval."""
    wait = shlex.join(map(str, stack.awaiting_health(container)))
    check = [stack.engine.client, "exec", container.full_name, *container.service.health.command]
    return f"{wait}{units.NEXT_LINE}{shlex.join(check)} || true"
