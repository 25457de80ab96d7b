"""duckdb_table.py FOLDER OUT.parquet: the columns of `afterwire export` that DuckDB can make of HARs by itself.

It is told the members that it needs, so that it neither guesses a schema nor builds the bodies.
"""

import sys

import duckdb

PHASES = ["blocked", "dns", "connect", "ssl", "send", "wait", "receive"]

ENTRY = f"""STRUCT(
    pageref VARCHAR, startedDateTime TIMESTAMPTZ, "time" DOUBLE, serverIPAddress VARCHAR,
    request STRUCT(method VARCHAR, url VARCHAR, bodySize BIGINT),
    response STRUCT(
        status BIGINT, httpVersion VARCHAR, bodySize BIGINT, content STRUCT(size BIGINT, mimeType VARCHAR)),
    timings STRUCT({", ".join(f"{phase} DOUBLE" for phase in PHASES)}))"""

QUERY = f"""
    SELECT file, ordinal - 1 AS ordinal, entry.pageref AS page, entry.startedDateTime AS started,
        entry.request.method, entry.request.url,
        regexp_extract(entry.request.url, '://([^/?#]*)', 1) AS host,
        regexp_extract(entry.request.url, '://[^/?#]*([^?#]*)', 1) AS path,
        entry.response.status, entry.response.status NOT BETWEEN 100 AND 399 AS failed,
        split_part(entry.response.content.mimeType, ';', 1) AS media_type,
        entry.response.httpVersion AS protocol, entry.serverIPAddress AS server,
        entry.request.bodySize AS request_bytes, entry.response.content.size AS decoded_bytes,
        entry.response.bodySize AS transferred_bytes, entry."time" AS time_ms,
        {", ".join(f"nullif(entry.timings.{phase}, -1) AS {phase}_ms" for phase in PHASES)}
    FROM (
        SELECT filename AS file, unnest(log.entries) AS entry, generate_subscripts(log.entries, 1) AS ordinal
        FROM read_json($files, filename = true, columns = {{log: 'STRUCT(entries {ENTRY}[])'}}))"""


def main() -> None:
    folder, output = sys.argv[1:]
    duckdb.execute(f"COPY ({QUERY}) TO $output (FORMAT parquet)", {"files": f"{folder}/*.har", "output": output})


if __name__ == "__main__":
    main()
