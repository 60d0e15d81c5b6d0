"""What the workloads and their peers agree on. Down to the server's port, it is the study's."""

SERIAL_REQUEST = b"SENDDATA\n"

BUS_NAME = "com.rpi.program"
TIME_OBJECT = "/Time"
TIME_METHOD = "CurrentTime"

SERVER_PORT = 9999

PATIENCE_SECONDS = 10  # For a peer's answer.

ECHO_PORT = 10007
IPERF_PORT = 5201
NETPERF_PORT = 12865
DATABASE = "sbtest"
NOBODY = 65534
