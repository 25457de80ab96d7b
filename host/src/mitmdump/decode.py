"""Runs inside mitmdump: decodes the flow file on standard input with mitmproxy's own tnetstring decoder.

The reply goes to the file that AFTERWIRE_REPLY names, as a line of JSON for each frame. Its format is described in
core/capture/src/formats/flows/mitmdump.rs. No flow is migrated to a newer version, and nothing is printed, since an
exception's text can quote the capture.
"""

import base64
import json
import os
import re
from collections.abc import Iterator
from typing import BinaryIO

from mitmproxy.io import tnetstring

# How deeply lists and dictionaries may nest in a flow.
MAX_NESTING = 64

# A frame is its payload's length, a colon, the payload and one byte for its type, as in `5:hello,`.
LENGTH_PREFIX = re.compile(rb"(\d{1,12}):")
LENGTH_WITHOUT_COLON = re.compile(rb"\d{1,12}")
MAX_PREFIX_BYTES = 13
TYPE_BYTES = 1

STANDARD_INPUT = 0

# Exit statuses. decode.rs knows the last.
SUCCESS = 0
FAILURE = 1
OUT_OF_MEMORY = 3


def tagged(value: object, levels_left: int) -> object:
    """Return the value in a form that JSON keeps exactly: a list that starts with its tnetstring type.

    `b"hi"` becomes `[",", "aGk="]`, and `{"a": 1}` becomes `["}", [";", "a"], ["#", "1"]]`. None and the booleans
    stay as they are.
    """
    if isinstance(value, list | dict) and levels_left == 0:
        raise ValueError("too deeply nested")
    if isinstance(value, list):
        return ["]", *(tagged(item, levels_left - 1) for item in value)]
    if isinstance(value, dict):
        keys_and_values = (item for pair in value.items() for item in pair)
        return ["}", *(tagged(item, levels_left - 1) for item in keys_and_values)]
    if isinstance(value, bytes):
        return [",", base64.b64encode(value).decode()]
    if isinstance(value, str):
        return [";", value]
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int):
        return ["#", repr(value)]
    return ["^", repr(value)]


def frame_line(capture: BinaryIO, offset: int, frame_bytes: int) -> dict[str, object]:
    """Return the reply's line for the frame at the offset. It has no `flow` if the frame does not decode."""
    line: dict[str, object] = {"offset": offset, "bytes": frame_bytes}
    capture.seek(offset)
    try:
        line["flow"] = tagged(tnetstring.load(capture), MAX_NESTING)
    except (ValueError, TypeError, RecursionError):
        pass
    return line


def reply_lines(capture: BinaryIO) -> Iterator[dict[str, object]]:
    """Yield a line for each frame, and a last one that says why there are no more."""
    file_bytes = capture.seek(0, os.SEEK_END)
    offset = 0
    while offset < file_bytes:
        # The length is checked here because the decoder allocates whatever it says.
        capture.seek(offset)
        head = capture.read(MAX_PREFIX_BYTES)
        prefix = LENGTH_PREFIX.match(head)
        if prefix is None:
            ends_within_length = LENGTH_WITHOUT_COLON.fullmatch(head)
            yield {"offset": offset, "error": "cut" if ends_within_length else "malformed"}
            return
        payload_bytes = int(prefix[1])
        frame_bytes = prefix.end() + payload_bytes + TYPE_BYTES
        if offset + frame_bytes > file_bytes:
            yield {"offset": offset, "error": "cut"}
            return
        yield frame_line(capture, offset, frame_bytes)
        offset += frame_bytes
    yield {"offset": offset, "error": "end"}


def load(_loader: object) -> None:
    """Do the work as mitmdump loads the addon, and exit before it goes any further."""
    status = FAILURE
    try:
        reply_path = os.environ["AFTERWIRE_REPLY"]
        with open(STANDARD_INPUT, "rb") as capture, open(reply_path, "w", encoding="ascii") as reply:
            for line in reply_lines(capture):
                print(json.dumps(line, separators=(",", ":")), file=reply)
        status = SUCCESS
    except MemoryError:
        status = OUT_OF_MEMORY
    finally:
        # Unlike sys.exit, this cannot be caught, and it ends the process before any exception is printed.
        os._exit(status)
