# docs/guides/own-build.md's settings on a distro that is not ours.
header:
  version: 19
  includes:
    - kas/include/efi.yml

distro: poky
machine: genericx86-64
target: ctbench-images

repos:
  ctbench:
    layers:
      meta-ctbench: disabled
  meta-yocto:
    layers:
      meta-poky:

local_conf_header:
  ctbench: |
    INIT_MANAGER = "systemd"
    DISTRO_FEATURES:append = " ipv6 seccomp virtualization"
    require conf/ctbench-engines.conf
