"""Reads a number from the TCP server and writes it to InfluxDB 1.x, 2.x or 3.x."""

import argparse
import http.client
import socket
import time
from pathlib import Path
from urllib.parse import urlencode, urlsplit

from ctbench.workloads.pace import rounds
from ctbench.workloads.protocol import PATIENCE_SECONDS, SERVER_PORT
from ctbench.workloads.tally import Tally

_RETRY_SECONDS = 0.1


class Database:
    def __init__(self, url: str, api: int, name: str, org: str, token: str) -> None:
        server = urlsplit(url)
        path, query, scheme = {
            1: ("/write", {"db": name}, "Token"),
            2: ("/api/v2/write", {"org": org, "bucket": name}, "Token"),
            3: ("/api/v3/write_lp", {"db": name}, "Bearer"),
        }[api]
        self._target = f"{server.path.rstrip('/')}{path}?{urlencode(query)}"
        self._headers = {"Authorization": f"{scheme} {token}"} if token else {}
        self._connection = http.client.HTTPConnection(server.netloc, timeout=PATIENCE_SECONDS)

    def write(self, number: int) -> None:
        """Returns only once the server has acknowledged the point."""
        try:
            self._connection.request("POST", self._target, b"data value=%d" % number, self._headers)
            response = self._connection.getresponse()
            said = response.read().decode(errors="replace")
        except (OSError, http.client.HTTPException) as error:
            self._connection.close()
            raise OSError(f"the database cannot be reached: {error}") from error
        if response.status != http.client.NO_CONTENT:
            raise OSError(f"the database answered {response.status}: {said[:200]}")


def fetch_number(address: str, port: int) -> int:
    try:
        with socket.create_connection((address, port), PATIENCE_SECONDS) as server:
            return int(server.recv(16))
    except (OSError, ValueError) as error:
        raise OSError(f"the TCP server gave no number: {error}") from error


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--address", default="127.0.0.1")
    parser.add_argument("--port", type=int, default=SERVER_PORT)
    parser.add_argument("--url", required=True)
    parser.add_argument("--api", type=int, choices=(1, 2, 3), default=1)
    parser.add_argument("--name", default="rpidb")
    parser.add_argument("--org", default="")
    parser.add_argument("--token-file", type=Path)
    parser.add_argument("--rate", type=float, default=0)
    parser.add_argument("--tallies", type=Path)
    args = parser.parse_args()

    tally = Tally(args.tallies, "client")
    token = args.token_file.read_text() if args.token_file else ""
    database = Database(args.url, args.api, args.name, args.org, token)
    for _ in rounds(args.rate):
        try:
            database.write(fetch_number(args.address, args.port))
        except OSError as error:
            tally.complain(str(error))
            time.sleep(_RETRY_SECONDS)
        else:
            tally.add()


if __name__ == "__main__":
    main()
