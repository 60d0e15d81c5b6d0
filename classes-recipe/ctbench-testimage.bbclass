# Makes an image one for `bitbake -c testimage`: root logs in with no password, and the agent waits
# to be run by lib/oeqa/runtime/cases/ctbench.py. ctbench-image inherits it, given in local.conf:
#
#   IMAGE_CLASSES += "testimage"
#   CTBENCH_TESTIMAGE = "1"

TEST_SUITES = "ctbench"

# nooelint: oelint.var.badimagefeature.allow-empty-password,oelint.var.badimagefeature.allow-root-login,oelint.var.badimagefeature.empty-root-password
IMAGE_FEATURES:append = " allow-empty-password allow-root-login empty-root-password"
CTBENCH_MASKED_UNITS:append = " ctbench-agent.service"
CTBENCH_MASKED_UNITS:remove = "dropbear.socket dropbearkey.service getty.target serial-getty@.service"

# Only what runqemu boots, so that no card image is made with an open login.
# nooelint: oelint.vars.specific
IMAGE_FSTYPES:forcevariable = "wic"
QB_DEFAULT_FSTYPE = "wic"
QB_FSINFO = "wic:no-kernel-in-fs"
QB_KERNEL_ROOT = "/dev/vda2"
QB_MEM = "-m 1024"
QB_SMP = "-smp 2"
# In place of ip=dhcp, so that networkd asks for the address, as on a card.
QB_CMDLINE_IP_SLIRP = "net.ifnames=0"
