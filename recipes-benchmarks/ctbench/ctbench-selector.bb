SUMMARY = "The first process of a card with several engines"
DESCRIPTION = "Reads the plan and its ledger, and switches to the root whose turn it is."
LICENSE = "MIT"
LIC_FILES_CHKSUM = "file://${COMMON_LICENSE_DIR}/MIT;md5=0835ade698e0bcf8506ecda2f7b4f302"

SRC_URI = "file://ctbench-init"

S = "${UNPACKDIR}"

do_install() {
    install -D -m 0755 -t ${D}${sbindir} ${S}/ctbench-init
}

RDEPENDS:${PN} += "busybox ctbench-agent dosfstools e2fsprogs-e2fsck"
