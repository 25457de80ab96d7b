"""Finds the files behind the paths, and shares them out among Spark's tasks by size."""

import glob
import heapq
import math
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from pyspark.sql.datasource import InputPartition

# As Spark's own `spark.sql.files.maxPartitionBytes`.
BYTES_PER_SHARE = 128 << 20
# Opening a file takes about as long as reading this much.
OPENING_BYTES = 64 << 10
# A data source is not told how many cores the cluster has, so even a small table is split.
FEWEST_SHARES = 16


class File(NamedTuple):
    path: str
    size: int
    is_named: bool
    """Whether the user named it. One that was only found in a folder need not be a capture."""


@dataclass
class Share(InputPartition):
    """The files of one task."""

    files: list[File]


def find_files(paths: list[str]) -> list[File]:
    """Each file once, as `afterwire export` would find them. A path may also be a pattern, as `runs/*.har`."""
    files: list[File] = []
    seen: set[str] = set()
    for path in map(_local_path, paths):
        matches = [path] if os.path.exists(path) else sorted(glob.glob(path))
        if not matches:
            raise FileNotFoundError(f"{path} does not exist on the driver. Give a path that every machine has.")
        for match in matches:
            files.extend(_files_at(match, seen, is_named=True))
    return files


def _local_path(path: str) -> str:
    """`file:///data/runs` gives `/data/runs`."""
    path = re.sub(r"^file:(//)?(?=/)", "", path)
    if scheme := re.match(r"(\w+):/", path):
        raise ValueError(f"{scheme[1]}: paths are not read. Mount that storage at one path on every machine.")
    return os.path.abspath(path)


def _files_at(path: str, seen: set[str], *, is_named: bool) -> Iterator[File]:
    # A link may lead back to a folder that is being listed.
    real_path = os.path.realpath(path)
    if real_path in seen:
        return
    seen.add(real_path)

    if os.path.isdir(path):
        for name in sorted(os.listdir(path)):
            if not name.startswith("."):
                yield from _files_at(os.path.join(path, name), seen, is_named=False)
    elif os.path.isfile(path):
        yield File(path, os.path.getsize(path), is_named)
    elif not os.path.exists(path):
        # A link that leads nowhere, which the binary will report.
        yield File(path, 0, is_named)


def share_out(files: list[File], share_count: int | None) -> list[Share]:
    """Gives each file, the largest first, to the share that has least so far. No file is split."""
    if share_count is None:
        total_bytes = sum(file.size + OPENING_BYTES for file in files)
        share_count = max(FEWEST_SHARES, math.ceil(total_bytes / BYTES_PER_SHARE))
    shares = [Share([]) for _ in range(max(1, min(share_count, len(files))))]

    lightest_first = [(0, index) for index in range(len(shares))]
    for file in sorted(files, key=lambda file: file.size, reverse=True):
        load, index = lightest_first[0]
        shares[index].files.append(file)
        heapq.heapreplace(lightest_first, (load + file.size + OPENING_BYTES, index))
    for share in shares:
        share.files.sort()
    return shares
