# What each engine needs of a build, and what the self-test holds it to, on any distro.

CTBENCH_SETTINGS_OF_balena = "storage driver=overlay2, OCI runtime=runc, cgroup driver=systemd"
# Docker 29 calls it overlayfs in containerd's store, and overlay2 in its own.
CTBENCH_SETTINGS_OF_docker = "storage driver=overlayfs|overlay2, OCI runtime=runc"
CTBENCH_SETTINGS_OF_incus = "storage driver=dir, lxcfs=running"
CTBENCH_SETTINGS_OF_podman = "${@ctbench_podman_settings(d)}"

def ctbench_podman_settings(d):
    """Its network and runtime count only where they were chosen for it, as conf/ctbench-engines.conf does."""
    network = d.getVar("VIRTUAL-RUNTIME_container_networking:pn-podman")
    runtime = d.getVar("VIRTUAL-RUNTIME_container_runtime:pn-podman")
    chosen = {"storage driver": "overlay", "network backend": network, "OCI runtime": runtime}
    return ", ".join("%s=%s" % (key, value.removeprefix("virtual-")) for key, value in chosen.items() if value)

def ctbench_variant_runtimes(d, engine):
    """Unless CRUN_AS_RUNC is empty, as in conf/ctbench-engines.conf, crun conflicts with runc."""
    return "crun" if engine in ("balena", "docker") and d.getVar("CRUN_AS_RUNC") == "" else ""

def ctbench_obstacle(d, engine):
    """Why this build cannot have the engine, if so."""
    processors = {"balena": "aarch64 arm x86_64", "incus": "aarch64 x86_64", "kvm": "aarch64"}.get(engine)
    if processors and d.getVar("TUNE_ARCH") not in processors.split():
        return "ctbench has %s only for %s" % (engine, " and ".join(processors.split()))
    if "scarthgap" in d.getVar("LAYERSERIES_CORENAMES"):
        return {"flatpak": "scarthgap's bubblewrap is too old for Flatpak 1.16", "incus": "scarthgap has no Incus"}.get(engine)

def ctbench_skip_without(d, engine):
    if ctbench_obstacle(d, engine):
        raise bb.parse.SkipRecipe("%s. Measure another engine" % ctbench_obstacle(d, engine))
