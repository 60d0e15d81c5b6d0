"""Benchmark tools' output as named values. Standard library only: the agent uses these too.

Each module has `parse(text) -> list[Values]`, with one entry for each run or sample in the text,
and raises InputError for text that is not the tool's or that reports an error. `SAMPLES_ONE_RUN`
says that its entries come from a single run, and so are not independent of each other. An
entry that is a `values.Run` also has the settings that make two tests unlike.
"""

# The name that users know a tool by, and its module.
TOOLS = {
    "sysbench": "sysbench",
    "iperf3": "iperf3",
    "netperf": "netperf",
    "bonnie++": "bonnie",
    "mbw": "mbw",
    "stream": "stream",
    "mpstat": "mpstat",
    "free": "free",
    "ab": "ab",
}
