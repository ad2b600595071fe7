"""Bucketed tables: Spark's layout, and joins and groupings that send nothing."""

import json
import os
import random
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import RANKS, TINY, measures_memory, parts, resident_megabytes, riffle, write
from warehouses import refusal, sql

LOCAL = [
    "SELECT a.*, w FROM a JOIN b ON a.k = b.k",
    "SELECT a.*, w FROM a LEFT JOIN b ON a.k = b.k AND a.v % 3 > b.w % 3",
    "SELECT a.*, w FROM a FULL JOIN b ON a.k = b.k AND a.s = b.s",
    "SELECT a.*, w FROM a RIGHT JOIN b ON a.k IS NOT DISTINCT FROM b.k WHERE b.w % 5 = 0",
    "SELECT * FROM a WHERE k IN (SELECT k FROM b WHERE w % 2 = 0)",
    "SELECT * FROM a WHERE NOT EXISTS (SELECT 1 FROM b WHERE b.k = a.k)",
    "SELECT k, count(*) AS n, sum(v) AS total, max(s) AS m FROM a GROUP BY k",
    "SELECT s, k, count(DISTINCT v % 4) AS n, min(v) AS m FROM a GROUP BY s, k",
    "SELECT DISTINCT k FROM b",
    "SELECT a.k, sum(w) AS total FROM a JOIN b ON a.k = b.k GROUP BY a.k HAVING count(*) > 1",
    "SELECT a.*, m FROM a JOIN (SELECT k, min(w) AS m FROM b GROUP BY k) g ON a.k = g.k",
]
EXCHANGED = [
    "SELECT a.*, w FROM a JOIN b ON a.k = b.w",
    "SELECT a.*, w FROM a JOIN b ON a.k + 1 = b.k",
    "SELECT s, count(*) AS n FROM a GROUP BY s",
    "SELECT b.k, count(*) AS n FROM a LEFT JOIN b ON a.k = b.k GROUP BY b.k",
    "SELECT k, s, count(*) AS n FROM a GROUP BY ROLLUP (k, s)",
    "SELECT k, median(v) AS m FROM a GROUP BY k",
    "SELECT * FROM b WHERE k NOT IN (SELECT k FROM a)",
]


def make(counts=(8, 8), types=("INT", "INT"), format="parquet", ranks=None):
    rng = random.Random(3)
    for name, value, rows in [("a", "v", 3000), ("b", "w", 600)]:
        hot = 0.3 if name == "a" else 0.005
        keys = [7 if rng.random() < hot else rng.choice([None, *range(900)]) for _ in range(rows)]
        texts = [rng.choice([None, "x", "y", "a longer text"]) for _ in range(rows)]
        write(f"{name}.parquet", k=keys, s=texts, **{value: range(rows)})
    script = ""
    for name, value, count, type in zip("ab", "vw", counts, types, strict=True):
        rows = f"SELECT CAST(k AS {type}) AS k, {value}, s FROM '{name}.parquet' WHERE {value} % 2"
        script += f"""CREATE TABLE {name} USING {format} {"PARTITIONED BY (s)" * (name == "b")}
            CLUSTERED BY (k) INTO {count} BUCKETS AS {rows} = 0; INSERT INTO {name} {rows} = 1;"""
    sql(script, ranks=ranks, tuning=TINY if ranks else "")


def check(queries, *more, **options):
    """Compares with DuckDB, and returns the bytes that were sent."""
    script = ";".join(f"INSERT OVERWRITE DIRECTORY 'out{i}' {q}" for i, q in enumerate(queries))
    sql(script, "--profile=profile.json", *more, **options)
    peer = duckdb.connect()
    peer.sql("CREATE VIEW a AS SELECT k, v, s FROM 'a.parquet'")
    peer.sql("CREATE VIEW b AS SELECT k, w, s FROM 'b.parquet'")
    for i, query in enumerate(queries):
        rows = [tuple(row.values()) for row in pq.read_table(f"out{i}").to_pylist()]
        assert sorted(rows, key=order) == sorted(peer.sql(query).fetchall(), key=order), query
    return bytes_sent()


def order(row):
    return [(value is None, value) for value in row]


def bytes_sent():
    stages = json.loads(Path("profile.json").read_text())["stages"]
    return sum(rank["bytes_sent"] for stage in stages for rank in stage["ranks"])


@pytest.mark.parametrize("tuning", ["", TINY], ids=["roomy", "spilling"])
@pytest.mark.parametrize("ranks", RANKS)
def test_joins_and_groups_on_the_bucket_keys_send_nothing(ranks, tuning):
    make(counts=(4, 4), ranks=ranks)
    assert check(LOCAL, ranks=ranks, tuning=tuning) == 0


def test_other_keys_are_exchanged():
    make()
    assert check(EXCHANGED, ranks=3) > 0


@pytest.mark.parametrize(
    "layout, is_local",
    [
        (dict(counts=(12, 4)), True),
        (dict(counts=(6, 4)), True),
        (dict(format="csv"), True),
        (dict(counts=(5, 4)), False),
        (dict(types=("INT", "BIGINT")), False),
        (dict(types=("DOUBLE", "DECIMAL(9,1)")), False),
    ],
    ids=str,
)
def test_sides_with_other_counts_and_types(layout, is_local):
    make(**layout)
    assert (check(LOCAL[:3], ranks=3) == 0) == is_local


@pytest.mark.parametrize("name", ["more.parquet", "data_1.parquet", "part-0_00008.c000.parquet"])
def test_a_file_without_a_bucket_is_still_joined_rightly(name):
    make()
    more = pa.table({"k": range(50), "s": ["z"] * 50, "v": range(50)})
    write(f"wh/a/{name}", more.set_column(0, "k", more["k"].cast(pa.int32())))
    write("a.parquet", pa.concat_tables([pq.read_table("a.parquet"), more]))
    assert check([LOCAL[0], LOCAL[6]], ranks=2) > 0


@pytest.mark.parametrize("buckets", ["(k) INTO 16", "(v) INTO 8"])
def test_buckets_that_are_declared_wrongly_are_refused(buckets):
    make()
    sql(f"CREATE TABLE t CLUSTERED BY {buckets} BUCKETS LOCATION 'wh/a'")
    query = "SELECT k, v, count(*) FROM t GROUP BY k, v"
    assert "another bucket than its name says" in refusal(query, ranks=2)
    assert sql(
        f"SET spark.sql.sources.bucketing.enabled = false; SELECT count(*) FROM ({query})"
    ) == [(3000,)]


def test_a_bucket_is_in_the_order_of_sorted_by():
    rows = "SELECT id % 50 AS k, hash(id) AS v FROM range(5000)"
    sql(f"CREATE TABLE t CLUSTERED BY (k) SORTED BY (v) INTO 3 BUCKETS AS {rows}", ranks=2)
    files = [pq.read_table(part)["v"].to_pylist() for part in parts("wh/t")]
    assert sum(map(len, files)) == 5000 and all(file == sorted(file) for file in files)


@measures_memory
def test_a_bucket_larger_than_the_memory():
    rows = "SELECT if(id % 2 = 0, -1, id) AS k, id AS v FROM range(6000000)"
    sql(f"CREATE TABLE t CLUSTERED BY (k) INTO 2 BUCKETS AS {rows}")
    query = """SELECT x.k, count(*) AS n FROM t x JOIN (SELECT * FROM t WHERE k > 0 OR v = 0) y
        ON x.k = y.k GROUP BY x.k HAVING n > 1"""
    job = ["sql", "--warehouse=wh", "-e", query, "-o", "out.csv", "--profile=profile.json"]
    assert resident_megabytes(*job, "--memory=200MB", "--threads=1", ranks=2) < 200
    assert Path("out.csv").read_text() == "k,n\n-1,3000000\n" and bytes_sent() == 0


def test_spark_and_riffle_read_each_others_buckets(spark):
    keys = "n, s, day"
    rows = """SELECT nullif(id % 37, 5) AS n, concat('k', id % 11) AS s,
        date_add(DATE '2020-01-01', CAST(id % 3 AS INT)) AS day, id AS v, CAST(id % 2 AS INT) AS p
        FROM range(2000)"""
    layout = f"USING parquet PARTITIONED BY (p) CLUSTERED BY ({keys}) SORTED BY (v) INTO 6 BUCKETS"
    columns = "(n BIGINT, s STRING, day DATE, v BIGINT, p INT)"
    ours, theirs = os.path.abspath("wh/ours"), os.path.abspath("theirs")
    sql(f"CREATE TABLE ours {layout} AS {rows}; INSERT INTO ours {rows}", ranks=3)
    spark.sql(f"CREATE TABLE theirs {layout} LOCATION '{theirs}' AS {rows}")
    spark.sql(f"CREATE TABLE ours {columns} {layout} LOCATION '{ours}'")
    spark.sql("MSCK REPAIR TABLE ours")
    spark.conf.set("spark.sql.autoBroadcastJoinThreshold", "-1")
    query = f"SELECT n, s, count(*) AS c FROM ours JOIN theirs USING ({keys}) GROUP BY {keys}"
    frame = spark.sql(query)
    expected = sorted(map(tuple, frame.collect()))
    assert "Exchange" not in frame._jdf.queryExecution().executedPlan().toString()
    unbucketed = f"WITH ours AS ({rows} UNION ALL {rows}), theirs AS ({rows}) {query}"
    assert expected == sorted(map(tuple, spark.sql(unbucketed).collect()))

    sql(f"CREATE TABLE theirs {layout} LOCATION '{theirs}'")
    job = ["sql", "--warehouse=wh", "-e", query, "-o", "out", "--profile=profile.json"]
    riffle(*job, ranks=3)
    assert sorted(tuple(row.values()) for row in pq.read_table("out").to_pylist()) == expected
    assert bytes_sent() == 0
