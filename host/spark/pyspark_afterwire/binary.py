"""Runs `afterwire export`. The binary reads each capture in its sandbox, and Python never opens one."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from typing import Any, NamedTuple

from pyspark import SparkFiles

from .options import Options

NAME = "afterwire"

# These are faults of the machine or of the moment. The task fails, so that Spark tries again and no rows go missing.
RETRIED_CODES = ("artifact_changed", "cancelled", "execution_failure", "provider_timeout", "provider_unavailable")


class Unreadable(NamedTuple):
    file: str
    reason: str


def export(options: Options, paths: list[str], table: Path, *, skip_others: bool) -> list[Unreadable]:
    """Writes the calls of `paths` to the Parquet file `table`. There is no such file if none of them could be read."""
    for path in paths:
        if not os.path.lexists(path):
            raise FileNotFoundError(f"{path} is not on this executor. Mount it at the same path on every machine.")

    # Spark gives a task one core.
    command = [_find(options), "export", "--json", "--jobs=1", f"--output={table}", *options.export_flags]
    if skip_others:
        command.append("--skip-others")
    # With a space in it, the last word is the filter whatever it looks like, and the one before it a path.
    command += [*paths, f" {options.filter}"]

    # Its warnings go to the executor's log.
    finished = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, check=False)
    if finished.returncode not in (0, 1) or not finished.stdout:
        raise RuntimeError(f"{command[0]} ended with status {finished.returncode}. The executor's log has its words.")

    report = json.loads(finished.stdout)
    if error := report.get("error"):
        report = error.get("details", {})
        if "unreadable" not in report:
            raise RuntimeError(_reason(error))
    for each in report["unreadable"]:
        if each["error"]["code"] in RETRIED_CODES:
            raise RuntimeError(f"{each['file']}: {_reason(each['error'])}")
    return [Unreadable(each["file"], _reason(each["error"])) for each in report["unreadable"]]


def _find(options: Options) -> str:
    """The binary that the options name, or else the one that came with `--files`, or else the one on `PATH`."""
    if options.binary:
        return options.binary
    shipped = SparkFiles.get(NAME)
    found = shipped if os.path.isfile(shipped) else shutil.which(NAME)
    if found is None:
        raise FileNotFoundError(f"There is no {NAME} on PATH. Send it with --files, or name it in the option binary.")
    return found


def _reason(error: dict[str, Any]) -> str:
    return f"{error['message']}. {error['remediation']['action']}"
