#!/bin/sh
# What can be learnt of a device with neither root nor Python. It changes nothing.
# Its arguments are the Python modules that ctbench needs.
PATH=$PATH:/usr/sbin:/sbin
export LC_ALL=C
say() { printf 'ctbench-fact %s %s\n' "$1" "$(printf %s "$2" | tr '\n' ' ')"; }

say user "$(id -u)"
if [ "$(id -u)" != 0 ] && command -v sudo > /dev/null; then
    say sudo "$(sudo -n true 2>&1 < /dev/null && echo works)"
fi
lacking='
import sys
for name in sys.argv[1:]:
    try:
        __import__(name)
    except ImportError:
        print(name)'
for name in python3 python3.14 python3.13 python3.12 python3.11; do
    path=$(command -v $name) || continue
    version=$("$path" -V 2>&1 < /dev/null)
    [ "$version" = "$seen" ] && continue
    seen=$version
    say python "$version $path"
    say lacks "$path $("$path" -I -B -c "$lacking" "$@" 2> /dev/null < /dev/null)"
done
[ -d /run/systemd/system ] && say systemd running
if [ -e /sys/fs/cgroup/cgroup.controllers ]; then
    say controllers "$(cat /sys/fs/cgroup/cgroup.controllers)"
else
    say kernel "$(uname -r)"
    # Under cgroup 2, engines control devices with BPF: CONFIG_CGROUP_BPF, from Linux 4.15.
    grep -qs cgroup_bpf_check_dev_permission /proc/kallsyms && say device_filter present
fi
for file in /boot/firmware/cmdline.txt /boot/cmdline.txt; do
    [ -e $file ] && say cmdline $file
done
for folder in /var/lib/ctbench /var/lib; do
    [ -d $folder ] && say room "$(df -Pk $folder | tail -n 1)"
done
exit 0
