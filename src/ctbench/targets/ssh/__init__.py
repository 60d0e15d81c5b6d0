"""The host's side of measuring a running device. `agent/remote/` is the device's."""
