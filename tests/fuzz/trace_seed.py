"""Prints the streams of a traced run of two ranks, as the fuzz target takes them."""
import struct
import sys
import zlib
from pathlib import Path

BLOCK = struct.Struct("<IHHIII")
EVENTS, MARK = 1, 3


def streams(data):
    found = [b"", b"", b""]
    [at] = struct.unpack_from("<I", data, 20)
    while at < len(data):
        _, kind, is_deflated, thread, stored_size, _ = BLOCK.unpack_from(data, at)
        at += BLOCK.size + stored_size
        stored = data[at - stored_size:at]
        if kind != MARK:
            stream = 1 + thread if kind == EVENTS else 0
            found[stream] += zlib.decompress(stored, -15) if is_deflated else stored
    return found


sys.stdout.buffer.write(b"\n--\n".join(
    stream for path in sorted(Path(sys.argv[1]).rglob("*.trace"))
    for stream in streams(path.read_bytes())))
