"""The forms that one input can arrive in: compressed, or saved by an editor."""

import gzip
import lzma
import subprocess


def _zstd(data, *options):
    return subprocess.run(["zstd", "-q", *options], input=data, capture_output=True, check=True).stdout


def _utf_16(data, byte_order):
    return ("\ufeff" + data.decode(errors="replace")).encode(f"utf-16-{byte_order}")


COMPRESSORS = {"gzip": gzip.compress, "zstd": _zstd, "xz": lambda data: lzma.compress(data, preset=1)}

TEXT_VARIANTS = {
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "bom": lambda data: b"\xef\xbb\xbf" + data,
    # What `>` writes in Windows PowerShell.
    "utf-16-le": lambda data: _utf_16(data.replace(b"\n", b"\r\n"), "le"),
    "utf-16-be": lambda data: _utf_16(data, "be"),
    "blank-lines": lambda data: b"\n\n" + data + (b"\n\n" if data.endswith(b"\n") else b""),
    "title": lambda data: b"Profile of the checkout page\n\n" + data,
}


def unpacked(path):
    """A file's content, decompressed if its name says so."""
    data = path.read_bytes()
    if path.suffix == ".zst":
        return _zstd(data, "-d")
    return gzip.decompress(data) if path.suffix == ".gz" else data
