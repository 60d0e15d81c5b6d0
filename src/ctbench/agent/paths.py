"""Where things lie on the device. Containers see the shared ones under the same names."""

from pathlib import Path

CARD = Path("/boot/ctbench")
SHIPPED_PAYLOAD = Path("/usr/share/ctbench/payload.tar")
# Only where this is may the agent wipe a store or cut the power.
OWN_SYSTEM = Path("/etc/ctbench/own-system")
# On a Debian root with several engines: the packages that only the others need, one a line.
OTHER_PACKAGES = Path("/etc/ctbench/other-packages")

STATE = Path("/var/lib/ctbench")
VOLUME = STATE / "vol"
LOADS = STATE / "loads"
WORKLOAD_LOG = VOLUME / "logfile.txt"

RUNTIME = Path("/run/ctbench")
TALLIES = RUNTIME / "tallies"
# Its presence tells the unit that a reboot after a crash cannot loop for ever.
ATTEMPT_COUNTED = RUNTIME / "attempt-counted"

SERIAL_LINK = Path("/dev/ctbench-serial")
CGROUPS = Path("/sys/fs/cgroup")
