"""The demo's engines and the Debian packages of each. A new engine is one more line."""

PACKAGES: dict[str, list[str]] = {
    "baseline": [],
    "docker": ["docker.io", "docker-cli"],
    "lxc": ["lxc"],
    "flatpak": ["flatpak"],
    # netavark only recommends nftables, but makes no bridge without it.
    "podman": ["podman", "crun", "netavark", "nftables"],
    "nspawn": ["systemd-container"],
    "lxc-unprivileged": ["lxc"],
    "incus": ["incus-base", "incus-client"],
}

# Every guest holds these, and a demo that names no engine boots them.
DEFAULT = ("baseline", "docker", "lxc", "flatpak")
