"""A LabJack T7 over Modbus TCP, wired to the supply and across a shunt."""

import logging
import struct
from dataclasses import dataclass

from pymodbus.client import ModbusTcpClient
from pymodbus.exceptions import ModbusException

_AIN, _RANGE, _NEGATIVE_CHANNEL, _RESOLUTION_INDEX, _PRODUCT_ID = 0, 40000, 41000, 41500, 60000
_T7, _GROUND, _DEFAULT_RESOLUTION = 7.0, 199, 0
_SUPPLY_RANGE_V = 10.0
_CONVERTER_STEPS = 2**16
_TIMEOUT_S = 1.0

# Failures are reported by the recorder, once for each gap.
logging.getLogger("pymodbus").setLevel(logging.CRITICAL)


class MeterError(Exception):
    """No reading could be had; the next attempt may succeed."""


@dataclass(frozen=True)
class Wiring:
    """The shunt lies between the even `shunt_channel` and the channel after it."""

    shunt_ohm: float
    supply_channel: int
    shunt_channel: int
    shunt_range_v: float

    @property
    def step_a(self) -> float:
        return 2 * self.shunt_range_v / _CONVERTER_STEPS / self.shunt_ohm

    @property
    def most_a(self) -> float:
        return self.shunt_range_v / self.shunt_ohm


class LabJack:
    def __init__(self, host: str, port: int, wiring: Wiring) -> None:
        self.address, self.wiring = f"{host}, port {port}", wiring
        self._client = ModbusTcpClient(host, port=port, timeout=_TIMEOUT_S, retries=0)
        self._ready = False

    def read(self) -> tuple[float, float]:
        """Volts and amps. Connects when need be."""
        try:
            if not self._ready:
                self._set_up()
            volts = self._read_float(_AIN + 2 * self.wiring.supply_channel)
            drop_v = self._read_float(_AIN + 2 * self.wiring.shunt_channel)
        except (ModbusException, OSError, UnicodeError) as error:
            self.close()
            raise MeterError("no answer") from error
        except MeterError:
            self.close()
            raise
        return volts, drop_v / self.wiring.shunt_ohm

    def close(self) -> None:
        self._ready = False
        self._client.close()

    def _set_up(self) -> None:
        """On every connection, since a T7 that lost its power has forgotten its ranges."""
        if self._read_float(_PRODUCT_ID) != _T7:
            raise MeterError("the device is not a T7")
        wiring = self.wiring
        for channel, range_v, negative in (
            (wiring.supply_channel, _SUPPLY_RANGE_V, _GROUND),
            (wiring.shunt_channel, wiring.shunt_range_v, wiring.shunt_channel + 1),
        ):
            self._write(_RANGE + 2 * channel, *struct.unpack(">2H", struct.pack(">f", range_v)))
            self._write(_NEGATIVE_CHANNEL + channel, negative)
            self._write(_RESOLUTION_INDEX + channel, _DEFAULT_RESOLUTION)
        self._ready = True

    def _read_float(self, address: int) -> float:
        reply = self._client.read_holding_registers(address, count=2)
        if reply.isError() or len(reply.registers) != 2:
            raise MeterError(f"the device refused to read register {address}")
        return float(struct.unpack(">f", struct.pack(">2H", *reply.registers))[0])

    def _write(self, address: int, *words: int) -> None:
        if self._client.write_registers(address, list(words)).isError():
            raise MeterError(f"the device refused to write register {address}")
