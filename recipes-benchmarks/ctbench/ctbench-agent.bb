SUMMARY = "The agent that measures an image at boot"
DESCRIPTION = "Follows the plan on the boot partition, and leaves the results beside it."
LICENSE = "MIT"
LIC_FILES_CHKSUM = "file://${COMMON_LICENSE_DIR}/MIT;md5=0835ade698e0bcf8506ecda2f7b4f302"

SRC_URI = "\
    file://ctbench/agent \
    file://ctbench/formats \
    file://ctbench/parsers \
    file://ctbench/version.py \
"

inherit ctbench-python deploy systemd

SYSTEMD_SERVICE:${PN} = "ctbench-agent.service"

do_install:append() {
    install -D -m 0644 -t ${D}${systemd_system_unitdir} ${S}/ctbench/agent/system/ctbench-agent.service
    install -D -m 0644 -t ${D}${datadir}/dbus-1/system.d ${S}/ctbench/agent/system/com.rpi.program.conf

    # Only `ctbench ssh` runs this part, and it sends its own copy.
    rm -r ${D}${PYTHON_SITEPACKAGES_DIR}/ctbench/agent/remote

    install -d ${D}${bindir}
    for module in agent agent.peer; do
        launcher=${D}${bindir}/ctbench-${module##*.}
        printf '#!/bin/sh\nexec python3 -m ctbench.%s "$@"\n' $module > $launcher
        chmod 0755 $launcher
    done
}

do_deploy() {
    install -m 0644 ${S}/ctbench/formats/presets/ctbench.toml ${DEPLOYDIR}
}
addtask deploy after do_install before do_build

FILES:${PN} += "${datadir}/dbus-1"

RDEPENDS:${PN} += "\
    ctbench-workloads \
    dbus \
    python3-compression \
    python3-crypt \
    python3-ctypes \
    python3-datetime \
    python3-difflib \
    python3-fcntl \
    python3-html \
    python3-json \
    python3-mmap \
    python3-netserver \
    python3-shell \
    python3-threading \
    python3-tomllib \
    systemd-extra-utils \
    util-linux-nsenter \
"
