SUMMARY = "What ctbench installs to run balenaEngine"
DESCRIPTION = "The prebuilt release, with ctbench's unit and daemon settings."

PACKAGE_ARCH = "${TUNE_PKGARCH}"

inherit packagegroup

require engines.inc

python () {
    ctbench_skip_without(d, "balena")
}

RDEPENDS:${PN} = "balena-engine"

# balena-engine is skipped until it is pinned, which must not stop `bitbake world`.
EXCLUDE_FROM_WORLD = "1"
