"""The jobs of the race. A new job is a row here and a query in the file of each peer that it names."""

from dataclasses import dataclass, replace
from typing import Literal

M = 1_000_000

# Jobs that differ only in how bitsift is asked, or in what the peers undo by themselves.
SAME_QUERY = {"key-top-ip": "log-top-ip", "key-top-url": "log-top-url", "gz-top-ip": "log-top-ip"}


@dataclass(frozen=True)
class Input:
    """A file made by `bitsift gen`."""

    kind: str
    rows: int
    distinct: int
    skew: float = 0
    seed: int = 1
    bits: int = 32
    through: tuple[str, ...] = ()  # a command that rewrites the generated file
    suffix: str = "txt"

    def scaled(self, scale: float) -> "Input":
        """Keys shrink with the rows, which keeps the share of repeats."""
        return replace(
            self, rows=max(1, round(self.rows * scale)), distinct=max(1, round(self.distinct * scale))
        )

    def gen_arguments(self) -> list[str]:
        return (
            f"gen {self.kind} --rows {self.rows} --distinct {self.distinct} --skew {self.skew} "
            f"--seed {self.seed} --bits {self.bits}"
        ).split()

    def file_name(self) -> str:
        return f"{self.kind}{self.bits}-n{self.rows}-d{self.distinct}-z{self.skew}-s{self.seed}.{self.suffix}"


@dataclass(frozen=True)
class Job:
    name: str
    inputs: tuple[Input, ...]
    command: str  # bitsift's, before the files
    answer: Literal["top", "number", "listing"]
    target: float  # how many times faster than the fastest peer
    peers: tuple[str, ...]  # the likeliest winner first, so that the others can be cut short


LOG = Input("log", 10 * M, distinct=4 * M, skew=1)
GZIP_LOG = replace(LOG, through=("gzip", "-c"), suffix="gz")
JSONL = Input("jsonl", 5 * M, distinct=4 * M, skew=1)
JSON_TO_CSV = r"""BEGIN { print "time,ip,method,url,status,bytes,agent" }
{ printf "%s,%s,%s,%s,%d,%d,\"%s\"\n", $4, $8, $12, $16, substr($19, 2), substr($21, 2), $24 }"""
CSV = replace(JSONL, rows=10 * M, through=("awk", '-F"', JSON_TO_CSV), suffix="csv")
IPS = Input("ips", 60 * M, distinct=30 * M, skew=0.2)
IDS = Input("ints", 50 * M, distinct=50 * M, bits=63)
INTS = Input("ints", 100 * M, distinct=200 * M)  # about 60 million occur once
QUERIES = Input("queries", 20 * M, distinct=20 * M)


def shaped(source: Input, name: str, program: str) -> Input:
    return replace(source, through=("awk", program), suffix=name)


HALVES = "{ a = substr($0, 1, 9) + 0; b = substr($0, 10) + 0 }"
# Inputs that nothing was tuned to. On these it is enough not to be behind.
SHAPES = {
    "sorted": replace(QUERIES, through=("env", "LC_ALL=C", "sort", "-S", "2G"), suffix="sorted"),
    "all-equal": replace(QUERIES, distinct=1),
    "all-distinct": shaped(QUERIES, "numbered", '{ print "distinct-key-number-" NR }'),
    "1kb-keys": shaped(
        replace(QUERIES, rows=M), "long", "{ while (length < 1000) $0 = $0 $0; print substr($0, 1, 1000) }"
    ),
    "ipv6": shaped(
        replace(IDS, rows=20 * M),
        "ipv6",
        HALVES + r'{ printf "2001:db8:%x:%x::%x:%x\n", a % 65535, a / 65536, b % 65535, b / 65536 % 65535 }',
    ),
    "uuids": shaped(
        replace(IDS, rows=20 * M),
        "uuid",
        HALVES + r'{ printf "%08x-%04x-4%03x-a000-0000%08x\n", a, b % 65536, a % 4096, b % 2147483647 }',
    ),
}
SAME_QUERY |= dict.fromkeys(SHAPES, "text-distinct")

CLICKHOUSE_FIRST = ("clickhouse", "polars", "duckdb")
POLARS_FIRST = ("polars", "clickhouse", "duckdb")

JOBS = (
    Job("log-top-ip", (LOG,), "top -f 1", "top", 4, CLICKHOUSE_FIRST),
    Job("log-top-url", (LOG,), "top -f 7", "top", 3, CLICKHOUSE_FIRST),
    Job("key-top-ip", (LOG,), "top --key ip", "top", 3, CLICKHOUSE_FIRST),
    Job("key-top-url", (LOG,), "top --key url", "top", 3, CLICKHOUSE_FIRST),
    Job("where-top-url", (LOG,), "top --key url --where status=404", "top", 3, CLICKHOUSE_FIRST),
    Job("daily-visitors", (LOG,), "distinct --count --key ip --by day", "number", 3, CLICKHOUSE_FIRST),
    Job("gz-top-ip", (GZIP_LOG,), "top -f 1", "top", 1.5, CLICKHOUSE_FIRST),
    Job("jsonl-top-url", (JSONL,), "top --key url", "top", 3, CLICKHOUSE_FIRST),
    Job("csv-top-url", (CSV,), "top --key url", "top", 3, POLARS_FIRST),
    Job("flat-top-ip", (IPS,), "top", "top", 10, CLICKHOUSE_FIRST),
    Job("id64-distinct", (IDS,), "distinct --count", "number", 8, POLARS_FIRST),
    Job("text-distinct", (QUERIES,), "distinct --count", "number", 7, CLICKHOUSE_FIRST),
    Job("text-sorted", (QUERIES,), "distinct", "listing", 5, ("sort",)),
    Job("text-dedup", (QUERIES,), "dedup", "listing", 10, ("mawk",)),
    Job(
        "text-intersect",
        (QUERIES, replace(QUERIES, seed=2)),
        "intersect --count",
        "number",
        4,
        CLICKHOUSE_FIRST,
    ),
    Job("int-once", (INTS,), "once --count", "number", 25, POLARS_FIRST),
    Job("int-intersect", (INTS, replace(INTS, seed=2)), "intersect --count", "number", 20, POLARS_FIRST),
    *(
        Job(name, (shape,), "distinct --count", "number", 1, CLICKHOUSE_FIRST)
        for name, shape in SHAPES.items()
    ),
)

# The jobs of the README's chart, with their labels.
HEADLINE = {
    "key-top-ip": "top clients of a log",
    "where-top-url": "top URLs with status 404",
    "daily-visitors": "daily visitors",
    "gz-top-ip": "top clients of one gzip stream",
    "jsonl-top-url": "top of a JSON member",
    "csv-top-url": "top of a CSV column",
    "id64-distinct": "distinct 64-bit ids",
    "text-distinct": "distinct texts",
    "text-intersect": "intersection of texts",
    "int-once": "integers seen once",
    "int-intersect": "intersection of integers",
}
