"""Lists each entry's method, URL, status and time with one of Python's JSON readers.

usage: list_with.py orjson|simdjson FILE
"""

import importlib
import sys
from pathlib import Path


def main(reader: str, path: str) -> None:
    """Prints a line for each entry."""
    # Only the reader that is timed is imported.
    module = importlib.import_module(reader)
    if reader == "simdjson":
        har = module.Parser().load(path)
    else:
        har = module.loads(Path(path).read_bytes())
    for entry in har["log"]["entries"]:
        request = entry["request"]
        sys.stdout.write(f"{request['method']} {request['url']} {entry['response']['status']} {entry['time']}\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
