"""Names the system errors that a private text mentions, without quoting it."""

# Each is Linux's or an engine's own wording, so finding one gives nothing else of the text away.
_PHRASES = (
    "address already in use",
    "cannot allocate memory",
    "connection refused",
    "exec format error",
    "executable file not found",
    "input/output error",
    "network is unreachable",
    "no route to host",
    "no space left on device",
    "no such device",
    "no such file or directory",
    "operation not permitted",
    "out of memory",
    "permission denied",
    "read-only file system",
    "segmentation fault",
    "timed out",
)


def noted(words: str, private_text: str) -> str:
    """`words`, followed by those errors in brackets."""
    lowered = private_text.lower()
    found = [phrase for phrase in _PHRASES if phrase in lowered and phrase not in words.lower()]
    return f"{words} ({'; '.join(found)})" if found else words
