"""Writes bcryptprimitives.dll, which Wine 8 lacks and wheels built with Rust (pydantic's, for one) load.

They want one function, ProcessPrng. The file has no code, only an export table that forwards that name to
RtlGenRandom, which takes the same arguments. The fields are those of Microsoft's "PE Format".
"""

import struct
import sys
from pathlib import Path

NAME = "bcryptprimitives.dll"
FILE_ALIGNMENT, PAGE = 0x200, 0x1000
SECTION = PAGE  # the address of the only section


def export_table():
    addresses, names, ordinals, strings = (SECTION + offset for offset in (40, 44, 48, 50))
    texts = [f"{text}\0".encode() for text in (NAME, "ProcessPrng", "advapi32.SystemFunction036")]
    dll, function, target = (strings + sum(map(len, texts[:index])) for index in range(3))
    directory = struct.pack("<12x7I", dll, 1, 1, 1, addresses, names, ordinals)
    return directory + struct.pack("<IIH", target, function, 0) + b"".join(texts)


def headers(table_size):
    optional = bytearray(240)
    struct.pack_into("<H", optional, 0, 0x20B)  # 64 bits
    struct.pack_into("<QII", optional, 24, 0x180000000, PAGE, FILE_ALIGNMENT)  # base address, alignments
    struct.pack_into("<H", optional, 48, 6)  # the oldest Windows that may load it
    struct.pack_into("<II4xHH", optional, 56, 2 * PAGE, FILE_ALIGNMENT, 3, 0x140)  # sizes, console, movable
    struct.pack_into("<III", optional, 108, 16, SECTION, table_size)  # 16 directories; exports come first
    dos = struct.pack("<2s58xI", b"MZ", 64)
    coff = struct.pack("<4sHH12xHH", b"PE", 0x8664, 1, len(optional), 0x2022)  # x86-64, one section, a DLL
    readable_data = 0x40000040
    section = struct.pack(
        "<8s4I12xI", b".edata", table_size, SECTION, FILE_ALIGNMENT, FILE_ALIGNMENT, readable_data
    )
    return dos + coff + optional + section


if __name__ == "__main__":
    table, path = export_table(), Path(sys.argv[1], NAME)
    if not path.exists():  # a later Wine has its own
        path.write_bytes(b"".join(part.ljust(FILE_ALIGNMENT, b"\0") for part in (headers(len(table)), table)))
