#!/usr/bin/env python3
"""Races bitsift against ClickHouse, DuckDB, Polars, sort and mawk, and prints a Markdown table.

All get the same files from a warm cache, and the same number of threads. bitsift is held to 1 GiB and timed
as a whole process; the peers have all the memory, and those in Python are timed for the query alone. Times
are shown only if the answers agree. The exit status is 1 if they do not, or if a contestant fails.

Peak memory is that of the whole process, and never reads below this script's own, about 18 MiB.
"""

import argparse
import json
import math
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

import heat
import process
import report
from contestants import BITSIFT_MEMORY, PEERS, Track, version
from jobs import HEADLINE, JOBS, Input

BUILD = Path(__file__).resolve().parent.parent / "build"


def add_common_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--bitsift", default=str(BUILD / "bitsift"), metavar="PROGRAM", help="default: build/bitsift")
    add("--data", type=Path, default=BUILD / "race-data", metavar="DIR", help="default: build/race-data")
    add("--scale", type=float, default=1, metavar="F", help="multiplies the size of every input")
    add("--runs", type=int, default=3, metavar="N", help="the best of this many counts (default: 3)")
    add("--keep", action="store_true", help="leave the inputs in DIR")


def parse_options() -> argparse.Namespace:
    names = [job.name for job in JOBS]
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("jobs", nargs="*", metavar="JOB", help=f"default: all of {', '.join(names)}")
    add_common_options(parser)
    add("--threads", type=int, default=len(os.sched_getaffinity(0)), metavar="N", help="default: all cores")
    add("--peers", default=",".join(PEERS), metavar="A,B", help="default: %(default)s")
    add("--json", type=Path, metavar="FILE", help="write the results here too")
    add("--svg", type=Path, metavar="FILE", help="draw the ratios here")
    options = parser.parse_intermixed_args()
    options.peers = [peer for peer in options.peers.split(",") if peer]
    for given, known in ((options.jobs, names), (options.peers, list(PEERS))):
        for name in given:
            if name not in known:
                parser.error(f"'{name}' is not one of {', '.join(known)}")
    if not (0 < options.scale < math.inf and options.runs > 0 and options.threads > 0):
        parser.error("--scale, --runs and --threads must be positive")
    return options


@contextmanager
def generated_inputs(sources: Sequence[Input], options: argparse.Namespace) -> Iterator[list[str]]:
    """Always made afresh, so that they match the generator and lie in the page cache."""
    options.data.mkdir(parents=True, exist_ok=True)
    inputs = [source.scaled(options.scale) for source in sources]
    paths: list[Path] = [options.data / source.file_name() for source in inputs]
    try:
        for source, path in zip(inputs, paths, strict=True):
            process.run([options.bitsift, *source.gen_arguments(), "-o", str(path)])
            if source.through:
                with path.open("rb") as generated:
                    path.unlink()
                    with path.open("wb") as rewritten:
                        subprocess.run(source.through, stdin=generated, stdout=rewritten, check=True)
            # Otherwise the kernel writes the file back while the first contestant runs.
            with path.open("rb") as file:
                os.fsync(file.fileno())
        yield [str(path) for path in paths]
    finally:
        if not options.keep:
            for path in paths:
                path.unlink(missing_ok=True)


def main() -> int:
    options = parse_options()
    jobs = [job for job in JOBS if job.name in options.jobs or not options.jobs]
    peers = [peer for peer in PEERS if peer in options.peers and any(peer in job.peers for job in jobs)]
    versions = {name: version(name, options.bitsift) for name in ("bitsift", *peers)}

    results = []
    for job in jobs:
        with generated_inputs(job.inputs, options) as files:
            track = Track(job, files, options.threads, options.bitsift)
            results.append(heat.race(track, [peer for peer in job.peers if peer in peers], options.runs))

    cpu = report.cpu_name()
    print(report.table(results, list(versions)))
    print(f"\n{cpu}, {options.threads} threads, scale {options.scale:g}, best of {options.runs}, ", end="")
    print(f"bitsift at `--memory {BITSIFT_MEMORY}`.\n{'; '.join(versions.values())}.")
    if options.svg:
        options.svg.write_text(report.chart([result for result in results if result.job in HEADLINE]))
    if options.json:
        setting = {"cpu": cpu, "threads": options.threads, "scale": options.scale, "versions": versions}
        rows = [
            {**asdict(result), "ratio": result.ratio(), "verdict": report.verdict(result)}
            for result in results
        ]
        options.json.write_text(json.dumps({**setting, "results": rows}, indent=2) + "\n")
    return 1 if any(result.failed or not result.answers_agree for result in results) else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (OSError, process.ProgramError) as error:
        sys.exit(f"race: {error}")
