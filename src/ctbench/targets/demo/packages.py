"""The Debian packages of the demo's engines, and of the tools by the suite that runs them."""

from ctbench.formats.engines import engine_specs

OF_ENGINES = {
    name: spec.debian_packages
    for name, spec in engine_specs().items()
    if spec.debian_packages is not None
}
DEFAULT_ENGINES = tuple(name for name, spec in engine_specs().items() if spec.in_every_demo)
# A variant's OCI runtime is installed if it is one of these.
RUNTIMES = {"crun", "runc"}

OF_SUITES = {
    "cpu": ["sysbench"],
    "memory": ["mbw"],
    "disk": ["bonnie++", "sysbench"],
    "network": ["iperf3", "netperf"],
    "apps": [
        *("apache2-bin", "apache2-utils"),
        *("mariadb-server-core", "mariadb-client-core", "sysbench"),
    ],
}
