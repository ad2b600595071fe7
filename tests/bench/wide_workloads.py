"""The wide set: many kinds of data and query, so that no one of them can be tuned for."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import polars as pl
from wide_tables import TABLES

Query = Callable[..., pl.LazyFrame]  # Of the workload's tables.


@dataclass(frozen=True)
class Workload:
    name: str
    sql: str  # Spark's, and the peers' too unless they have their own.
    duckdb: str = ""
    polars: Query | None = None
    verb: str = ""  # With {table} for each input.
    order: tuple[str, ...] = ()
    format: str = "parquet"
    compression: str = ""

    @property
    def tables(self) -> list[str]:
        names = re.findall(r"(?:FROM|JOIN) (\w+)", self.sql)
        return [name for name in dict.fromkeys(names) if name in TABLES]


def sort(name: str, table: str, keys: str) -> Workload:
    columns = tuple(keys.split(","))
    order = ", ".join(f"{key} NULLS FIRST" for key in columns)
    return Workload(
        f"sort-{name}",
        f"SELECT * FROM {table} ORDER BY {order}",
        polars=lambda frame: frame.sort(columns),
        verb=f"sort {{{table}}} --by {keys}",
        order=columns,
    )


def join(name: str, right: str, **keys: str) -> Workload:
    condition = " AND ".join(f"{left} = {other}" for left, other in keys.items())
    return Workload(
        f"join-{name}",
        f"SELECT * FROM sales JOIN {right} ON {condition}",
        polars=lambda sales, other: sales.join(
            other, left_on=list(keys), right_on=list(keys.values()), coalesce=False
        ),
        verb=f"join {{sales}} {{{right}}} --on {','.join(map('='.join, keys.items()))}",
    )


def convert(name: str, table: str, format: str = "parquet", compression: str = "") -> Workload:
    return Workload(
        name,
        f"SELECT * FROM {table}",
        verb=f"convert {{{table}}}",
        format=format,
        compression=compression,
    )


def group(name: str, table: str, keys: str, results: str, polars: Query | None = None) -> Workload:
    return Workload(name, f"SELECT {keys}, {results} FROM {table} GROUP BY {keys}", polars=polars)


def h2o_join(number: int, how: str, right: str, key: str) -> Workload:
    kept = {"small": [4], "medium": [1, 2, 4, 5], "big": [1, 2, 3, 4, 5, 6]}[right]
    columns = [f"{right}.id{place} AS right_id{place}" for place in kept if f"id{place}" != key]
    return Workload(
        f"h2o-join-{number}",
        f"SELECT x.*, {', '.join(columns)}, v2 FROM x {how} JOIN {right}"
        f" ON x.{key} = {right}.{key}",
    )


def window(name: str, call: str, polars: pl.Expr) -> Workload:
    return Workload(
        f"window-{name}",
        f"SELECT id, {call} AS result FROM sales",
        polars=lambda sales: sales.select("id", result=polars),
    )


def by_customer(value: pl.Expr) -> pl.Expr:
    return value.over("customer", order_by="id")


email, paid, day = map(pl.col, ["email", "paid", "day"])

WORKLOADS = [
    sort("string", "sales", "customer"),
    sort("decimal", "sales", "price"),
    sort("three-keys", "sales", "region,day,quantity"),
    sort("200-columns", "columns200", "c3"),
    sort("long-strings", "documents", "url"),
    sort("nested", "nested", "id"),
    sort("mostly-null", "sparse", "c0"),
    sort("presorted", "presorted", "k"),
    sort("reversed", "reversed", "k"),
    sort("one-row-group", "one_group", "id"),
    sort("zstd", "zstd", "id"),
    Workload("top-100", "SELECT * FROM sales ORDER BY id DESC LIMIT 100", order=("id",)),
    join("string", "customers", customer="name"),
    join("decimal", "prices", price="listed"),
    join("two-keys", "targets", region="area", day="target_day"),
    join("many-to-many", "offers", customer="offered_to"),
    Workload(
        "join-selective", "SELECT * FROM sales JOIN customers ON customer = name WHERE tier = 7"
    ),
    Workload(
        "join-range",
        "SELECT id, shift FROM sales JOIN shifts ON paid >= starts AND paid < ends",
        polars=lambda sales, shifts: sales.join_where(
            shifts, paid >= pl.col("starts"), paid < pl.col("ends")
        ).select("id", "shift"),
    ),
    group("h2o-group-1", "h2o", "id1", "sum(v1) AS v1"),
    group("h2o-group-2", "h2o", "id1, id2", "sum(v1) AS v1"),
    group("h2o-group-3", "h2o", "id3", "sum(v1) AS v1, avg(v3) AS v3"),
    group("h2o-group-4", "h2o", "id4", "avg(v1) AS v1, avg(v2) AS v2, avg(v3) AS v3"),
    group("h2o-group-5", "h2o", "id6", "sum(v1) AS v1, sum(v2) AS v2, sum(v3) AS v3"),
    group("h2o-group-6", "h2o", "id4, id5", "median(v3) AS middle, stddev(v3) AS spread"),
    group("h2o-group-7", "h2o", "id3", "max(v1) - min(v2) AS width"),
    Workload(
        "h2o-group-8",
        "SELECT id6, v3 FROM (SELECT id6, v3, row_number() OVER (PARTITION BY id6 ORDER BY v3 DESC)"
        " AS place FROM h2o) AS ranked WHERE place <= 2",
        polars=lambda h2o: h2o.group_by("id6").agg(pl.col("v3").top_k(2)).explode("v3"),
    ),
    Workload(
        "h2o-group-9",
        "SELECT id2, id4, pow(try_divide(covar_pop(v1, v2), stddev_pop(v1) * stddev_pop(v2)), 2)"
        " AS r2 FROM h2o GROUP BY id2, id4",
        duckdb="SELECT id2, id4, pow(corr(v1, v2), 2) AS r2 FROM h2o GROUP BY id2, id4",
        polars=lambda h2o: h2o.group_by("id2", "id4").agg(r2=pl.corr("v1", "v2") ** 2),
    ),
    group("h2o-group-10", "h2o", "id1, id2, id3, id4, id5, id6", "sum(v3) AS v3, count(*) AS n"),
    h2o_join(1, "INNER", "small", "id1"),
    h2o_join(2, "INNER", "medium", "id2"),
    h2o_join(3, "LEFT", "medium", "id2"),
    h2o_join(4, "INNER", "medium", "id5"),
    h2o_join(5, "INNER", "big", "id3"),
    group("group-decimal", "sales", "price", "count(*) AS n, sum(quantity) AS quantity"),
    group("group-mostly-null", "sparse", "c2", "count(c0) AS n, sum(c1) AS total"),
    group("group-small-files", "small_files", "region", "sum(price) AS total"),
    group("group-one-row-group", "one_group", "region, day", "sum(price) AS total"),
    Workload("distinct-count", "SELECT count(DISTINCT customer) AS n FROM sales"),
    group("distinct-by-group", "sales", "region", "count(DISTINCT price) AS n"),
    Workload("distinct-rows", "SELECT DISTINCT region, day, quantity FROM sales"),
    window(
        "lag",
        "lag(price) OVER (PARTITION BY customer ORDER BY id)",
        by_customer(pl.col("price").shift()),
    ),
    window(
        "running-sum",
        "sum(quantity) OVER (PARTITION BY customer ORDER BY id)",
        by_customer(pl.col("quantity").cum_sum()),
    ),
    window("share", "avg(quantity) OVER (PARTITION BY day)", pl.mean("quantity").over("day")),
    Workload(
        "string-functions",
        "SELECT upper(note) AS loud, length(note) AS n, replace(email, '.org', '.net') AS moved,"
        " concat(substr(note, 1, 5), '-', split_part(email, '@', 2)) AS tag FROM notes",
    ),
    Workload("string-like", "SELECT id FROM documents WHERE body LIKE '%trout eddy%pool%'"),
    Workload(
        "regex-extract",
        "SELECT regexp_extract(email, '([0-9]+)@([a-z]+)', 2) AS host FROM notes",
        polars=lambda notes: notes.select(
            host=email.str.extract("([0-9]+)@([a-z]+)", 2).fill_null("")
        ),
    ),
    Workload(
        "regex-replace",
        "SELECT regexp_replace(email, '[0-9]+', '#') AS masked FROM notes",
        duckdb="SELECT regexp_replace(email, '[0-9]+', '#', 'g') AS masked FROM notes",
        polars=lambda notes: notes.select(masked=email.str.replace_all("[0-9]+", "#")),
    ),
    Workload(
        "date-parts",
        "SELECT year(paid) AS y, month(paid) AS m, hour(paid) AS h, last_day(day) AS due"
        " FROM sales",
        polars=lambda sales: sales.select(
            y=paid.dt.year(), m=paid.dt.month(), h=paid.dt.hour(), due=day.dt.month_end()
        ),
    ),
    Workload(
        "date-format",
        "SELECT date_format(paid, 'yyyy/MM/dd HH:mm') AS text FROM sales",
        duckdb="SELECT strftime(paid, '%Y/%m/%d %H:%M') AS text FROM sales",
        polars=lambda sales: sales.select(text=paid.dt.strftime("%Y/%m/%d %H:%M")),
    ),
    Workload(
        "date-parse",
        "SELECT to_date(written, 'dd/MM/yyyy') AS day FROM notes",
        duckdb="SELECT strptime(written, '%d/%m/%Y')::DATE AS day FROM notes",
        polars=lambda notes: notes.select(day=pl.col("written").str.to_date("%d/%m/%Y")),
    ),
    Workload(
        "nested-explode",
        "SELECT id, point.x AS x, explode(items) AS item FROM nested",
        duckdb="SELECT id, point.x AS x, unnest(items) AS item FROM nested",
        polars=lambda nested: (
            nested.select("id", pl.col("point").struct["x"], item="items")
            .explode("item")
            .drop_nulls("item")
        ),
    ),
    convert("read-200-columns", "columns200"),
    convert("read-small-files", "small_files"),
    *(
        convert(f"read-{kind}", f"sales_{kind.replace('-', '_')}")
        for kind in ["csv", "csv-gz", "csv-zst", "tsv", "jsonl", "arrow", "orc"]
    ),
    convert("write-parquet-zstd", "sales", compression="zstd"),
    convert("write-csv", "sales", "csv"),
    convert("write-csv-gz", "sales", "csv", "gzip"),
    convert("write-jsonl", "sales", "jsonl"),
    convert("write-arrow", "sales", "arrow"),
    convert("write-orc", "sales", "orc"),
]
