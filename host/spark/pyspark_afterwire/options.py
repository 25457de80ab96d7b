"""The options of `spark.read`, checked once on the driver."""

import json
from collections.abc import Mapping
from dataclasses import dataclass

MODES = ("PERMISSIVE", "DROPMALFORMED", "FAILFAST")


@dataclass(frozen=True)
class Options:
    paths: list[str]
    binary: str | None
    filter: str
    export_flags: list[str]
    """Those that `afterwire export` is given, such as `--bodies`."""
    mode: str
    corrupt_column: str | None
    partitions: int | None

    @classmethod
    def parse(cls, options: Mapping[str, str]) -> "Options":
        # Spark takes the names of options in any case.
        given = {name.lower(): value for name, value in options.items()}
        mode = given.get("mode", "PERMISSIVE").upper()
        if mode not in MODES:
            raise ValueError(f"The option mode is {mode!r}. Give one of {', '.join(MODES)}.")
        return cls(
            paths=_paths(given),
            binary=given.get("binary"),
            filter=given.get("filter", ""),
            export_flags=_export_flags(given),
            mode=mode,
            corrupt_column=given.get("columnnameofcorruptrecord"),
            partitions=_count(given, "partitions"),
        )


def _paths(given: Mapping[str, str]) -> list[str]:
    """`load("a")` sets `path`, and `load(["a", "b"])` sets `paths` to a JSON array."""
    paths: list[str] = json.loads(given.get("paths", "[]"))
    if "path" in given:
        paths.append(given["path"])
    if not paths:
        raise ValueError("No path was given. Pass a capture or a folder of them to load().")
    return paths


def _export_flags(given: Mapping[str, str]) -> list[str]:
    flags = []
    for side in ("request", "response"):
        names = [name.strip() for name in given.get(f"{side}headers", "").split(",")]
        flags += [f"--{side}-header={name}" for name in names if name]

    bodies = given.get("bodies", "false").lower()
    if bodies not in ("true", "false"):
        raise ValueError(f"The option bodies is {bodies!r}. Give true or false.")
    if bodies == "true":
        flags.append("--bodies")

    if "keylog" in given:
        flags.append(f"--keylog={given['keylog']}")
    if memory_mib := _count(given, "memorymib"):
        flags.append(f"--memory-mib={memory_mib}")
    return flags


def _count(given: Mapping[str, str], name: str) -> int | None:
    text = given.get(name)
    if text is None:
        return None
    if not text.isdecimal() or int(text) == 0:
        raise ValueError(f"The option {name} is {text!r}. Give a whole number above 0.")
    return int(text)
