"""What a variant can set of dockerd, and of balenaEngine's daemon, which is a fork of it."""

from ctbench.formats.variants import Document, Variant, documents
from ctbench.formats.variants.documents import Place

CONTAINERD_FILE = "/etc/containerd/config.toml"

# These bear on containers alone, and leave no trace in a store.
SHARING_STORE = (
    *("runtime", "environment", "containerd.disabled_plugins"),
    *(f"settings.{key}" for key in ("log-driver", "log-opts", "log-level", "userland-proxy")),
)
_PLACES = {
    "settings": ("data-root", "graph", "exec-root", "pidfile", "hosts", "containerd"),
    "containerd": ("root", "state", "grpc", "imports"),
}
# dockerd refuses a key that it does not know, but looks into no other tables than these.
_CHECKED_TABLES = ("default-network-opts", "default-ulimits", "log-opts", "proxies", "runtimes")
SNAPSHOTTER = ("settings", "features", "containerd-snapshotter")


def daemon_settings(variant: Variant) -> Document:
    if not variant.runtime:
        return variant.settings
    chosen: dict[str, object] = {"default-runtime": variant.runtime}
    if variant.runtime != "runc":  # The daemon has that one, and refuses another of its name.
        chosen["runtimes"] = {variant.runtime: {"path": variant.runtime}}
    return documents.merged(variant.settings, chosen)


def containerd_settings(variant: Variant) -> Document:
    # With no version, containerd 1 would expect other names for its plugins.
    return {"version": 2, **variant.containerd} if variant.containerd else {}


def refusal(place: Place) -> str:
    if place[0] not in _PLACES:
        return ""
    table, key, *deeper = place
    if key in _PLACES.get(table, ()) or (table == "containerd" and place[-1] == "root_path"):
        return "cannot be set: ctbench chooses where a variant keeps its files and sockets"
    if table == "settings" and deeper and key not in _CHECKED_TABLES and place != SNAPSHOTTER:
        return "cannot be set: the daemon does not tell whether it has such a key"
    return ""
