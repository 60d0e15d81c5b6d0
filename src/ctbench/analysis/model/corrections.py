"""Takes back the figures that an earlier agent is known to have got wrong."""

from ctbench.formats.results import Measurement
from ctbench.formats.suites import storage

_TWICE = "the agent of this run counted the store twice; measure it again"


def apply(record: Measurement) -> None:
    stores = record.get("raw", {}).get("stores")
    if isinstance(stores, list) and len(set(map(str, stores))) < len(stores):
        for metric in (storage.STORE, storage.TOTAL):
            if "value" in record["values"].get(metric.name, {}):
                record["values"] |= metric.lacking(_TWICE)
