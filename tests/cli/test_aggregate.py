"""Aggregation, top-k and limits on inputs that make them change strategy, against DuckDB."""

import math
import random
import signal
from pathlib import Path

import duckdb
import faults
import pyarrow as pa
import pytest
from support import (
    TINY,
    counters,
    failure,
    imbalance,
    measures_memory,
    read,
    resident_megabytes,
    riffle,
    spark_key,
    write,
)

ROWS = """
SELECT i AS id,
       (hash(i, 1) % 5)::INT AS few,
       nullif((hash(i, 2) % ({rows} // 3))::BIGINT, 7) - 100 AS many,
       (i // 4 * 32)::BIGINT AS clustered,
       (hash(i % 997, 3) >> 1)::BIGINT * (1 - i % 997 % 2 * 2) AS wide,
       (i % 61 * 1024)::INT AS stepped,
       (CASE WHEN hash(i, 4) % 10 < 3 THEN 0 ELSE i END)::BIGINT AS hot,
       nullif('site ' || hash(i, 5) % 40, 'site 3') AS site,
       md5((hash(i, 6) % ({rows} // 2))::TEXT) AS name,
       nullif((hash(i, 7) % 1000)::INT, 5) AS n,
       (hash(i, 8) % 100000 / 100)::DECIMAL(9, 2) AS price,
       (hash(i, 9) % 4096 / 8)::DOUBLE AS x
FROM range({rows}) t(i)
"""

# Each is Spark's text, then DuckDB's where that differs.
PLAIN = "count(*), count(n), sum(n), sum(price), avg(x), min(site), max(x), max(price)"
QUERIES = [
    *(
        (f"SELECT {keys}, {PLAIN} FROM t GROUP BY {keys}",)
        for keys in [
            "few",
            "many",
            "clustered",
            "wide",
            "stepped",
            "hot",
            "name",
            "x",
            "site, few",
            "many, site",
            "wide, stepped, price",
        ]
    ),
    (f"SELECT {PLAIN} FROM t WHERE id % 1000 < 3",),
    ("SELECT few, site, count(*), sum(n) FROM t GROUP BY CUBE (few, site)",),
    ("SELECT few, count(DISTINCT many), sum(DISTINCT n), count(*), min(name) FROM t GROUP BY few",),
    ("SELECT count(DISTINCT name), median(x), max(id) FROM t",),
    (
        "SELECT site, percentile(n, array(0.25, 0.875)), percentile_approx(x, 0.5)"
        " FROM t GROUP BY 1",
        "SELECT site, quantile_cont(n, [0.25, 0.875]), quantile_disc(x, 0.5) FROM t GROUP BY 1",
    ),
    (
        "SELECT site, median(x), percentile(id, 0.25) FILTER (WHERE n > 9), max(n)"
        " FROM t GROUP BY 1",
        "SELECT site, median(x), quantile_cont(id, 0.25) FILTER (WHERE n > 9), max(n)"
        " FROM t GROUP BY 1",
    ),
    (
        "SELECT many, first(name), last(n), collect_list(id), max_by(site, id) FROM t GROUP BY 1",
        "SELECT many, first(name ORDER BY id), last(n ORDER BY id), list(id ORDER BY id),"
        " last(site ORDER BY id) FROM t GROUP BY 1",
    ),
    (
        "SELECT few, hash(listagg(site, ',')) = hash(listagg(site, ',') WITHIN GROUP (ORDER BY id))"
        " FROM t GROUP BY 1",
        "SELECT DISTINCT few, true FROM t",
    ),
]

# DuckDB needs to be told that rows which tie keep their order.
ORDERED_QUERIES = [
    (
        f"SELECT id, name FROM t ORDER BY {keys} LIMIT {limit}",
        f"SELECT id, name FROM t ORDER BY {keys}, id LIMIT {limit}",
    )
    for keys in ["few", "id DESC", "site NULLS FIRST, n DESC NULLS LAST", "name DESC"]
    for limit in ["1", "30 OFFSET 5", "2000"]
] + [
    (
        f"SELECT id FROM t WHERE n < 100 {limit}",
        f"SELECT id FROM t WHERE n < 100 ORDER BY id {limit}",
    )
    for limit in ["LIMIT 0", "LIMIT 70 OFFSET 150", "OFFSET 333", "LIMIT 9 OFFSET 1000000"]
]


def compare(queries, rows, is_ordered, **settings):
    db = duckdb.connect()
    db.sql(ROWS.format(rows=rows)).write_parquet("t.parquet", row_group_size=rows // 20)
    db.read_parquet("t.parquet").create_view("t")
    script = "".join(
        f"INSERT OVERWRITE DIRECTORY 'out{number}' USING parquet {query[0]};\n"
        for number, query in enumerate(queries)
    )
    riffle("sql", "--table", "t=t.parquet", "-e", script, **settings)
    for number, query in enumerate(queries):
        found = read(f"out{number}")
        found = found.rename_columns([f"c{i}" for i in range(found.num_columns)])
        db.register("found", found)
        if is_ordered:
            assert db.sql("FROM found").fetchall() == db.sql(query[-1]).fetchall(), query[0]
            continue
        expected = f"({query[-1]})"
        missing = db.sql(f"{expected} EXCEPT ALL FROM found LIMIT 3").fetchall()
        (count,) = db.sql(f"SELECT count(*) FROM {expected}").fetchone()
        assert (missing, found.num_rows) == ([], count), query[0]


@pytest.mark.parametrize("ranks", [None, 3])
def test_large_groupings_match_duckdb(ranks):
    compare(QUERIES, 200_000, is_ordered=False, ranks=ranks)


@pytest.mark.parametrize("ranks", [None, 2, 7])
def test_groupings_match_duckdb_when_all_spills(ranks):
    compare(QUERIES, 6000, is_ordered=False, ranks=ranks, tuning=TINY)


@pytest.mark.parametrize(("ranks", "tuning"), [(None, ""), (3, ""), (2, TINY)])
def test_top_rows_and_limits_match_duckdb(ranks, tuning):
    compare(ORDERED_QUERIES, 50_000, is_ordered=True, ranks=ranks, tuning=tuning)


@pytest.mark.parametrize("ranks", [None, 3])
def test_only_the_total_of_a_sum_can_overflow(ranks):
    values = "SELECT if(id < {}, 1, -1) * 9000000000000000000 AS x FROM range(1000)"
    query = "SELECT sum(x) AS s, sum(x * 10000000000000000000BD) AS d FROM ({})"
    output = riffle("sql", "-e", query.format(values.format(500)), ranks=ranks, tuning=TINY)
    assert output == "s,d\n0,0\n"
    query = f"SELECT sum(x) FROM ({values.format(501)})"
    assert "sum overflows BIGINT" in failure("sql", "-e", query, "-o", "out", ranks=ranks)


@pytest.mark.parametrize(
    "kind", [pa.timestamp("ns"), pa.duration("ns"), pa.uint64(), pa.decimal256(50, 2)], ids=str
)
def test_types_that_spark_lacks_lose_nothing(kind):
    values = pa.array([2**62 + 2, 2**62 + 1, 2**62 + 1, 2**62 + 3, None], kind)
    write("t.parquet", v=values, id=range(5))
    query = (
        "SELECT min(v) a, max(v) FILTER (WHERE id < 3) b, last(v, true) c, mode(v) d,"
        " count(DISTINCT v) n FROM t"
    )
    riffle("sql", "--table", "t=t.parquet", "-e", query, "-o", "out")
    found = [column[0] for column in read("out").columns]
    assert found == [values[1], values[0], values[3], values[1], pa.scalar(3)]


def test_a_hot_key_does_not_pile_up_on_one_rank():
    query = "SELECT if(id % 3 = 0, 0, id) AS k, count(*) AS n FROM range(3000000) GROUP BY 1"
    riffle("sql", "-e", query, "-o", "out", "--profile", "profile.json", ranks=3)
    assert sum(counters("rows_out", stage=0)) < 2_100_000
    assert imbalance(counters("rows_written")) < 1.1


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        (
            "SELECT k, count(*) AS n, collect_list(id) AS ids FROM facts GROUP BY k",
            "SELECT k, count(*), list(id ORDER BY id) FROM facts GROUP BY k",
        ),
        ("SELECT sum(k), last(note) FROM facts", "SELECT sum(k), max_by(note, id) FROM facts"),
        (
            "SELECT id FROM facts ORDER BY k LIMIT 50",
            "SELECT id FROM facts ORDER BY k, id LIMIT 50",
        ),
    ],
)
def test_a_stage_that_stops_early_keeps_its_work_and_resumes_on_other_ranks(query, expected):
    faults.write_inputs()
    words = ["sql", "--table", "facts=facts.parquet", "-e", query, "-o", "out", "--threads", 1]
    tuning = faults.SMALL + ",split_bytes=1KB"
    stop = faults.fault("split-sent", 1, signal.SIGUSR1)
    assert faults.resumable(*words, env=stop, tuning=tuning).returncode == 75
    # Of three runs of splits it has done one, so it never gets to a third again.
    assert not faults.succeed(*words, env=faults.fault("split-sent", 3), tuning=tuning)
    facts = duckdb.connect()
    facts.read_parquet("facts.parquet").create_view("facts")
    found = facts.sql("FROM 'out/*.parquet'").fetchall()
    assert sorted(found) == sorted(facts.sql(expected).fetchall())

    words[words.index("out")] = "again"
    faults.kill_at("stage-committed", *words, ranks=2)
    faults.succeed(*words, ranks=3)
    assert faults.restored() == [True, False]
    assert sorted(facts.sql("FROM 'again/*.parquet'").fetchall()) == sorted(found)


@measures_memory
@pytest.mark.parametrize(
    ("query", "expected"),
    [
        (
            "SELECT count(*), sum(n) FROM (SELECT k, count(*) AS n FROM t GROUP BY k)",
            "12000000,12000000",
        ),
        ("SELECT count(DISTINCT k), median(id) FROM t", "12000000,5999999.5"),
    ],
)
def test_many_values_keep_to_the_budget(query, expected):
    table = "SELECT id, id * 2654435761 % 4294967296 AS k FROM range(12000000)"
    words = ["sql", "-e", f"WITH t AS ({table}) {query}", "-o", "out.csv", "--memory", "64MB"]
    assert resident_megabytes(*words, ranks=2) < 64 + 2 * 100
    assert Path("out.csv").read_text().splitlines()[1] == expected


@pytest.mark.parametrize("kind", [pa.int64(), pa.float64(), pa.float32()])
def test_percentiles_of_long_lists_follow_the_sorted_values(kind):
    rng = random.Random(2)
    odd = [0, None] if kind == pa.int64() else [0.0, -0.0, None, math.nan, math.inf, -math.inf]
    sizes = [1, 2, 17, 101, 1001, 20_001]
    lists = [
        [rng.choice(odd) if rng.random() < 0.1 else rng.randrange(-9999, 9999) for _ in range(size)]
        + [7]
        for size in sizes
    ]
    groups = [group for group, values in enumerate(lists) for _ in values]
    write("t.parquet", g=groups, x=pa.array([x for values in lists for x in values], kind))
    shares = [0, 0.25, 0.5, 1]
    calls = [f"percentile_disc({p}) WITHIN GROUP (ORDER BY x) AS `{p}`" for p in shares]
    query = f"SELECT {', '.join(calls)}, median(x) FROM 't.parquet' GROUP BY g ORDER BY g"
    riffle("sql", "-e", query, "-o", "out.arrow")
    for values, row in zip(lists, read("out.arrow").to_pylist(), strict=True):
        ranked = sorted((x for x in values if x is not None), key=spark_key)
        expected = [ranked[max(0, math.ceil(p * len(ranked)) - 1)] for p in shares]
        expected.append((ranked[(len(ranked) - 1) // 2] + ranked[len(ranked) // 2]) / 2)
        assert list(row.values()) == pytest.approx(expected, nan_ok=True)
