"""What the peer_NAME.py scripts share. Each is run as `peer_NAME.py JOB THREADS FILE...`."""

import json
import sys
import time
from collections.abc import Callable, Iterable

Rows = Iterable[Iterable[object]]

CSV_COLUMNS = ("time", "ip", "method", "url", "status", "bytes", "agent")


def arguments() -> tuple[str, int, list[str]]:
    job, threads, *files = sys.argv[1:]
    return job, int(threads), files


def sql_string(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def report(query: Callable[[], Rows]) -> None:
    """Times the query alone, and prints its time with its rows as bitsift would print them."""
    start = time.perf_counter()
    rows = query()
    seconds = time.perf_counter() - start
    answer = "".join("\t".join(map(str, row)) + "\n" for row in rows)
    print(json.dumps({"seconds": seconds, "answer": answer}))
