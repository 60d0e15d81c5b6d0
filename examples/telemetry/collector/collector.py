"""Takes each reading through every service. The file that nginx serves is written last."""

import os
from pathlib import Path

import paho.mqtt.client as mqtt
import pg8000.native
import redis
import serial

password = Path("/run/secrets/password").read_text()
database = pg8000.native.Connection("postgres", host="database", password=password)
cache = redis.Redis(os.environ["REDIS_ADDRESS"])
display = serial.Serial("/dev/ttyUSB0", 115200)


def store(_client, _data, message):
    database.run("INSERT INTO readings (value) VALUES (:value)", value=message.payload.decode())
    cache.incr("readings")
    display.write(message.payload + b"\r\n")
    Path("/data/next").write_bytes(message.payload)
    Path("/data/next").replace("/data/latest")


client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2)
client.on_connect = lambda *_: client.subscribe("readings")
client.on_subscribe = lambda *_: Path("/status/subscribed").touch()
client.on_message = store
client.connect("broker")
client.loop_forever()
