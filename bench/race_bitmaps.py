#!/usr/bin/env python3
"""Races saved bitmaps against CRoaring, and prints a Markdown table.

Both are timed as whole processes, on the same values from a warm cache and with the same number of threads.
Times are shown only if the answers agree. The exit status is 1 if they do not, or if a contestant fails.
"""

import argparse
import os
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import heat
import process
import report
from contestants import BITSIFT_MEMORY, Track
from jobs import Job, M
from race import BUILD, add_common_options

DAYS = 30
USERS = 256 * M


@dataclass(frozen=True)
class BitmapTrack(Track):
    peer: list[str]  # its program and its job
    peer_files: list[str]
    result: str  # where bitsift saves its bitmap, if it does

    def run(self, contestant: str, output: process.Output) -> process.Run:
        if contestant != "bitsift":
            return process.run([*self.peer, str(self.threads), *self.peer_files])
        if not self.result:
            return super().run(contestant, output)
        Path(self.result).unlink(missing_ok=True)
        limits = ["--threads", str(self.threads), "--memory", BITSIFT_MEMORY]
        timed = process.run(
            [self.bitsift, *self.job.command.split(), *limits, *self.files, "-o", self.result]
        )
        return replace(timed, output=process.run([self.bitsift, "bitmap", "count", self.result]).output)


def race_build(options: argparse.Namespace, folder: Path) -> list[heat.Result]:
    values = str(folder / "values.u32")
    rows = str(round(100 * M * options.scale))
    process.run([options.bitsift, "gen", "ints", "--rows", rows, "--binary", "u32", "-o", values])
    os.sync()
    job = Job("build", (), "bitmap build --binary u32", "number", 10, ())
    peer = [options.peer, "build"]
    track = BitmapTrack(
        job, [values], options.threads, options.bitsift, peer, [values], str(folder / "built")
    )
    return [heat.race(track, ["croaring"], options.runs)]


def save_day(bitsift: str, users: int, stem: Path) -> None:
    """Each user is active with a chance of one in eight. Pieces keep this process small."""
    piece = 1 << 16
    raw = stem.with_suffix(".redis")
    with raw.open("wb") as file:
        for _ in range(max(1, users // 8 // piece)):
            a, b, c = (int.from_bytes(os.urandom(piece), "little") for _ in range(3))
            file.write((a & b & c).to_bytes(piece, "little"))
    process.run([bitsift, "bitmap", "import", "--as", "redis", str(raw), "-o", f"{stem}.bitmap"])
    process.run([bitsift, "bitmap", "export", "--as", "roaring", f"{stem}.bitmap", "-o", f"{stem}.roaring"])
    raw.unlink()


def race_days(options: argparse.Namespace, folder: Path) -> list[heat.Result]:
    stems = [folder / f"day{day}" for day in range(DAYS)]
    for stem in stems:
        save_day(options.bitsift, round(USERS * options.scale), stem)
    os.sync()
    ours, theirs = ([f"{stem}.{suffix}" for stem in stems] for suffix in ("bitmap", "roaring"))
    results = []
    for name, way, target in (("days", "load", 2), ("days-mapped", "map", 1)):
        job = Job(name, (), "bitmap op or --count", "number", target, ())
        track = BitmapTrack(job, ours, options.threads, options.bitsift, [options.peer, way], theirs, "")
        results.append(heat.race(track, ["croaring"], options.runs))
    return results


def show_four_billion(options: argparse.Namespace, folder: Path) -> list[heat.Result]:
    """It has no peer, so it prints its own line."""
    count, saved = round(4000 * M * options.scale), folder / "saved"
    pipeline = f'"$0" scatter {count} | "$1" bitmap build --binary u32 -m {BITSIFT_MEMORY} -j $2 -o "$3"'
    build = process.run(
        ["bash", "-c", pipeline, options.peer, options.bitsift, str(options.threads), str(saved)]
    )
    gets = [process.run([options.bitsift, "bitmap", "get", str(saved), "2654435761"]) for _ in range(20)]
    if (
        int(process.run([options.bitsift, "bitmap", "count", str(saved)]).output) != count
        or gets[0].output != "1\n"
    ):
        raise process.ProgramError("the saved bitmap does not hold the values that it was given")
    fastest = min(get.seconds for get in gets)
    print(
        f"{count:,} distinct values: built in {build.seconds:.1f} s and {build.peak_bytes / 2**20:,.0f} MiB, "
        f"saved in {saved.stat().st_size / 2**20:.1f} MiB; get takes {fastest * 1000:.1f} ms.\n"
    )
    return []


RACES: dict[str, Callable[[argparse.Namespace, Path], list[heat.Result]]] = {
    "build": race_build,
    "days": race_days,
    "four-billion": show_four_billion,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--only", choices=list(RACES), help="default: all")
    add(
        "--peer", default=str(BUILD / "peer_croaring"), metavar="PROGRAM", help="default: build/peer_croaring"
    )
    add_common_options(parser)
    add("--threads", type=int, default=len(os.sched_getaffinity(0)), metavar="N", help="default: all cores")
    options = parser.parse_args()

    results = []
    for name in [options.only] if options.only else RACES:
        folder = options.data / f"bitmap-{name}"
        folder.mkdir(parents=True, exist_ok=True)
        try:
            results += RACES[name](options, folder)
        finally:
            if not options.keep:
                shutil.rmtree(folder)
    print(report.table(results, ["bitsift", "croaring"]))
    print(
        f"\n{report.cpu_name()}, {options.threads} threads, scale {options.scale:g}, best of {options.runs}."
    )
    print(process.run([options.peer]).output, end="")
    return 1 if any(result.failed or not result.answers_agree for result in results) else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (OSError, process.ProgramError) as error:
        sys.exit(f"race: {error}")
