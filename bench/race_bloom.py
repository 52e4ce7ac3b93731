#!/usr/bin/env python3
"""Races `bitsift bloom` against DCSO's `bloom`, and prints a Markdown table.

Each builds a filter of 20 million queries at a rate of 1%, and prints those of 20 million more that it may
hold. Both are told the capacity, except in the rows that say otherwise. Before any time is shown, each filter
must find every key that it was given, and keep its rate.
"""

import argparse
import shlex
import sys
from dataclasses import replace

import process
import report
from contestants import BITSIFT_MEMORY
from heat import Result, Score
from jobs import QUERIES
from race import add_common_options, generated_inputs

RATE = 0.01
TARGET = 30


def shell(script: str, output: process.Output = "text") -> process.Run:
    return process.run(["bash", "-o", "pipefail", "-c", script], output)


def score(script: str, runs: int) -> Score:
    timed = [shell(script, "discard") for _ in range(runs)]
    return Score(min(run.seconds for run in timed), max(run.peak_bytes for run in timed), runs)


def race(options: argparse.Namespace, keys: str, probes: str, saved: str) -> list[Result]:
    bitsift = shlex.quote(options.bitsift)
    ours = f"--memory {BITSIFT_MEMORY}"
    rows = int(shell(f"wc -l < {keys}").output)
    capacity = int(shell(f"{bitsift} distinct --count {keys}").output)
    present = int(shell(f"{bitsift} filter --count --in {keys} {probes}").output)
    absent = int(shell(f"wc -l < {probes}").output) - present

    def check(name: str, probe: str) -> None:
        found = [int(shell(f"{probe} < {path} | wc -l").output) for path in (keys, probes)]
        if found[0] != rows or not 0 <= found[1] - present <= 1.1 * RATE * absent:
            sys.exit(f"race: {name} found {found[0]} of {rows} keys, and {found[1]} probes for {present}")

    probe = f"bloom check {saved}"
    their_build = score(f"bloom create -p {RATE} -n {capacity} {saved} < {keys}", options.runs)
    check("DCSO", probe)
    their_probe = score(f"{probe} < {probes}", options.runs)

    build = f"{bitsift} bloom build {ours} --fpr {RATE} -o {saved}"
    probe = f"{bitsift} bloom probe {ours} {saved}"
    results = []
    for job, script, theirs in (
        ("build, sized from the input", f"{build} {keys}", their_build),
        ("build from a pipe", f"cat {keys} | {build} --capacity {capacity}", their_build),
        ("build", f"{build} --capacity {capacity} {keys}", their_build),
        ("probe", f"{probe} {probes}", their_probe),
        ("probe from a pipe", f"cat {probes} | {probe}", their_probe),
    ):
        results.append(Result(job, TARGET, {"bitsift": score(script, options.runs), "DCSO bloom": theirs}))
        check("bitsift", probe)
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_common_options(parser)
    options = parser.parse_args()
    saved = options.data / "race.bloom"
    with generated_inputs((QUERIES, replace(QUERIES, seed=2)), options) as files:
        try:
            results = race(options, *map(shlex.quote, (*files, str(saved))))
        finally:
            saved.unlink(missing_ok=True)
    print(report.table(results, ["bitsift", "DCSO bloom"]))
    print(f"\n{report.cpu_name()}, scale {options.scale:g}, best of {options.runs}.")


if __name__ == "__main__":
    try:
        main()
    except (OSError, process.ProgramError) as error:
        sys.exit(f"race: {error}")
