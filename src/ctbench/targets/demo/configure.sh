#!/bin/sh
# Turns a fresh Debian root into a guest in which nothing runs but the agent, and into a file
# system. It runs under fakeroot and never enters the root, so it needs no privileges.
set -eu
archive=$1 root=$2 image=$3 size=$4

mkdir "$root"
tar -xf "$archive" -C "$root" --numeric-owner
cd "$root"

# The boot partition is mounted over /boot; QEMU loads these two from the host.
mv boot/vmlinuz-* ../kernel
mv boot/ctbench-initrd ../initrd
rm -rf boot/*

cat > etc/fstab <<'END'
/dev/vda2 /     ext4 noatime            0 0
/dev/vda1 /boot vfat noatime,umask=0022 0 2
END
echo ctbench > etc/hostname
echo '127.0.0.1 localhost ctbench' > etc/hosts
: > etc/resolv.conf

# Without an ID systemd would take this for a first boot, and enable every service again.
od -An -N16 -tx1 /dev/urandom | tr -d ' ' > etc/machine-id

rm -rf etc/systemd/system/*.wants etc/systemd/user/*.wants
for unit in getty.target timers.target systemd-logind.service systemd-binfmt.service \
    ldconfig.service systemd-hwdb-update.service; do
    ln -sf /dev/null "etc/systemd/system/$unit"
done
# Each generator is a program that runs at every boot, which counts under emulation.
find usr/lib/systemd/system-generators -type f ! -name systemd-fstab-generator \
    ! -name systemd-debug-generator -delete

mkdir -p etc/systemd/journald.conf.d etc/systemd/system.conf.d
printf '[Journal]\nStorage=volatile\n' > etc/systemd/journald.conf.d/ctbench.conf
# An emulated guest on a busy host can miss the usual 90 s.
printf '[Manager]\nDefaultDeviceTimeoutSec=600\nDefaultTimeoutStartSec=600\n' \
    > etc/systemd/system.conf.d/ctbench.conf

# Lazy initialisation would write to the disk during the measurements.
mke2fs -q -t ext4 -L root -E lazy_itable_init=0,lazy_journal_init=0 -d . "$image" "$size"
