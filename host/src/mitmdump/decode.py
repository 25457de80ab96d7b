"""Runs inside mitmdump: decodes the flow file on standard input with mitmproxy's own tnetstring decoder.

No state is migrated and nothing is printed, since an exception's text can quote the capture. The reply's
format is described in core/src/formats/flows/upstream.rs.
"""

import base64
import json
import os
import re
from collections.abc import Iterator
from typing import BinaryIO

from mitmproxy.io import tnetstring

NESTING = 64


def tagged(value: object, levels: int) -> object:
    """Return the value in a form that JSON keeps exactly."""
    if isinstance(value, list | dict):
        if levels == 0:
            raise ValueError("too deeply nested")
        if isinstance(value, list):
            return ["]", *(tagged(item, levels - 1) for item in value)]
        return ["}", *(tagged(item, levels - 1) for pair in value.items() for item in pair)]
    if isinstance(value, bytes):
        return [",", base64.b64encode(value).decode()]
    if isinstance(value, str):
        return [";", value]
    if value is None or isinstance(value, bool):
        return value
    return ["#" if isinstance(value, int) else "^", repr(value)]


def lines(capture: BinaryIO) -> Iterator[dict[str, object]]:
    size, offset = capture.seek(0, os.SEEK_END), 0
    while offset < size:
        capture.seek(offset)
        head = capture.read(13)
        # The length is checked here because the decoder allocates whatever it says.
        prefix = re.match(rb"(\d{1,12}):", head)
        if prefix is None:
            yield {"offset": offset, "error": "cut" if re.fullmatch(rb"\d{1,12}", head) else "malformed"}
            return
        length = prefix.end() + int(prefix[1]) + 1
        if offset + length > size:
            yield {"offset": offset, "error": "cut"}
            return
        line: dict[str, object] = {"offset": offset, "bytes": length}
        capture.seek(offset)
        try:
            line["flow"] = tagged(tnetstring.load(capture), NESTING)
        except (ValueError, TypeError, RecursionError):
            pass
        yield line
        offset += length
    yield {"offset": offset, "error": "end"}


def load(_loader: object) -> None:
    """Do the work as the addon is loaded, and exit before mitmdump goes any further."""
    status = 1
    try:
        with open(0, "rb") as capture, open(os.environ["AFTERWIRE_REPLY"], "w", encoding="ascii") as reply:
            for line in lines(capture):
                print(json.dumps(line, separators=(",", ":")), file=reply)
        status = 0
    except MemoryError:
        status = 3
    finally:
        os._exit(status)
