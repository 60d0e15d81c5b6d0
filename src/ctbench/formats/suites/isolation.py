"""What a container was given, seen from inside it, and what the engine exposes on the host."""

from ctbench.formats.suites import START_AND_STOP_SECONDS, SuiteSpec

PROBE_SECONDS = 10

SPEC = SuiteSpec("end", lambda _: PROBE_SECONDS + START_AND_STOP_SECONDS)
