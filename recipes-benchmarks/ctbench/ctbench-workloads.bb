SUMMARY = "The programs that run inside the containers"
DESCRIPTION = "The serial logger, the TCP server and client, and the suites' own tools."
LICENSE = "MIT"
LIC_FILES_CHKSUM = "file://${COMMON_LICENSE_DIR}/MIT;md5=0835ade698e0bcf8506ecda2f7b4f302"

SRC_URI = "\
    file://ctbench/__init__.py \
    file://ctbench/workloads \
"

inherit ctbench-python

RDEPENDS:${PN} += "\
    python3-core \
    python3-ctypes \
    python3-io \
    python3-jeepney \
    python3-json \
    python3-math \
    python3-mmap \
    python3-netclient \
    python3-numbers \
    python3-pyserial \
    python3-threading \
"
