"""The jobs in ClickHouse, through chdb."""

from chdb.session import Session

import peer


def lines(file: str) -> str:
    return f"file({peer.sql_string(file)}, LineAsString, 'line String')"


def integers(file: str, bits: int) -> str:
    """Converting whole lines beats the TSV and CSV readers, as it does for addresses."""
    return f"(SELECT toUInt{bits}(line) AS k FROM {lines(file)})"


def top(key: str, file: str, where: str = "") -> str:
    return f"SELECT count() AS n, {key} AS k FROM {lines(file)} {where} GROUP BY k ORDER BY n DESC LIMIT 10"


def daily_visitors(file: str) -> str:
    """It groups by the date as written, which is right only because every line is in UTC."""
    day = "substring(line, position(line, '[') + 1, 11)"
    days = f"SELECT {day} AS d, uniqExact(substringIndex(line, ' ', 1)) AS n FROM {lines(file)} GROUP BY d"
    return f"SELECT toDate(parseDateTime(d, '%d/%b/%Y')) AS day, n FROM ({days}) ORDER BY day"


def count_once(source: str) -> str:
    return f"SELECT count() FROM (SELECT k FROM {source} GROUP BY k HAVING count() = 1)"


def count_shared(first: str, second: str, column: str) -> str:
    """This join gives one row per shared key, and beats IN followed by uniqExact."""
    return f"SELECT count() FROM {first} a INNER ANY JOIN {second} b USING {column}"


def sql(job: str, first: str, second: str = "") -> str:
    return {
        "log-top-ip": top("substringIndex(line, ' ', 1)", first),
        "log-top-url": top("splitByChar(' ', line, 7)[7]", first),
        "where-top-url": top("(splitByChar(' ', line, 9) AS f)[7]", first, "WHERE f[9] = '404'"),
        "daily-visitors": daily_visitors(first),
        # These two beat its JSON and CSV readers, but would misread a nested "url" or a quoted comma.
        "jsonl-top-url": top("simpleJSONExtractString(line, 'url')", first),
        "csv-top-url": top("splitByChar(',', line, 4)[4]", first),
        "flat-top-ip": top("toIPv4(line)", first),
        "id64-distinct": f"SELECT uniqExact(k) FROM {integers(first, 64)}",
        "text-distinct": f"SELECT uniqExact(line) FROM {lines(first)}",
        "text-intersect": count_shared(lines(first), lines(second), "line"),
        "int-once": count_once(integers(first, 32)),
        "int-intersect": count_shared(integers(first, 32), integers(second, 32), "k"),
    }[job]


def main() -> None:
    job, threads, files = peer.arguments()
    session = Session()
    settings = {
        "max_threads": threads,
        "max_parsing_threads": threads,
        # With so few threads, cutting the file up for them costs more than it saves.
        "input_format_parallel_parsing": int(threads > 2),
        # Never spill.
        "max_bytes_ratio_before_external_group_by": 0,
    }
    for name, value in settings.items():
        session.query(f"SET {name} = {value}")
    query = sql(job, *files)
    peer.report(lambda: [[line] for line in session.query(query, "TSVRaw").bytes().decode().splitlines()])
    session.close()


if __name__ == "__main__":
    main()
