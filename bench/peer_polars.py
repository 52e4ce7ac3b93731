"""The jobs in Polars, which takes its thread count from POLARS_MAX_THREADS.

Polars sorts integers faster than it hashes them, so the integer jobs sort and compare neighbours.
"""

from collections.abc import Callable
from ipaddress import IPv4Address
from typing import Any

import polars as pl

import peer

KEY = pl.col("k")
STARTS_RUN = KEY.ne_missing(KEY.shift(1))
ENDS_RUN = KEY.ne_missing(KEY.shift(-1))


def scan(file: str, schema: dict[str, type[pl.DataType]], separator: str = "\t") -> pl.LazyFrame:
    return pl.scan_csv(
        file,
        schema=schema,
        separator=separator,
        has_header=False,
        quote_char=None,
        truncate_ragged_lines=True,
        extra_columns="ignore",
    )


def rows(query: pl.LazyFrame) -> list[tuple[Any, ...]]:
    return query.collect(engine="streaming").rows()


def top(keys: pl.LazyFrame) -> list[tuple[Any, ...]]:
    return rows(keys.group_by(KEY).len().sort("len", descending=True).head(10).select("len", KEY))


def fields(file: str, count: int) -> pl.LazyFrame:
    return scan(file, {f"f{number}": pl.String for number in range(1, count + 1)}, " ")


def top_field(file: str, number: int) -> peer.Rows:
    return top(fields(file, number).select(k=f"f{number}"))


def daily_visitors(file: str) -> peer.Rows:
    days = fields(file, 4).group_by(day=pl.col("f4").str.slice(1, 11)).agg(pl.col("f1").n_unique())
    return rows(days.with_columns(pl.col("day").str.to_date("%d/%b/%Y")).sort("day"))


def top_address(file: str) -> peer.Rows:
    a, b, c, d = map(pl.col, "abcd")
    addresses = scan(file, dict.fromkeys("abcd", pl.UInt32), ".").select(
        k=((a * 256 + b) * 256 + c) * 256 + d
    )
    return [(count, IPv4Address(address)) for count, address in top(addresses)]


def count_sorted(keys: pl.LazyFrame, wanted: pl.Expr) -> peer.Rows:
    return rows(keys.select(KEY.sort()).select(wanted.sum()))


def shared_integers(*files: str) -> peer.Rows:
    """With the file's number as a lowest bit, a shared key is an even value followed by the next odd one."""
    tagged = pl.concat(scan(file, {"k": pl.Int64}).select(KEY * 2 + tag) for tag, file in enumerate(files))
    return count_sorted(tagged, ((KEY & 1) == 1) & (KEY.shift(1) + 1 == KEY))


def shared_lines(*files: str) -> peer.Rows:
    first, second = (pl.scan_lines(file, name="k") for file in files)
    return first.join(second, on="k", how="semi").select(KEY.n_unique()).collect(engine="in-memory").rows()


QUERIES: dict[str, Callable[..., peer.Rows]] = {
    "log-top-ip": lambda file: top_field(file, 1),
    "log-top-url": lambda file: top_field(file, 7),
    "where-top-url": lambda file: top(fields(file, 9).filter(f9="404").select(k="f7")),
    "daily-visitors": daily_visitors,
    "jsonl-top-url": lambda file: top(pl.scan_ndjson(file, schema={"url": pl.String}).select(k="url")),
    "csv-top-url": lambda file: top(
        pl.scan_csv(file, schema=dict.fromkeys(peer.CSV_COLUMNS, pl.String)).select(k="url")
    ),
    "flat-top-ip": top_address,
    "id64-distinct": lambda file: count_sorted(scan(file, {"k": pl.Int64}), STARTS_RUN),
    "text-distinct": lambda file: rows(pl.scan_lines(file, name="k").select(KEY.n_unique())),
    "text-intersect": shared_lines,
    "int-once": lambda file: count_sorted(scan(file, {"k": pl.UInt32}), STARTS_RUN & ENDS_RUN),
    "int-intersect": shared_integers,
}


def main() -> None:
    job, _, files = peer.arguments()
    peer.report(lambda: QUERIES[job](*files))


if __name__ == "__main__":
    main()
