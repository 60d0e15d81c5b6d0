SUMMARY = "What ctbench installs to run balenaEngine"
DESCRIPTION = "The prebuilt release, with ctbench's unit and daemon settings."

PACKAGE_ARCH = "${TUNE_PKGARCH}"

inherit packagegroup

COMPATIBLE_HOST = "(aarch64|arm).*-linux.*"

RDEPENDS:${PN} = "balena-engine"
