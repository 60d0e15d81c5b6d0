"""balenaEngine."""

from ctbench.formats.engines import EngineSpec, Tuning, Upkeep, _moby, docker

SPEC = EngineSpec(
    "balena",
    order=20,
    colour="#cc79a7",
    upkeep=Upkeep(
        "Apache-2.0",
        "balena; a fork of Moby 20.10",
        "this layer, as a prebuilt release",
        "pulling the changed layers, or binary deltas",
    ),
    update_methods={"plain": "a pull", "delta": "a binary delta"},
    tuning=Tuning(
        takes=("settings", "runtime"),
        files=lambda variant: {"/etc/balena-engine/daemon.json": _moby.daemon_settings(variant)},
        refusal=_moby.refusal,
        sharing_store=_moby.SHARING_STORE,
        runtime_kernel_options=_moby.RUNTIME_KERNEL_OPTIONS,
        catalogue=_moby.catalogue("balena"),
    ),
    kernel_options=docker.SPEC.kernel_options,
    needs_controllers=True,
    units=("balena-engine.service",),
    client="balena-engine",
    api_socket="/run/balena-engine.sock",
    yocto_packages=("balena-engine",),
    programs=("balenad", "balena-engine"),
    owner_units=("balena-engine.*", "balena.*"),
    owner_programs=("balena", "balena-engine"),
)
