"""The study's D-Bus service, which tells the time on the system bus."""

import time
from collections.abc import Callable
from typing import NoReturn

from jeepney import HeaderFields, MessageType, new_error, new_method_return
from jeepney.bus_messages import DBusNameFlags, message_bus
from jeepney.io.blocking import Proxy, open_dbus_connection

from ctbench.workloads.protocol import BUS_NAME, TIME_METHOD, TIME_OBJECT
from ctbench.workloads.tally import Tally

_PRIMARY_OWNER = 1


def on_system_bus(tally: Tally) -> Callable[[], NoReturn]:
    bus = open_dbus_connection("SYSTEM", auth_timeout=30)
    (outcome,) = Proxy(message_bus, bus).RequestName(BUS_NAME, DBusNameFlags.do_not_queue)
    if outcome != _PRIMARY_OWNER:
        raise OSError(f"another program owns {BUS_NAME} on the system bus")

    def serve() -> NoReturn:
        while True:
            call = bus.receive()
            if call.header.message_type != MessageType.method_call:
                continue
            fields = call.header.fields
            called = fields[HeaderFields.path], fields[HeaderFields.member]
            if called == (TIME_OBJECT, TIME_METHOD):
                bus.send(new_method_return(call, "s", (time.strftime("%Y-%m-%d %H:%M:%S"),)))
                tally.add()
            else:
                bus.send(new_error(call, "org.freedesktop.DBus.Error.UnknownMethod"))

    return serve
