"""Holds the tables of a folder against its `stats`, with readers that are not ours.

Run it where `calls.parquet`, `calls.csv`, `calls.jsonl` and `stats.json` are. It prints the answers to the SQL of the
page in its argument, as JSON.
"""

import json
import re
import sys
from pathlib import Path

import duckdb
import pyarrow
from pyarrow import compute, parquet

PERCENTILES = {"min": 0, "p50": 50, "p90": 90, "p95": 95, "p99": 99, "max": 100}


def expected_figures(group):
    times = group["time_ms"] or dict.fromkeys(PERCENTILES)
    return (group["calls"], group["failed"], group["bytes"], *(times[name] for name in PERCENTILES))


def check_with_duckdb(table, stats):
    percentiles = ", ".join(f"quantile_disc(time_ms, {percent / 100})" for percent in PERCENTILES.values())
    figures = f"count(*), count(*) FILTER (failed), coalesce(sum(response_bytes), 0), {percentiles}"
    assert duckdb.sql(f"SELECT {figures} FROM '{table}'").fetchall() == [expected_figures(stats)], table

    for column, groups, key in [("file", "files", "file"), ("host", "hosts", "name")]:
        rows = duckdb.sql(f"SELECT {column}, {figures} FROM '{table}' GROUP BY ALL").fetchall()
        found = {row[0]: row[1:] for row in rows}
        expected = {group[key]: expected_figures(group) for group in stats[groups] if group["calls"]}
        assert expected and found == expected, (table, found, expected)


def check_with_pyarrow(stats):
    table = parquet.read_table("calls.parquet")
    assert table.schema.field("started").type == pyarrow.timestamp("us", "UTC")
    assert table.schema.field("status").type == pyarrow.int64()
    assert table.schema.field("failed").type == pyarrow.bool_()
    assert table.schema.field("url").type == pyarrow.string()
    assert table["dns_ms"].null_count > 0

    times = table["time_ms"].drop_null().sort().to_pylist()
    ranks = [max(1, -(-len(times) * percent // 100)) for percent in PERCENTILES.values()]
    sums = [compute.sum(table[name]).as_py() for name in ("failed", "response_bytes")]
    assert (table.num_rows, *sums, *(times[rank - 1] for rank in ranks)) == expected_figures(stats)


stats = json.loads(Path("stats.json").read_text())
for table in ("calls.parquet", "calls.csv", "calls.jsonl"):
    check_with_duckdb(table, stats)
check_with_pyarrow(stats)

queries = re.findall(r"```sql\n(.*?)```", Path(sys.argv[1]).read_text(), re.DOTALL)
print(json.dumps([duckdb.sql(query).fetchall() for query in queries], default=str))
