"""The results as Markdown."""

import platform
from collections.abc import Sequence
from pathlib import Path

from heat import Result
from jobs import HEADLINE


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


def chart(results: list[Result]) -> str:
    """A bar for each job's ratio, as SVG that reads on a light page and on a dark one."""
    left, row, widest = 220, 24, 330
    ratios = [(result, ratio) for result in results if (ratio := result.ratio())]
    unit = widest / max((ratio for _, ratio in ratios), default=1)
    height = row * (len(ratios) + 1)
    shapes = []
    for number, (result, ratio) in enumerate(ratios):
        top = number * row
        times = f"{result.scores['bitsift'].seconds:.2f} s against {result.fastest_peer_seconds():.2f} s"
        shapes += [
            f'<text x="{left - 8}" y="{top + 16}" text-anchor="end">{HEADLINE[result.job]}</text>',
            f'<rect x="{left}" y="{top + 3}" width="{ratio * unit:.0f}" height="17" fill="#2f81f7"/>',
            f'<text x="{left + ratio * unit + 6:.0f}" y="{top + 16}"><tspan font-weight="bold">{ratio:.1f}x'
            f"</tspan>  {times}</text>",
        ]
    shapes += [
        f'<path d="M{left + unit:.0f} 0V{height - 18}" stroke="#768390" stroke-dasharray="3"/>',
        f'<text x="{left + unit:.0f}" y="{height - 5}" text-anchor="middle">the fastest peer</text>',
    ]
    start = f'<svg xmlns="http://www.w3.org/2000/svg" width="760" height="{height}" fill="#768390"'
    return "\n".join([f'{start} font-family="sans-serif" font-size="13">', *shapes, "</svg>\n"])


def markdown(header_and_rows: Sequence[Sequence[str]]) -> str:
    header, *body = header_and_rows
    rows = [header, ["---"] * len(header), *body]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in rows)
