"""`spark.read.format("afterwire").load(path)`: the calls of many captures, as one table.

Spark finds the format by itself in an installed package that is named `pyspark_*` and has a `DefaultSource`.
"""

from .source import AfterwireDataSource

DefaultSource = AfterwireDataSource

__all__ = ["AfterwireDataSource", "DefaultSource"]
