"""Reads [{name, path, secrets}] and fails if mitmproxy cannot load a HAR, or if a secret is anywhere in it."""

import base64
import contextlib
import html
import json
import re
import sys
import zlib
from urllib.parse import unquote_to_bytes

from mitmproxy.io import FlowReader


def readings(data):
    """What a determined reader could make of some bytes, in one step."""
    yield unquote_to_bytes(data)
    text = data.decode("latin-1")
    yield html.unescape(text).encode("latin-1", "replace")
    with contextlib.suppress(UnicodeError):
        yield text.replace("\\/", "/").encode("latin-1").decode("unicode_escape").encode("utf-8", "replace")
    for run in re.findall(rb"[A-Za-z0-9+/_-]{16,}", data):
        for start in range(4):
            yield base64.urlsafe_b64decode(run[start : len(run) - ((len(run) - start) % 4 == 1)] + b"==")
    for start in re.finditer(b"\x1f\x8b\x08", data):
        with contextlib.suppress(zlib.error):
            yield zlib.decompressobj(31).decompress(data[start.start() :])


for job in json.load(sys.stdin):
    with open(job["path"], "rb") as file:
        flows = list(FlowReader(file).stream())
        file.seek(0)
        layer = {file.read()}
    assert len(flows) == len(json.loads(*layer)["log"]["entries"]), job["name"]
    seen = set(layer)
    for _ in range(3):
        layer = {reading for data in layer for reading in readings(data)} - seen
        seen |= layer
    everything = b"\n".join(seen)
    left = [secret for secret in job["secrets"] if secret.encode() in everything]
    assert not left, (job["name"], left)
