"""The Debian packages of the benchmark tools, by the suite that runs them."""

PACKAGES: dict[str, list[str]] = {
    "update": ["rsync"],
    "cpu": ["sysbench"],
    "memory": ["mbw"],
    "disk": ["bonnie++", "sysbench"],
    "network": ["iperf3", "netperf"],
    "apps": [
        *("apache2-bin", "apache2-utils"),
        *("mariadb-server-core", "mariadb-client-core", "sysbench"),
    ],
}
