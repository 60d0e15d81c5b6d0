"""Keeps the latest short MQTT message of the topic "readings" in /data/latest."""

# pathlib would add to the memory that is measured.
# ruff: noqa: PTH105, PTH123
import os
import socket

CONNECT = b"\x10\x12\0\4MQTT\4\2\0\0\0\6bridge"
SUBSCRIBE = b"\x82\x0d\0\1\0\x08readings\0"
PUBLISH = 0x30

broker = socket.create_connection((os.environ["BROKER"], 1883))
broker.sendall(CONNECT + SUBSCRIBE)
packets = broker.makefile("rb")
while header := packets.read(2):
    kind, length = header
    body = packets.read(length)
    if kind == PUBLISH:
        with open("/data/next", "wb") as file:
            file.write(body[2 + body[1] :])
        os.replace("/data/next", "/data/latest")
