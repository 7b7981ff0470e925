"""Just enough of the protobuf wire format to build inputs and to look into outputs.

    message((1, 7), (2, "name"), (3, packed([1, 2])), (4, message((1, -1))))
"""

import struct

MASK = 2**64 - 1


def varint(number):
    number &= MASK
    out = bytearray()
    while number > 127:
        out.append(number & 127 | 128)
        number >>= 7
    return bytes(out + bytes([number]))


def packed(numbers):
    return b"".join(map(varint, numbers))


def field(number, value):
    """An int is a varint, a float a double, text or bytes have a length; a list repeats; None is left out."""
    if value is None:
        return b""
    if isinstance(value, (list, tuple)):
        return b"".join(field(number, item) for item in value)
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    if isinstance(value, float):
        return varint(number << 3 | 1) + struct.pack("<d", value)
    data = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(data)) + data


def message(*fields):
    """From (number, value) pairs, in that order."""
    return b"".join(field(number, value) for number, value in fields)


def signed(number):
    return number - 2**64 if number >> 63 else number


def read_varint(data, at):
    number = shift = 0
    while True:
        byte = data[at]
        at += 1
        number |= (byte & 127) << shift
        shift += 7
        if byte < 128:
            return number, at


def fields(data):
    """Yields (number, value): an unsigned int for a varint, otherwise bytes."""
    at = 0
    while at < len(data):
        tag, at = read_varint(data, at)
        if tag & 7 == 0:
            value, at = read_varint(data, at)
        else:
            size, at = read_varint(data, at) if tag & 7 == 2 else ({1: 8, 5: 4}[tag & 7], at)
            value, at = data[at:at + size], at + size
            assert len(value) == size, "a field runs past the end"
        yield tag >> 3, value


def decode(data):
    """{number: [value, ...]}"""
    found = {}
    for number, value in fields(data):
        found.setdefault(number, []).append(value)
    return found


def numbers(values):
    """The numbers of a repeated field, packed or not, from its values in decode()."""
    found = []
    for value in values:
        if isinstance(value, int):
            found.append(value)
            continue
        at = 0
        while at < len(value):
            number, at = read_varint(value, at)
            found.append(number)
    return found
