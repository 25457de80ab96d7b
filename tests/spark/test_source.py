"""`./x test spark`: the installed package on a cluster, held against the binary in `AFTERWIRE`."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from cluster import LOOPBACK, Cluster, wait_until
from pyarrow import parquet
from pyspark.sql import SparkSession
from pyspark_afterwire.binary import export
from pyspark_afterwire.options import Options
from pyspark_afterwire.shares import File, share_out

ROOT = Path(__file__).parents[2]
BINARY = os.environ["AFTERWIRE"]
CAPTURE_COUNT = 1000
SOURCES = [
    "bookshop.har",
    "bookshop.har.zip",
    "weather.saz",
    "varied.mitm",
    "grpc-web.mitm",
    "wire/chromium-h1.pcap.gz",
    "wire/embedded-secrets.pcapng.gz",
    "wire/netlog-errors.netlog.json.gz",
]


def setUpModule():
    global folder, captures, damaged, cluster, spark
    folder = Path(unittest.enterModuleContext(tempfile.TemporaryDirectory()))
    captures = folder / "runs"
    for number in range(CAPTURE_COUNT):
        source = ROOT / "fixtures" / SOURCES[number % len(SOURCES)]
        run = captures / ("monday" if number % 5 else "tuesday")
        run.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, run / f"{number}-{source.name}")
    (captures / "notes.txt").write_text("Not a capture.")

    damaged = folder / "damaged"
    damaged.mkdir()
    shutil.copy(ROOT / "fixtures/bookshop.har", damaged / "good.har")
    (damaged / "bad.har").write_text("<html>Sign in to download</html>")

    os.environ.update(SPARK_LOCAL_IP=LOOPBACK, PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_DIRS=str(folder))
    cluster = Cluster(folder)
    unittest.addModuleCleanup(cluster.stop)
    cluster.start()
    settings = {
        "spark.files": BINARY,
        "spark.driver.host": LOOPBACK,
        "spark.log.level": "OFF",
        "spark.scheduler.minRegisteredResourcesRatio": "1",
        "spark.scheduler.maxRegisteredResourcesWaitingTime": "300s",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
        "spark.ui.enabled": "false",
        "spark.ui.liveUpdate.period": "0",
    }
    spark = SparkSession.builder.master(cluster.url).config(map=settings).getOrCreate()
    unittest.addModuleCleanup(spark.stop)


def afterwire(*arguments):
    return json.loads(subprocess.run([BINARY, *arguments, "--json"], capture_output=True, check=True).stdout)


def exported_rows(path, *arguments):
    table = folder / "expected.parquet"
    afterwire("export", path, *arguments, "--output", table)
    return rows_in_order(parquet.read_table(table))


def rows_in_order(table):
    return sorted(table.to_pylist(), key=lambda row: (row["file"], row["ordinal"]))


def load(path, **options):
    return spark.read.format("afterwire").options(**options).load(str(path))


class Reading(unittest.TestCase):
    def test_the_rows_are_those_of_export(self):
        rows = rows_in_order(load(captures).toArrow())
        self.assertEqual(len({row["file"] for row in rows}), CAPTURE_COUNT)
        self.assertTrue(rows == exported_rows(captures))

    def test_counts_and_percentiles_are_those_of_stats(self):
        load(captures).createOrReplaceTempView("calls")
        figures = "count(*), count_if(failed), percentile_disc(0.95) WITHIN GROUP (ORDER BY time_ms)"
        stats = afterwire("stats", captures)
        self.assertEqual(
            tuple(spark.sql(f"SELECT {figures} FROM calls").first()),
            (stats["calls"], stats["failed"], stats["time_ms"]["p95"]),
        )

    def test_the_manuals_questions_have_answers(self):
        manual = (ROOT / "docs/many.md").read_text()
        [program] = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
        names = {"spark": spark}
        exec(program.replace("/data/runs", str(captures)).replace(".show()", ".collect()"), names)
        self.assertEqual(sum(row.calls for row in names["by_day"].collect()), afterwire("stats", captures)["calls"])
        # Both runs are copies of the same captures.
        self.assertEqual(names["slower"].collect(), [])

    def test_options_filter_and_add_columns(self):
        capture = damaged / "good.har"
        rows = load(capture, filter="-method:GET", requestHeaders="Authorization, Accept", bodies=True).toArrow()
        flags = ["--request-header=Authorization", "--request-header=Accept", "--bodies"]
        self.assertGreater(len(rows), 0)
        self.assertEqual(rows_in_order(rows), exported_rows(capture, "-method:GET", *flags))

    def test_patterns_and_lists_of_paths_give_each_file_once(self):
        paths = [f"{damaged}/g*.har", f"file://{damaged}/good.har"]
        calls = spark.read.format("afterwire").schema("status long").load(paths)
        self.assertEqual(calls.count(), afterwire("stats", damaged / "good.har")["calls"])

    def test_a_wrong_option_or_path_is_named(self):
        for path, options, message in [
            (damaged, {"mode": "lenient"}, "Give one of PERMISSIVE"),
            (damaged, {"filter": "status:("}, "filter"),
            ("s3a://bucket/runs", {}, "Mount that storage"),
            (folder / "missing", {}, "does not exist on the driver"),
        ]:
            with self.subTest(message), self.assertRaisesRegex(Exception, message):
                load(path, **options).count()


class Sharing(unittest.TestCase):
    def test_a_large_file_gets_a_task_to_itself(self):
        sizes = [100, 30, 30, 20, 20]
        files = [File(f"/{index}.har", size << 20, True) for index, size in enumerate(sizes)]
        self.assertEqual([share.files for share in share_out(files, 2)], [files[:1], files[1:]])


class UnreadableFiles(unittest.TestCase):
    def test_by_default_one_is_a_row_with_its_name_and_the_reason(self):
        [row] = load(damaged, columnNameOfCorruptRecord="why").where("ordinal IS NULL").collect()
        self.assertEqual(row.file, str(damaged / "bad.har"))
        self.assertIn("no known capture", row.why)

    def test_dropmalformed_leaves_it_out(self):
        files = load(damaged, mode="DROPMALFORMED", partitions=1).select("file").distinct().collect()
        self.assertEqual([row.file for row in files], [str(damaged / "good.har")])

    def test_a_file_that_an_executor_lacks_fails_in_every_mode(self):
        options = Options.parse({"path": str(damaged), "mode": "DROPMALFORMED", "binary": BINARY})
        with self.assertRaisesRegex(FileNotFoundError, "not on this executor"):
            export(options, [str(damaged / "gone.har")], folder / "gone.parquet", skip_others=False)

    def test_failfast_names_it(self):
        with self.assertRaisesRegex(Exception, "bad.har cannot be read"):
            load(damaged, mode="FAILFAST").count()


# Last by its name, since it leaves the cluster with one worker.
class WorkerLost(unittest.TestCase):
    def test_the_rows_stay_the_same(self):
        tracker = spark.sparkContext.statusTracker()
        stages = []

        def is_under_way():
            stages[:] = [tracker.getStageInfo(stage) for stage in tracker.getActiveStageIds()]
            return any(stage.numCompletedTasks >= 2 and stage.numActiveTasks == 2 for stage in stages)

        with ThreadPoolExecutor() as background:
            table = background.submit(load(captures, partitions=32).toArrow)
            wait_until("both workers were reading", lambda: table.done() or is_under_way())
            cluster.kill_last()
            rows = rows_in_order(table.result())

        self.assertGreater(tracker.getStageInfo(stages[0].stageId).numFailedTasks, 0)
        self.assertEqual(cluster.living_workers(), 1)
        self.assertTrue(rows == exported_rows(captures))
