"""How metrics are declared, and the rules of measuring that the device and the host share."""
