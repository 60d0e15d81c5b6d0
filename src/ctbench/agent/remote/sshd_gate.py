"""The SSH server, which listens only between measurements, so that no login falls into one."""

import time
from collections.abc import Collection

from ctbench.agent.deadlines import wait_for
from ctbench.agent.instruments import processes
from ctbench.agent.remote import remote_paths, systemd

_SERVERS = ("sshd", "sshd-session", "sshd-auth", "dropbear")
_OPEN_S, _AFTER_A_LOGIN_S, _LONGEST_S = 20, 10, 120
# logind keeps a user's own systemd for ten seconds after the last logout.
LINGER_S = 12


def admit_host(sshd_units: list[str]) -> None:
    """Lets the host in, if it is there, and returns once everybody has left."""
    remote_paths.POLLED.unlink(missing_ok=True)
    if not sshd_units:
        wait_for(remote_paths.POLLED.exists, _OPEN_S)
        return
    open_(sshd_units)
    listeners = {int(unit["MainPID"] or 0) for unit in systemd.show(sshd_units, "MainPID")}
    start = time.monotonic()
    closing = start + _OPEN_S
    while not remote_paths.POLLED.exists() and time.monotonic() < min(closing, start + _LONGEST_S):
        if has_logins(listeners):
            closing = max(closing, time.monotonic() + _AFTER_A_LOGIN_S)
        time.sleep(1)
    remote_paths.SSHD_HELD.touch()
    systemd.COMMANDS.stop_units(*sshd_units)  # Those who are logged in stay so.
    await_logout(_LONGEST_S / 2)


def open_(sshd_units: list[str]) -> None:
    remote_paths.SSHD_HELD.unlink(missing_ok=True)
    if sshd_units:
        systemd.ctl("start", *sshd_units, check=False)  # The measurement needs no host.


def await_logout(seconds: float) -> None:
    wait_for(lambda: not has_logins(), seconds, interval=0.5)


def has_logins(listeners: Collection[int] = ()) -> bool:
    return any(
        one.name in _SERVERS and one.pid not in listeners and "[listener]" not in one.command[0]
        for one in processes.processes()
    )
