"""The jobs in DuckDB."""

import duckdb

import peer


def read(file: str, columns: dict[str, str], options: str) -> str:
    plain = "header = false, auto_detect = false, quote = '', escape = ''"
    return f"read_csv({peer.sql_string(file)}, columns = {columns}, {plain}, {options})"


def lines(file: str, sql_type: str = "VARCHAR") -> str:
    return read(file, {"k": sql_type}, "delim = '\t'")


def first_fields(file: str, count: int) -> str:
    columns = {f"f{number}": "VARCHAR" for number in range(1, count + 1)}
    return read(file, columns, "delim = ' ', strict_mode = false")


def top(key: str, source: str) -> str:
    return f"SELECT count(*) AS n, {key} AS top_key FROM {source} GROUP BY top_key ORDER BY n DESC LIMIT 10"


def count_groups(source: str, having: str = "") -> str:
    return f"SELECT count(*) FROM (SELECT k FROM {source} GROUP BY k {having})"


def count_shared(first: str, second: str) -> str:
    return count_groups(f"{first} a SEMI JOIN {second} b USING (k)")


def daily_visitors(file: str) -> str:
    days = f"SELECT f4[2:12] AS d, count(DISTINCT f1) AS n FROM {first_fields(file, 4)} GROUP BY d"
    return f"SELECT strptime(d, '%d/%b/%Y')::DATE AS day, n FROM ({days}) ORDER BY day"


def sql(job: str, first: str, second: str = "") -> str:
    name = peer.sql_string(first)
    columns = dict.fromkeys(peer.CSV_COLUMNS, "VARCHAR")
    return {
        "where-top-url": top("f7", f"{first_fields(first, 9)} WHERE f9 = '404'"),
        "daily-visitors": daily_visitors(first),
        "jsonl-top-url": top("url", f"read_ndjson({name}, columns = {{url: 'VARCHAR'}})"),
        "csv-top-url": top(
            "url", f"read_csv({name}, columns = {columns}, header = true, auto_detect = false)"
        ),
        "log-top-ip": top("k[:instr(k, ' ') - 1]", lines(first)),
        "log-top-url": top("f7", first_fields(first, 7)),
        "flat-top-ip": top("k", lines(first)),
        "id64-distinct": count_groups(lines(first, "BIGINT")),
        "text-distinct": count_groups(lines(first)),
        "text-intersect": count_shared(lines(first), lines(second)),
        "int-once": count_groups(lines(first, "UINTEGER"), "HAVING count(*) = 1"),
        "int-intersect": count_shared(lines(first, "UINTEGER"), lines(second, "UINTEGER")),
    }[job]


def main() -> None:
    job, threads, files = peer.arguments()
    database = duckdb.connect(config={"threads": threads, "preserve_insertion_order": False})
    database.execute("SET enable_progress_bar = false")
    query = sql(job, *files)
    peer.report(lambda: database.execute(query).fetchall())


if __name__ == "__main__":
    main()
