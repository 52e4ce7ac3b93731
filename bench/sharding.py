#!/usr/bin/env python3
"""Measures bitsift-mpi, split and ring against their targets, and prints a Markdown table.

Every input is read from a warm cache, the two sides of a ratio take turns, and the best run of each counts.
Answers are compared first; the exit status is 1 if any differ.
"""

import argparse
import json
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import process
import report
from jobs import IDS, JOBS, LOG, QUERIES, M
from race import add_common_options, generated_inputs

Row = tuple[str, str, str, str, str]
HEADER = ("measure", "bitsift", "against", "result", "target")
# One machine needs no network, and looking for one would be most of the start.
MPIRUN = ["mpirun", "--allow-run-as-root", "--mca", "pml", "ob1", "--mca", "btl", "self,vader", "-n", "2"]


def best_of(options: argparse.Namespace, *sides: Callable[[], float]) -> list[float]:
    turns = [[side() for side in sides] for _ in range(options.runs)]
    return [min(times) for times in zip(*turns, strict=True)]


def seconds(command: Sequence[str]) -> float:
    return process.run(command, "discard").seconds


def require_equal(first: str, second: str, what: str) -> None:
    if first != second:
        raise process.ProgramError(f"{what}: the answers differ")


def measure_ranks(options: argparse.Namespace) -> Iterator[Row]:
    """Both sides have two cores and 1 GiB in all."""
    program = [*MPIRUN, f"{options.bitsift}-mpi"]
    (launch,) = best_of(options, lambda: seconds([*program, "--version"]))
    yield "mpirun, doing nothing", f"{launch:.3f} s", "", "", ""
    for job in JOBS:
        if job.name not in ("log-top-ip", "text-intersect"):
            continue
        with generated_inputs(job.inputs, options) as files:
            question = [*job.command.split(), *files]
            one = [options.bitsift, *question, "-j", "2", "-m", "1G"]
            two = [*program, *question, "-j", "1", "-m", "512M"]
            require_equal(process.run(one).output, process.run(two).output, job.name)
            alone, ranks = best_of(options, partial(seconds, one), partial(seconds, two))
        for name, time in ((job.name, ranks), (f"{job.name}, less the launch", ranks - launch)):
            yield (
                f"2 ranks: {name}",
                f"{time:.3f} s",
                f"2 threads: {alone:.3f} s",
                f"{alone / time:.0%}",
                "80%",
            )


def measure_split(options: argparse.Namespace) -> Iterator[Row]:
    copy = options.data / "copy"
    parts = options.data / "parts"

    def clear() -> None:
        copy.unlink(missing_ok=True)
        shutil.rmtree(parts, ignore_errors=True)

    def seconds_afresh(command: Sequence[str]) -> float:
        clear()
        return seconds(command)

    for name, source, key in (("log", LOG, ["-f", "1"]), ("queries", QUERIES, []), ("ids", IDS, [])):
        with generated_inputs([source], options) as (file,):
            for count in ("16", "1000"):
                split = [options.bitsift, "split", *key, file, "--parts", count, "-o", str(parts), "-m", "1G"]
                cp = ["cp", "--reflink=never", file, str(copy)]
                try:
                    copying, splitting = best_of(
                        options, partial(seconds_afresh, cp), partial(seconds_afresh, split)
                    )
                    tops = [
                        process.run([options.bitsift, "top", *key, path]).output
                        for path in (file, str(parts))
                    ]
                finally:
                    clear()
                require_equal(tops[0], tops[1], f"split of {name}")
                ratio = f"{copying / splitting:.0%}"
                yield (
                    f"split: {name}, {count} parts",
                    f"{splitting:.2f} s",
                    f"cp: {copying:.2f} s",
                    ratio,
                    "50%",
                )


def measure_ring(options: argparse.Namespace) -> Iterator[Row]:
    def nodes(count: int) -> str:
        path = options.data / f"{count}.nodes"
        path.write_text("".join(f"cache-{node}:11211\n" for node in range(count)))
        return str(path)

    locate = [options.bitsift, "ring", "locate", "-j", "2", "-m", "1G", "--nodes"]
    large = process.run([*locate, nodes(130_000)])
    figures = f"{large.seconds:.2f} s, {large.peak_bytes / 2**20:.0f} MiB"
    yield "a ring of 130,000 nodes", figures, "", "", "5 s, 1 GiB"

    with generated_inputs([QUERIES], options) as (file,):
        for scheme in ("ketama", "jump"):
            (time,) = best_of(options, partial(seconds, [*locate, nodes(100), "--scheme", scheme, file]))
            rate = f"{QUERIES.scaled(options.scale).rows / time / M:.0f}M keys/s"
            yield f"ring locate: 100 nodes, {scheme}", f"{time:.2f} s", "", rate, "10M keys/s"

    for scheme in ("ketama", "jump"):
        plan = [options.bitsift, "ring", "plan", "--json", "--scheme", scheme, "--from", nodes(100)]
        totals = json.loads(process.run([*plan, "--to", nodes(101)]).output.partition("\n")[0])
        moved, modulo = (f"{totals[name] / totals['keys']:.2%}" for name in ("moved", "moved_by_modulo"))
        yield f"keys moved by a 101st node, {scheme}", moved, f"modulo: {modulo}", "", "0.99%"
    for path in options.data.glob("*.nodes"):
        path.unlink()


def main() -> None:
    groups = {"ranks": measure_ranks, "split": measure_split, "ring": measure_ring}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"default: all of {', '.join(groups)}")
    add_common_options(parser)
    options = parser.parse_intermixed_args()
    if unknown := set(options.groups) - set(groups):
        parser.error(f"'{unknown.pop()}' is not one of {', '.join(groups)}")
    options.data.mkdir(parents=True, exist_ok=True)
    rows = [row for name in options.groups or groups for row in groups[name](options)]
    print(report.markdown([HEADER, *rows]))
    print(f"\n{report.cpu_name()}, scale {options.scale:g}, best of {options.runs}.")


if __name__ == "__main__":
    try:
        main()
    except (OSError, process.ProgramError) as error:
        sys.exit(f"sharding: {error}")
