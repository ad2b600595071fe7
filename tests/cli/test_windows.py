"""Seeded windows against DuckDB, with pieces so small that frames cross many of them."""

import datetime
import decimal
import random
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pytest
from faults import kill_at, restored, succeed
from support import (
    TINY,
    counters,
    imbalance,
    measures_memory,
    read,
    resident_megabytes,
    riffle,
    write,
)

ROWS = 1500
SETTINGS = {
    "alone": {},
    "spilling": {"tuning": TINY},
    "three": {"ranks": 3, "tuning": TINY},
    "seven": {"ranks": 7, "tuning": "batch_rows=30,partition_bytes=8KB,work_bytes=32KB"},
}
OFFSETS = {  # For RANGE frames on each key. DuckDB 1.5 drops peers at an offset of 0.
    "few": ["1", "2", "9"],
    "many": ["1", "7", "150", "900"],
    "real": ["0.25", "3", "40"],
    "money": ["0.50", "12.25", "70.00"],
    "day": ["1", "30", "400"],
    "moment": [f"INTERVAL '{hours}' HOUR" for hours in (1, 50, 900)],
}


def sample(rng):
    def column(value, nulls=0.1):
        return [None if rng.random() < nulls else value() for _ in range(ROWS)]

    start = datetime.datetime(2024, 1, 1)
    return pa.table(
        {
            "id": rng.sample(range(ROWS), ROWS),
            # One large partition among small ones.
            "part": column(lambda: "large" if rng.random() < 0.6 else f"p{rng.randrange(40)}"),
            "half": column(lambda: rng.random() < 0.5, nulls=0),
            "few": column(lambda: rng.choice([0, 1, 1, 1, 2, 10])),
            "many": column(lambda: int(rng.expovariate(1 / 300)) - 100),
            "real": column(lambda: rng.randrange(-200, 200) / 4),
            "money": pa.array(
                column(lambda: decimal.Decimal(rng.randrange(-400, 400)) / 4), pa.decimal128(9, 2)
            ),
            "day": column(lambda: start.date() + datetime.timedelta(rng.randrange(700))),
            "moment": column(lambda: start + datetime.timedelta(hours=rng.randrange(3000))),
            "word": column(lambda: "w" * rng.randrange(9) + str(rng.randrange(999))),
            "rare": column(lambda: rng.randrange(100), nulls=0.97),
        }
    )


def frame(rng, unit, offsets):
    bounds = [
        "UNBOUNDED PRECEDING",
        *(f"{offset} PRECEDING" for offset in reversed(offsets)),
        "CURRENT ROW",
        *(f"{offset} FOLLOWING" for offset in offsets),
        "UNBOUNDED FOLLOWING",
    ]
    weights = [3 if bound[0] in "UC" else 1 for bound in bounds]
    while True:
        start, end = sorted(rng.choices(range(len(bounds)), weights, k=2))
        if end > 0 and start < len(bounds) - 1:
            return f"{unit} BETWEEN {bounds[start]} AND {bounds[end]}"


def calls(rng):
    """Some calls that share their keys, each as Spark and as DuckDB spell it."""
    partition = rng.choice(
        ["", "PARTITION BY part", "PARTITION BY half", "PARTITION BY part, half"]
    )
    key = rng.choice(list(OFFSETS))
    order = f"{key} {rng.choice(['ASC', 'DESC'])} NULLS {rng.choice(['FIRST', 'LAST'])}"
    has_ties = rng.random() < 0.5
    window = f"{partition} ORDER BY {order}{'' if has_ties else ', id'}"

    def framed():
        if has_ties:
            return f"OVER ({window} {frame(rng, 'RANGE', OFFSETS[key])})"
        return f"OVER ({window} {frame(rng, 'ROWS', [0, 1, 3, 120, 700])})"

    alike = [
        f"{name}() OVER ({window})" for name in ("rank", "dense_rank", "percent_rank", "cume_dist")
    ]
    alike += [
        f"{call} {framed()}"
        for call in (
            "count(*)",
            "count(rare)",
            "sum(many)",
            "sum(money)",
            "avg(real)",
            "min(word)",
            "max(day)",
            "var_pop(real)",
            "sum(id) FILTER (WHERE few = 1)",
            f"nth_value({key}, {rng.choice([1, 2, 300])})",
        )
    ]
    over = framed()
    pairs = [
        (f"size(collect_set(rare) {over})", f"count(DISTINCT rare) {over}"),
        (f"percentile(many, 0.3) {over}", f"quantile_cont(many, 0.3) {over}"),
        (f"percentile_approx(day, array(0, 0.7)) {over}", f"quantile_disc(day, [0, 0.7]) {over}"),
    ]
    if not has_ties:
        alike += [
            f"row_number() OVER ({window})",
            f"ntile({rng.choice([1, 7, 999])}) OVER ({window})",
        ]
        far = rng.choice([1, 2, 250])
        for name, arguments in [
            ("lag", f"word, {far}"),
            ("lead", f"rare, {rng.choice([1, 4])}, -1"),
            ("lag", f"rare, {rng.choice([1, 9])}"),
            ("lead", f"word, {far}, 'none'"),
            ("first_value", "rare"),
            ("last_value", "word"),
            ("nth_value", f"rare, {rng.choice([1, 3])}"),
        ]:
            over = f"OVER ({window})" if name in ("lag", "lead") else framed()
            alike.append(f"{name}({arguments}) {over}")
            pairs.append(
                (
                    f"{name}({arguments}) IGNORE NULLS {over}",
                    f"{name}({arguments} IGNORE NULLS) {over}",
                )
            )
    return rng.sample([(call, call) for call in alike] + pairs, rng.choice([1, 4, 9]))


def query(spellings, table):
    columns = ", ".join(f"{call} AS c{i}" for i, call in enumerate(spellings))
    return f"SELECT id, {columns} FROM {table}"


def comparable(column):
    values = column.to_pylist()
    return (
        pytest.approx(values, rel=1e-9, abs=1e-9) if pa.types.is_floating(column.type) else values
    )


@pytest.mark.parametrize("setting", SETTINGS)
def test_windows_match_duckdb(setting, seed=0, queries=20):
    rng = random.Random(f"{setting} {seed}")
    write("t.parquet", sample(rng), row_group_size=200)
    cases = [calls(rng) for _ in range(queries)]
    Path("script.sql").write_text(
        "".join(
            f"INSERT OVERWRITE DIRECTORY 'out{i}' USING parquet "
            f"{query([ours for ours, _ in case], 't')};\n"
            for i, case in enumerate(cases)
        )
    )
    riffle("sql", "--table", "t=t.parquet", "-f", "script.sql", **SETTINGS[setting])
    for i, case in enumerate(cases):
        result = read(f"out{i}").sort_by("id")
        theirs = query([theirs for _, theirs in case], "'t.parquet'")
        expected = pa.table(duckdb.sql(theirs).arrow()).sort_by("id")
        for column, (call, _) in enumerate(case, start=1):
            assert result[column].to_pylist() == comparable(expected[column]), call


def test_one_partition_spreads_over_ranks():
    write("t.parquet", k=np.random.default_rng(1).permutation(200_000))
    sql = "SELECT k, row_number() OVER (ORDER BY k) AS n FROM t"
    riffle(
        "sql",
        "--table",
        "t=t.parquet",
        "-e",
        sql,
        "-o",
        "out",
        "--profile",
        "profile.json",
        ranks=3,
    )
    assert imbalance(counters("rows_written")) < 1.2
    result = read("out")
    assert np.array_equal(result["k"].to_numpy() + 1, result["n"].to_numpy())


@pytest.mark.parametrize(("before", "after"), [(3, 2), (None, 7)])
def test_a_window_resumes_on_other_ranks(before, after):
    write("t.parquet", k=np.random.default_rng(3).permutation(20_000), row_group_size=1000)
    sql = "SELECT k, sum(k) OVER (ORDER BY k ROWS 999 PRECEDING) AS total FROM t"
    words = ["sql", "--table", "t=t.parquet", "-e", sql, "-o", "out"]
    kill_at("split-written", *words, ranks=before)
    succeed(*words, ranks=after)
    assert restored() == [True, False, False]
    expected = np.convolve(np.arange(20_000), np.ones(1000, int))[:20_000]
    assert np.array_equal(read("out").sort_by("k")["total"].to_numpy(), expected)


@measures_memory
def test_one_partition_keeps_to_the_budget():
    rows, far = 12_000_000, 5_000_000
    keys = np.random.default_rng(2).permutation(rows)
    write("t.parquet", k=keys, v=keys * 1_000_003, row_group_size=250_000)
    sql = f"""
        SELECT count(*) AS n,
               count_if(total <> k * (k + 1) DIV 2) + count_if(back <> v - {far} * 1000003L)
                 + count_if(most <> least(k + {far}, {rows - 1})) AS wrong,
               count(back) AS with_lag
        FROM (SELECT k, v, sum(k) OVER (ORDER BY k) AS total,
                     lag(v, {far}) OVER (ORDER BY k) AS back,
                     max(k) OVER (ORDER BY k RANGE BETWEEN 1 PRECEDING AND {far} FOLLOWING) AS most
              FROM t)"""
    words = ["sql", "--table", "t=t.parquet", "-e", sql, "-o", "out.parquet", "--memory", "64MB"]
    assert resident_megabytes(*words, "--profile", "profile.json", ranks=2) < 64 + 2 * 100
    for stage in range(3):
        assert sum(counters("peak_memory_bytes", stage)) <= 64 << 20
    assert min(counters("bytes_spilled", stage=1)) > 0
    assert read("out.parquet").to_pylist() == [{"n": rows, "wrong": 0, "with_lag": rows - far}]


@pytest.mark.parametrize("setting", SETTINGS)
def test_rows_that_cannot_reach_a_rank_are_dropped_before_the_sort(setting):
    rng = random.Random(setting)
    rows = 4000
    write(
        "t.parquet",
        row_group_size=500,
        id=range(rows),
        key=[rng.choice([None, 0.0, -0.0, 1.5, 2.5]) for _ in range(rows)],
        word=[
            rng.choice([None, "shared start", f"shared start {rng.randrange(99)}"])
            for _ in range(rows)
        ],
        n=[None if rng.random() < 0.002 else rng.randrange(300) for _ in range(rows)],
    )
    queries = [
        f"SELECT id, r FROM (SELECT id, {call} OVER ({partition} ORDER BY {order}{ties}) AS r"
        f" FROM 't.parquet') AS ranked WHERE {rng.choice(['r <= 3', 'r = 2', '9 > r'])} ORDER BY id"
        for call, ties in [("row_number()", ", id"), ("rank()", ""), ("dense_rank()", "")]
        for partition in ["PARTITION BY key", ""]
        for order in ["n NULLS FIRST", "n DESC NULLS LAST", "word DESC NULLS FIRST"]
    ]
    script = "".join(
        f"INSERT OVERWRITE DIRECTORY 'out{i}' USING parquet {text};"
        for i, text in enumerate(queries)
    )
    riffle("sql", "-e", script, **SETTINGS[setting])
    for i, text in enumerate(queries):
        assert duckdb.from_arrow(read(f"out{i}")).fetchall() == duckdb.sql(text).fetchall(), text
    assert "local top" in riffle("sql", "-e", f"EXPLAIN {queries[0]}")


def test_few_whole_partitions_are_grouped_and_joined():
    write("t.parquet", id=range(5000), key=[None if i % 7 == 0 else i % 5 for i in range(5000)])
    text = (
        "SELECT id, avg(id) OVER w AS mean, count(*) OVER w AS n FROM 't.parquet'"
        " WINDOW w AS (PARTITION BY key)"
    )
    assert "exchange range" not in riffle("sql", "-e", f"EXPLAIN {text}")
    riffle("sql", "-e", text, "-o", "out", ranks=3)
    assert sorted(duckdb.from_arrow(read("out")).fetchall()) == sorted(duckdb.sql(text).fetchall())
