"""Whatever can follow a plan: a QEMU image, a demo guest or an SSH host."""
