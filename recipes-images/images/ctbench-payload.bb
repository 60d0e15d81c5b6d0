SUMMARY = "The one root file system that every engine runs"
DESCRIPTION = "Python, the workloads and the benchmark tools, as an archive that each image takes in at first boot."
LICENSE = "MIT"

# Before the image class reads it, and whatever a board appends.
python () {
    d.setVar("IMAGE_FSTYPES", "tar")
}

inherit image python3native python3-dir

# Packages of your own, to be run as an application with image = "payload".
CTBENCH_PAYLOAD_INSTALL ??= ""

IMAGE_INSTALL = "\
    base-files \
    base-passwd \
    bonnie++ \
    busybox \
    ctbench-stream \
    ctbench-workloads \
    iperf3 \
    mbw \
    netperf \
    sysbench \
    sysstat \
    ${CTBENCH_PAYLOAD_INSTALL} \
"
IMAGE_FEATURES = ""
IMAGE_LINGUAS = ""
NO_RECOMMENDATIONS = "1"

IMAGE_FSTYPES = "tar"
IMAGE_NAME_SUFFIX = ""
# A root for containers is not a machine's: it needs no kernel and no boot files.
KERNELDEPMODDEPEND = ""
KERNEL_DEPLOY_DEPEND = ""
EXTRA_IMAGEDEPENDS = ""
USE_DEPMOD = "0"

ROOTFS_POSTPROCESS_COMMAND += "ctbench_drop_banners ctbench_freeze_bytecode"

# They hold the distro's version, which would change the payload's digest with each release.
ctbench_drop_banners() {
    rm -f ${IMAGE_ROOTFS}${sysconfdir}/issue ${IMAGE_ROOTFS}${sysconfdir}/issue.net
}

# OSTree resets file times, so bytecode that goes by them would be stale under Flatpak alone.
ctbench_freeze_bytecode() {
    nativepython3 -m compileall -q -f -s ${IMAGE_ROOTFS} -p / --invalidation-mode unchecked-hash \
        ${IMAGE_ROOTFS}${libdir}/${PYTHON_DIR}
}
