# The self-test and calibration in QEMU, with no tap device:
#   kas build -c testimage --target ctbench-image-lxc kas/qemuarm64-all.yml:kas/include/test.yml
header:
  version: 19

local_conf_header:
  test: |
    IMAGE_CLASSES += "testimage"
    CTBENCH_TESTIMAGE = "1"
    TEST_RUNQEMUPARAMS = "slirp nographic"
