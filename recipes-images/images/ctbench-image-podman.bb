require recipes-core/images/core-image-base.bb

SUMMARY = "ctbench's baseline plus Podman"
DESCRIPTION = "Measures what Podman costs at boot, and leaves the results on the boot partition."

inherit ctbench-image

CTBENCH_ENGINE = "podman"
# Another distro makes its own choice of network and runtime.
CTBENCH_REQUIRED_SETTINGS ?= "storage driver=overlay${@oe.utils.conditional('DISTRO', 'ctbench', ', network backend=cni, OCI runtime=crun', '', d)}"
