"""Check sanitized HAR files: mitmproxy must load every entry, and no secret may be in them, however it is encoded.

Standard input is a JSON list of `{name, path, secrets}`: the original's name, the copy's path, and the strings that
must be gone. Fails at the first fault, and prints nothing otherwise.
"""

import base64
import contextlib
import html
import json
import re
import sys
import zlib
from urllib.parse import unquote_to_bytes

from mitmproxy.io import FlowReader

# How many encodings may be wrapped around a secret, and it still be found.
MAX_ENCODING_DEPTH = 3

# Either alphabet of base64.
BASE64_RUN = re.compile(rb"[A-Za-z0-9+/_-]{16,}")
GZIP_MAGIC = re.compile(b"\x1f\x8b\x08")
# Tells zlib to expect gzip's header.
GZIP_WINDOW_BITS = 16 + zlib.MAX_WBITS


def decoded_base64_runs(data):
    """Decode each run of base64 from each of its first four characters, since other text may lead into it."""
    for run in BASE64_RUN.findall(data):
        for start in range(4):
            digits = run[start:]
            # A single digit after the last group of four is not a byte, and would be refused.
            if len(digits) % 4 == 1:
                digits = digits[:-1]
            yield base64.urlsafe_b64decode(digits + b"==")


def inflated_gzip_streams(data):
    """Inflate each gzip stream, wherever it starts."""
    for match in GZIP_MAGIC.finditer(data):
        with contextlib.suppress(zlib.error):
            yield zlib.decompressobj(GZIP_WINDOW_BITS).decompress(data[match.start() :])


def decodings(data):
    """Yield what `data` becomes with one encoding taken off: percent, HTML, backslash, base64 or gzip."""
    yield unquote_to_bytes(data)
    yield html.unescape(data.decode("latin-1")).encode("latin-1", "replace")
    with contextlib.suppress(UnicodeError):
        # JSON may escape a slash, which Python's codec does not know.
        unescaped = data.replace(b"\\/", b"/").decode("unicode_escape")
        yield unescaped.encode("utf-8", "replace")
    yield from decoded_base64_runs(data)
    yield from inflated_gzip_streams(data)


def all_readings(data):
    """Return `data`, and all that it becomes with up to MAX_ENCODING_DEPTH encodings taken off."""
    readings = {data}
    newest = {data}
    for _ in range(MAX_ENCODING_DEPTH):
        decoded = set()
        for reading in newest:
            decoded.update(decodings(reading))
        newest = decoded - readings
        readings |= newest
    return readings


def check_copy(name, path, secrets):
    with open(path, "rb") as file:
        flows = list(FlowReader(file).stream())
        file.seek(0)
        content = file.read()
    entries = json.loads(content)["log"]["entries"]
    assert len(flows) == len(entries), name

    searchable = b"\n".join(all_readings(content))
    leaked = [secret for secret in secrets if secret.encode() in searchable]
    assert not leaked, (name, leaked)


def main():
    for copy in json.load(sys.stdin):
        check_copy(copy["name"], copy["path"], copy["secrets"])


if __name__ == "__main__":
    main()
