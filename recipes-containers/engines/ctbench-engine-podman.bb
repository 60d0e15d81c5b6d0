SUMMARY = "What ctbench installs to run Podman"
DESCRIPTION = "meta-virtualization's Podman on overlay, with the runtime and the network that the distro names."

inherit packagegroup

RDEPENDS:${PN} = "container-host-config podman"

# container-host-config chooses vfs, which copies the whole image for each container.
# Podman 5 has no drop-in folder for this file.
pkg_postinst:${PN}() {
    sed -i 's/^driver = "vfs"/driver = "overlay"/' $D${sysconfdir}/containers/storage.conf
    # No container starts if aardvark-dns finds no resolv.conf, and without systemd-resolved there is none.
    [ -L $D${sysconfdir}/resolv.conf ] || touch $D${sysconfdir}/resolv.conf
}
