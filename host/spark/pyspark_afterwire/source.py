"""The data source: its columns are asked of the binary, and its rows come from the Parquet that the binary writes."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow
from pyarrow import parquet
from pyspark.sql.datasource import DataSource, DataSourceReader, InputPartition
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema
from pyspark.sql.types import StringType, StructType

from . import binary
from .options import Options
from .shares import Share, find_files, share_out

# A command line has room for only so many paths.
FILES_PER_RUN = 256
ROWS_PER_BATCH = 4096


class AfterwireDataSource(DataSource):
    """One row for each call, with the columns of `afterwire export`."""

    @classmethod
    def name(cls) -> str:
        return "afterwire"

    def schema(self) -> StructType:
        return _columns(Options.parse(self.options))

    def reader(self, schema: StructType) -> DataSourceReader:
        options = Options.parse(self.options)
        known_names = _columns(options).names
        for name in schema.names:
            if name not in known_names:
                raise ValueError(f"There is no column {name!r}. The columns are {', '.join(known_names)}.")
        return Reader(options, to_arrow_schema(schema, timezone="UTC"))


def _columns(options: Options) -> StructType:
    """Those of a capture without calls. So a later binary brings its new columns along."""
    with TemporaryDirectory() as folder:
        capture = Path(folder, "empty.har")
        capture.write_text('{"log": {"version": "1.2", "creator": {"name": "", "version": ""}, "entries": []}}')
        table = Path(folder, "empty.parquet")
        for unreadable in binary.export(options, [str(capture)], table, skip_others=False):
            raise RuntimeError(unreadable.reason)
        columns = from_arrow_schema(parquet.read_schema(table))
    if options.corrupt_column:
        columns.add(options.corrupt_column, StringType())
    return columns


class Reader(DataSourceReader):
    """Is made on the driver, and sent to each executor."""

    def __init__(self, options: Options, schema: pyarrow.Schema) -> None:
        self.options = options
        self.schema = schema

    def partitions(self) -> list[Share]:
        return share_out(find_files(self.options.paths), self.options.partitions)

    def read(self, partition: InputPartition) -> Iterator[pyarrow.RecordBatch]:
        assert isinstance(partition, Share)
        for is_named in (True, False):
            paths = [file.path for file in partition.files if file.is_named == is_named]
            for start in range(0, len(paths), FILES_PER_RUN):
                yield from self._read_files(paths[start : start + FILES_PER_RUN], skip_others=not is_named)

    def _read_files(self, paths: list[str], *, skip_others: bool) -> Iterator[pyarrow.RecordBatch]:
        with TemporaryDirectory() as folder:
            table = Path(folder, "calls.parquet")
            for unreadable in binary.export(self.options, paths, table, skip_others=skip_others):
                yield from self._follow_mode(unreadable)
            if table.exists():
                with parquet.ParquetFile(table) as rows:
                    yield from map(self._fit, rows.iter_batches(ROWS_PER_BATCH, use_threads=False))

    def _follow_mode(self, unreadable: binary.Unreadable) -> Iterator[pyarrow.RecordBatch]:
        """As Spark treats a line of CSV that it cannot read: a failure, a row of nulls, or nothing."""
        if self.options.mode == "FAILFAST":
            raise ValueError(f"{unreadable.file} cannot be read: {unreadable.reason}")
        if self.options.mode == "PERMISSIVE":
            row = {"file": unreadable.file}
            if self.options.corrupt_column:
                row[self.options.corrupt_column] = unreadable.reason
            yield self._fit(pyarrow.RecordBatch.from_pylist([row]))

    def _fit(self, batch: pyarrow.RecordBatch) -> pyarrow.RecordBatch:
        """`batch` with just the columns that Spark expects, in their order and their types."""
        columns = []
        for field in self.schema:
            if field.name in batch.schema.names:
                columns.append(batch.column(field.name).cast(field.type))
            else:
                columns.append(pyarrow.nulls(batch.num_rows, field.type))
        return pyarrow.RecordBatch.from_arrays(columns, schema=self.schema)
