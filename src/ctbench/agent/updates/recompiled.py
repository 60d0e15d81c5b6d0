"""Changes a library's bytes as a fix and a new build would. The result cannot be run.

A fix rewrites a little code, which moves all that follows it, so addresses change all through the
file. The amounts are fitted to real pairs of Debian's builds, which docs/method.md lists.
"""

import random

_SECTION_BYTES = 16 << 10
_SECTIONS = 20  # Of each run of this many, the first is rewritten, and the last few stay.
_SECTIONS_WITHOUT_ADDRESSES = 3
_BYTES_BETWEEN_ADDRESSES = (4, 400)
_MOVES = (16, 32, 48, 96)
_GROWTH_BYTES = 4096


def recompiled(library: bytes) -> bytes:
    chance, changed = random.Random(0), bytearray(library)
    # Other bytes in the same patterns are new to a delta, and compress as well as the old ones.
    other_bytes = bytes(chance.sample(range(256), 256))
    for number, start in enumerate(range(0, len(library), _SECTION_BYTES)):
        end = min(start + _SECTION_BYTES, len(library))
        if number % _SECTIONS == 0:
            changed[start:end] = library[start:end].translate(other_bytes)
        elif number % _SECTIONS < _SECTIONS - _SECTIONS_WITHOUT_ADDRESSES:
            place, move = start, chance.choice(_MOVES)
            while place < end:
                changed[place] = (changed[place] + move) % 256
                place += chance.randint(*_BYTES_BETWEEN_ADDRESSES)
    return bytes(changed) + bytes(_GROWTH_BYTES)
