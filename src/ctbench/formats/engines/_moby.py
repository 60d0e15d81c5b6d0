"""What a variant can set of dockerd, and of balenaEngine's daemon, which is a fork of it."""

from ctbench.formats.variants import Document, TuningOption, Variant, documents
from ctbench.formats.variants.documents import Place

# These bear on containers alone, and leave no trace in a store.
SHARING_STORE = (
    *("runtime", "containerd.disabled_plugins"),
    *(f"settings.{key}" for key in ("log-driver", "log-opts", "log-level", "userland-proxy")),
)
# The daemon gives every container an empty table of I/O limits, for which crun opens io.max.
RUNTIME_KERNEL_OPTIONS = {"crun": ("BLK_DEV_THROTTLING",)}
_PLACES = {
    "settings": ("data-root", "graph", "exec-root", "pidfile", "hosts", "containerd"),
    "containerd": ("root", "state", "grpc", "imports"),
}
# dockerd refuses a key that it does not know, but looks into no other tables than these.
_CHECKED_TABLES = ("default-network-opts", "default-ulimits", "log-opts", "proxies", "runtimes")
_ROTATION = {"max-size": "1m", "max-file": "3"}
_SNAPSHOTTER = ("settings", "features", "containerd-snapshotter")


def catalogue(engine: str) -> tuple[TuningOption, ...]:
    return (
        TuningOption(
            Variant(engine, "crun", runtime="crun"),
            drawback="crun is one more package, and the engine's makers test with runc",
            source="https://github.com/containers/crun#performance",
        ),
        TuningOption(
            Variant(engine, "no-proxy", {"userland-proxy": False}),
            drawback="published ports rest on NAT alone, so [::1] no longer reaches them",
            source="dockerd(8), --userland-proxy",
        ),
        TuningOption(
            Variant(engine, "local-logs", {"log-driver": "local", "log-opts": _ROTATION}),
            drawback="only the last 3 MB of a container's log are kept, in a binary format",
            source="https://github.com/moby/moby/blob/master/daemon/logger/local/local.go",
        ),
        TuningOption(
            Variant(engine, "memory-limit", environment={"GOMEMLIMIT": "24MiB"}),
            drawback="near the limit the daemons spend CPU time on garbage collection",
            source="https://pkg.go.dev/runtime#hdr-Environment_Variables",
        ),
    )


def daemon_settings(variant: Variant) -> Document:
    if not variant.runtime:
        return variant.settings
    chosen: dict[str, object] = {"default-runtime": variant.runtime}
    if variant.runtime != "runc":  # The daemon has that one, and refuses another of its name.
        chosen["runtimes"] = {variant.runtime: {"path": variant.runtime}}
    return documents.merged(variant.settings, chosen)


def refusal(place: Place) -> str:
    if place[0] not in _PLACES:
        return ""
    table, key, *deeper = place
    if key in _PLACES.get(table, ()) or (table == "containerd" and place[-1] == "root_path"):
        return "cannot be set: ctbench chooses where a variant keeps its files and sockets"
    if table == "settings" and deeper and key not in _CHECKED_TABLES and place != _SNAPSHOTTER:
        return "cannot be set: the daemon does not tell whether it has such a key"
    return ""
