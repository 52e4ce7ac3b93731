#!/usr/bin/env python3
"""Times each command on the clients of logs of 1 MB, 1 GB and 10 GB, and prints a Markdown table.

Each is read from a file, from a pipe, and from memory by the library. With --avx2 the library uses no better
instructions. The budget is 1 GiB, and the answer is discarded.
"""

import argparse
import shlex
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import process
import report
from jobs import LOG
from race import add_common_options, generated_inputs

ROWS = {"1 MB": 6_000, "1 GB": 6_000_000, "10 GB": 60_000_000}
QUESTIONS = ("top", "count", "distinct", "once", "dedup")
SETS = ("intersect", "union", "diff", "xor")
# In order, since some read what others leave. The log follows each.
COMMANDS = {
    **{name: f"{name} --key ip" for name in QUESTIONS},
    **{name: f"{name} --key ip {{log}}" for name in SETS},
    "filter": "filter --key ip --in {folder}/list",
    "bloom build": "bloom build --key ip -o {folder}/bloom",
    "bloom probe": "bloom probe {folder}/bloom --key ip",
    "bitmap build": "bitmap build --key bytes -o {folder}/bitmap",
    "ring locate": "ring locate --key ip --nodes {folder}/nodes",
}


def time_commands(log: str, folder: Path, options: argparse.Namespace) -> dict[str, list[float]]:
    """The best times of each command, from the file and from a pipe."""
    process.run([options.bitsift, "once", "--key", "ip", log, "-o", str(folder / "list")])
    (folder / "nodes").write_text("".join(f"node-{number}\n" for number in range(100)))
    times = {}
    for name, template in COMMANDS.items():
        words = [word.format(log=log, folder=folder) for word in template.split()]
        command = [options.bitsift, *words, "--memory", "1G"]
        piped = ["sh", "-c", f"cat {shlex.quote(log)} | {shlex.join(command)} -"]
        times[name] = [
            min(process.run(way, "discard").seconds for _ in range(options.runs))
            for way in ([*command, log], piped)
        ]
    return times


def time_library(name: str, log: str, options: argparse.Namespace) -> float:
    program = [str(Path(options.bitsift).with_name("time_library")), name, log, *["avx2"] * options.avx2]
    return min(float(process.run(program).output) for _ in range(options.runs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_common_options(parser)
    parser.add_argument("--avx2", action="store_true", help="hold the library to AVX2")
    options = parser.parse_args()
    header = ["command"]
    rows = {name: [f"`{name}`"] for name in COMMANDS}
    for size, count in ROWS.items():
        with generated_inputs([replace(LOG, rows=count, distinct=count * 2 // 5)], options) as (log,):
            folder = options.data / "sweep"
            folder.mkdir(exist_ok=True)
            header += [size, "piped", "library"]
            for name, times in time_commands(log, folder, options).items():
                rows[name] += [f"{seconds:.3f}" for seconds in times]
            # Last, since its copy of the log may push the file out of the page cache.
            for name, row in rows.items():
                row.append(f"{time_library(name, log, options):.3f}" if name in QUESTIONS + SETS else "")
            shutil.rmtree(folder)
    print(report.markdown([header, *rows.values()]))


if __name__ == "__main__":
    try:
        main()
    except (OSError, process.ProgramError) as error:
        sys.exit(f"sweep: {error}")
