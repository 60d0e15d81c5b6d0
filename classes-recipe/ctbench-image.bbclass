# Turns an image into one that measures itself: adds the agent, the payload and one engine.
#
#   require recipes-core/images/core-image-base.bb
#   inherit ctbench-image
#   CTBENCH_ENGINE = "lxc"

require recipes-containers/engines/engines.inc

inherit ctbench-card features_check
inherit_defer ${@oe.utils.vartrue('CTBENCH_TESTIMAGE', 'ctbench-testimage', '', d)}

REQUIRED_DISTRO_FEATURES += "ipv6 seccomp systemd virtualization"

CTBENCH_ENGINE ??= "baseline"
# What the self-test holds the engine to, as in "storage driver=overlay2|btrfs, OCI runtime=runc".
CTBENCH_REQUIRED_SETTINGS ??= "${@d.getVar('CTBENCH_SETTINGS_OF_' + d.getVar('CTBENCH_ENGINE')) or ''}"
CTBENCH_REQUIRED_SETTINGS[vardepvalue] = "${CTBENCH_REQUIRED_SETTINGS}"

# "crun" where only a plan's variants use it. The storage suite counts its files for those variants,
# and for no other row.
CTBENCH_VARIANT_RUNTIMES ??= "${@ctbench_variant_runtimes(d, d.getVar('CTBENCH_ENGINE'))}"
CTBENCH_VARIANT_RUNTIMES[vardepvalue] = "${CTBENCH_VARIANT_RUNTIMES}"
CTBENCH_CRUN_FILES ?= "${bindir}/crun ${libdir}/libcrun.so* ${libdir}/libyajl.so*"

# Nothing else runs: no login, no timer, and none of the servers that engines pull in.
# With nothing to wait for, network-online.target no longer holds Docker back for two minutes.
# Nor do a distro's services for the time, which would step it during a run, for names and for
# seats. Pages in swap would be missing from the figures for memory.
CTBENCH_MASKED_UNITS ?= "\
    busybox-klogd.service busybox-syslog.service console-getty.service dnsmasq.service \
    dropbear.socket dropbearkey.service fstrim.timer getty.target getty@.service \
    lxc-net.service netserver.service podman.service podman.socket serial-getty@.service \
    systemd-networkd-wait-online.service systemd-tmpfiles-clean.timer \
    chronyd.service ntpd.service systemd-time-wait-sync.service systemd-timesyncd.service \
    avahi-daemon.service avahi-daemon.socket nscd.service systemd-resolved.service \
    systemd-resolved-monitor.socket systemd-resolved-varlink.socket \
    systemd-logind.service systemd-logind-varlink.socket systemd-userdbd.service systemd-userdbd.socket \
    swap.target \
"

python () {
    ctbench_skip_without(d, d.getVar("CTBENCH_ENGINE"))
    obstacles = (
        ("IMAGE_FEATURES", "read-only-rootfs", "the engines and the agent write to the root"),
        ("IMAGE_FEATURES", "overlayfs-etc", "it is for a root that cannot be written"),
        ("IMAGE_FEATURES", "ssh-server-openssh", "OpenSSH conflicts with ctbench's Dropbear"),
        ("IMAGE_INSTALL", "openssh openssh-sshd", "OpenSSH conflicts with ctbench's Dropbear"),
    )
    for variable, words, cause in obstacles:
        found = bb.utils.filter(variable, words, d)
        if found:
            raise bb.parse.SkipRecipe('%s has %s, but %s. Add %s:remove = "%s" to the recipe or to local.conf'
                                      % (variable, found, cause, variable, found))
}

IMAGE_FEATURES:remove = "splash"
IMAGE_INSTALL:append = " ctbench-agent ctbench-system ${CTBENCH_VARIANT_RUNTIMES}"
IMAGE_INSTALL:append = " ${@oe.utils.conditional('CTBENCH_ENGINE', 'baseline', '', 'ctbench-engine-${CTBENCH_ENGINE}', d)}"

# Copied in, not packaged: as a package, the payload's libc would be a second provider.
do_rootfs[depends] += "ctbench-payload:do_image_complete"
ROOTFS_POSTPROCESS_COMMAND += "ctbench_prepare_root"

ctbench_prepare_root() {
    install -D -m 0644 ${DEPLOY_DIR_IMAGE}/ctbench-payload-${MACHINE}.tar \
        ${IMAGE_ROOTFS}${datadir}/ctbench/payload.tar
    install -d ${IMAGE_ROOTFS}${sysconfdir}/default
    echo "CTBENCH_ENGINE=${CTBENCH_ENGINE}" > ${IMAGE_ROOTFS}${sysconfdir}/default/ctbench
    install -d ${IMAGE_ROOTFS}${sysconfdir}/ctbench
    echo "${CTBENCH_REQUIRED_SETTINGS}" | tr , '\n' > ${IMAGE_ROOTFS}${sysconfdir}/ctbench/required-settings
    if ${@bb.utils.contains('CTBENCH_VARIANT_RUNTIMES', 'crun', 'true', 'false', d)}; then
        install -d ${IMAGE_ROOTFS}${sysconfdir}/ctbench/for-variants
        for file in ${@' '.join(d.getVar('IMAGE_ROOTFS') + name for name in d.getVar('CTBENCH_CRUN_FILES').split())}; do
            [ ! -e $file ] || echo $file | sed 's|^${IMAGE_ROOTFS}||'
        done > ${IMAGE_ROOTFS}${sysconfdir}/ctbench/for-variants/crun
    fi
    # Tells the agent that this system is there to be measured, so that it may cut the power.
    touch ${IMAGE_ROOTFS}${sysconfdir}/ctbench/own-system
}

# Last of all, since presets are applied late and stumble over a masked unit.
IMAGE_PREPROCESS_COMMAND:append = " ctbench_mask_units"

ctbench_mask_units() {
    for unit in ${CTBENCH_MASKED_UNITS}; do
        ln -sf /dev/null ${IMAGE_ROOTFS}${sysconfdir}/systemd/system/$unit
    done
}
