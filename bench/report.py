"""The results as Markdown."""

import platform
from collections.abc import Sequence
from pathlib import Path

from heat import Result


def cpu_name() -> str:
    for line in Path("/proc/cpuinfo").read_text().splitlines():
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.machine()


def cell(result: Result, contestant: str) -> str:
    if score := result.scores.get(contestant):
        return f"{score.seconds:.2f} s, {score.peak_bytes / 2**20:,.0f} MiB"
    return "failed" if contestant in result.failed else ""


def verdict(result: Result) -> str:
    if not result.answers_agree:
        return "answers differ"
    ratio = result.ratio()
    if ratio is None:
        return "no race"
    return "met" if ratio >= result.target else "missed"


def table(results: list[Result], contestants: list[str]) -> str:
    rows = [["job", *contestants, "ratio", "target", "result"]]
    for result in results:
        ratio = result.ratio()
        cells = [cell(result, contestant) for contestant in contestants]
        rows.append(
            [result.job, *cells, f"{ratio:.1f}x" if ratio else "", f"{result.target:g}x", verdict(result)]
        )
    return markdown(rows)


def markdown(header_and_rows: Sequence[Sequence[str]]) -> str:
    header, *body = header_and_rows
    rows = [header, ["---"] * len(header), *body]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in rows)
