require recipes-core/images/core-image-base.bb

SUMMARY = "ctbench's baseline plus Docker"
DESCRIPTION = "Measures what Docker costs at boot, and leaves the results on the boot partition."

inherit ctbench-image

CTBENCH_ENGINE = "docker"
# Docker 29 calls it overlayfs in containerd's store, and overlay2 in its own.
CTBENCH_REQUIRED_SETTINGS ?= "storage driver=overlayfs|overlay2, OCI runtime=runc"
