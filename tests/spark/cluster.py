"""A standalone Spark cluster on loopback: a master and two workers, each a process group of its own."""

import json
import os
import signal
import socket
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pyspark

LOOPBACK = "127.0.0.1"
WORKER_COUNT = 2
PATIENCE_SECONDS = 300


def wait_until(what: str, has_happened: Callable[[], bool]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not has_happened():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited in vain until {what}")
        time.sleep(0.05)


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as server:
        return int(server.getsockname()[1])


class Cluster:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.processes: list[subprocess.Popen[bytes]] = []
        self.port = free_port()
        self.web_port = free_port()
        self.url = f"spark://{LOOPBACK}:{self.port}"

    def start(self) -> None:
        self._start("master.Master", "--port", str(self.port), "--webui-port", str(self.web_port))
        for number in range(WORKER_COUNT):
            work_folder = str(self.folder / f"worker-{number}")
            self._start("worker.Worker", "--cores", "1", "--webui-port", "0", "--work-dir", work_folder, self.url)
        wait_until("the workers had joined", lambda: self.living_workers() == WORKER_COUNT)

    def _start(self, role: str, *arguments: str) -> None:
        launcher = Path(pyspark.__file__).parent / "bin" / "spark-class"
        command = [str(launcher), f"org.apache.spark.deploy.{role}", "--host", LOOPBACK, *arguments]
        # The master's REST server would listen on a fixed port.
        environment = {**os.environ, "SPARK_MASTER_OPTS": "-Dspark.master.rest.enabled=false"}
        with open(self.folder / f"{role}-{len(self.processes)}.log", "wb") as log:
            process = subprocess.Popen(command, env=environment, stdout=log, stderr=log, start_new_session=True)
        self.processes.append(process)

    def living_workers(self) -> int:
        try:
            with build_opener(ProxyHandler({})).open(f"http://{LOOPBACK}:{self.web_port}/json/") as answer:
                return int(json.load(answer)["aliveworkers"])
        except (OSError, ValueError):
            return 0

    def kill_last(self) -> None:
        """Kills the process that was started last. A worker's executor dies with it, as when a machine is lost."""
        process = self.processes.pop()
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()

    def stop(self) -> None:
        while self.processes:
            self.kill_last()
