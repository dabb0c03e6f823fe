"""Reads lines of a function's number, a length and the tokens. Prints each value, or `refused`."""

import functools
import runpy
import struct
import sys

load = functools.cache(runpy.run_path)

for line in sys.stdin:
    number, _, *state = map(int, line.split())
    try:
        value = load(f"h{number}.py")["heuristic"](state)
    except ValueError:
        value = "refused"
    if isinstance(value, float):
        (value,) = struct.unpack("q", struct.pack("d", value + 0.0))
    print(value)
