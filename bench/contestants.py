"""How each contestant is started on a job."""

import json
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import process
from jobs import SAME_QUERY, Job

BITSIFT_MEMORY = "1G"
# The peers that are Python packages, each with its queries in peer_NAME.py.
PACKAGES = {"clickhouse": "chdb", "duckdb": "duckdb", "polars": "polars"}
PEERS = (*PACKAGES, "sort", "mawk")


@dataclass(frozen=True)
class Track:
    """What all contestants in one job share."""

    job: Job
    files: list[str]
    threads: int
    bitsift: str

    def run(self, contestant: str, output: process.Output) -> process.Run:
        threads = str(self.threads)
        if contestant == "bitsift":
            limits = ["--threads", threads, "--memory", BITSIFT_MEMORY]
            return process.run([self.bitsift, *self.job.command.split(), *limits, *self.files], output)
        if contestant == "sort":
            command = ["sort", "-u", "--parallel", threads, "-S", "60%", *self.files]
            return process.run(command, output, {"LC_ALL": "C"})
        if contestant == "mawk":
            return process.run(["mawk", "!s[$0]++", *self.files], output)
        script = str(Path(__file__).with_name(f"peer_{contestant}.py"))
        whole = process.run(
            [sys.executable, script, SAME_QUERY.get(self.job.name, self.job.name), threads, *self.files],
            variables={"POLARS_MAX_THREADS": threads},
        )
        query = json.loads(whole.output)
        return replace(whole, seconds=query["seconds"], output=query["answer"])


def version(contestant: str, bitsift: str) -> str:
    if package := PACKAGES.get(contestant):
        command = [sys.executable, "-c", f"import {package}; print('{package}', {package}.__version__)"]
    elif contestant == "mawk":
        command = ["sh", "-c", "mawk -W version 2>&1"]
    else:
        command = [bitsift if contestant == "bitsift" else contestant, "--version"]
    return process.run(command).output.partition("\n")[0]
