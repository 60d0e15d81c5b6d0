"""The D-Bus system bus, reached in a way that also works from a user namespace."""

import os
import socket
from collections.abc import Callable

from jeepney import DBusAddress, new_method_call
from jeepney.bus import get_connectable_addresses
from jeepney.io.blocking import DBusConnection
from jeepney.wrappers import unwrap_msg

from ctbench.workloads.protocol import BUS_NAME, PATIENCE_SECONDS, TIME_METHOD, TIME_OBJECT


def clock() -> Callable[[], str]:
    """A function that asks the time service for the time."""
    bus, service = _connect(), DBusAddress(TIME_OBJECT, BUS_NAME, BUS_NAME)

    def now() -> str:
        call = new_method_call(service, TIME_METHOD)
        return str(unwrap_msg(bus.send_and_get_reply(call, timeout=PATIENCE_SECONDS))[0])

    return now


def _connect() -> DBusConnection:
    address = os.environ.get("DBUS_SYSTEM_BUS_ADDRESS", "unix:path=/run/dbus/system_bus_socket")
    link = socket.socket(socket.AF_UNIX)
    link.settimeout(PATIENCE_SECONDS)
    link.connect(next(get_connectable_addresses(address)))
    # Claims no user: the one that it is inside may not be the one that the bus sees.
    with link.makefile("rb") as replies:
        for request, wanted in ((b"\0AUTH EXTERNAL\r\n", b"DATA"), (b"DATA\r\n", b"OK")):
            link.sendall(request)
            if not (reply := replies.readline()).startswith(wanted):
                raise ConnectionError(f"the system bus refused this user: {reply!r}")
    link.sendall(b"BEGIN\r\n")
    link.settimeout(None)
    return DBusConnection(link)
