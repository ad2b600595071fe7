"""Scans skip what a filter rules out, and never a row that passes."""

import datetime
import random
import re
from decimal import Decimal
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import TINY, failure, read, riffle, write

ROWS = 6000
NAN = float("nan")


def ids_where(conditions, path, **options):
    """The ids that pass each condition, in the table's order."""
    script = "".join(f"SELECT id FROM t WHERE {condition};" for condition in conditions)
    text = riffle("sql", "--table", f"t={path}", "--format", "csv", "-e", script, **options)
    return [list(map(int, result.split())) for result in text.split("id\n")[1:]]


def skipped_rows(condition, path):
    query = f"SELECT id FROM t WHERE {condition}"
    plan = riffle("sql", "--table", f"t={path}", "--explain", "-e", query)
    return sum(map(int, re.findall(r"rule out (\d+) rows", plan)))


def assert_like_duckdb(conditions, table, path, **options):
    db = duckdb.connect()
    db.register("arrow_table", table)
    db.execute("CREATE TABLE t AS FROM arrow_table")
    db.execute("PRAGMA disable_optimizer")  # The reference must not skip anything itself.
    for condition, ids in zip(conditions, ids_where(conditions, path, **options), strict=True):
        expected = db.execute(f"SELECT id FROM t WHERE {condition} ORDER BY id").fetchall()
        assert ids == [row[0] for row in expected], condition


def drifting_table():
    """Each column rises with the id, so row groups have narrow ranges."""
    rng = random.Random(1)

    def column(value, type):
        values = [value(i + rng.randrange(60)) for i in range(ROWS)]
        nulls = [1000 <= i < 1600 or (i > 4000 and rng.random() < 0.1) for i in range(ROWS)]
        return pa.array([None if null else v for v, null in zip(values, nulls, strict=True)], type)

    day = datetime.date(2000, 1, 1)
    return pa.table(
        {
            "id": range(ROWS),
            "small": column(lambda i: i // 30 - 100, pa.int8()),
            "big": column(lambda i: (i - 3000) * 10**12, pa.int64()),
            "u": column(lambda i: i * 700_000, pa.uint32()),
            "x": column(lambda i: NAN if i % 997 == 0 else (i - 3000) // 50 * -0.5, pa.float64()),
            "money": column(lambda i: Decimal(i - 3000) / 100, pa.decimal128(12, 2)),
            "wide": column(lambda i: Decimal(i - 3000) * 10**20, pa.decimal128(30, 0)),
            "d": column(lambda i: day + datetime.timedelta(i // 10), pa.date32()),
            "s": column(lambda i: "azé😀"[i // 1600] + f"{i // 20:03}" + "." * 300, pa.string()),
            "flag": column(lambda i: i % 3 == 0, pa.bool_()),
        }
    )


LITERALS = {
    "small": ["-100", "0", "17", "1000", "2.5"],
    "big": ["0", "-2999000000000000", "1e15"],
    "u": ["5", "2147483648", "4000000000"],
    "x": ["0.0", "-0.0e0", "-12.5e0", "20", "CAST('NaN' AS DOUBLE)"],
    "money": ["-29.5", "0", "12.345"],
    "wide": ["-100000000000000000000000", "0"],
    "d": ["DATE '2000-03-01'", "TIMESTAMP '2001-01-01 12:00:00'"],
    "s": ["'a010'", "'z'", "'é200'", "'😀'"],
}


def random_condition(rng, depth):
    if depth > 0:
        a, b = random_condition(rng, depth - 1), random_condition(rng, rng.randrange(depth))
        return rng.choice([f"({a} AND {b})", f"({a} AND {b})", f"({a} OR {b})", f"NOT ({a})"])
    column = rng.choice(list(LITERALS))
    a, b = rng.choices(LITERALS[column], k=2)
    tests = [f"{name} {a}" for name in ["=", "<>", "<", "<=", ">", ">="]]
    tests += ["IS NULL", "IS NOT NULL", f"IN ({a}, {b})", f"BETWEEN {a} AND {b}"]
    return f"{column} {rng.choice(tests)}"


def write_with(writer, table, path):
    if writer == "duckdb":
        duckdb.from_arrow(table).write_parquet(path, row_group_size=2048)
    elif writer == "riffle":
        source = write("source.parquet", table)
        riffle("convert", source, "-o", path, tuning="batch_rows=130,row_group_rows=500")
    else:
        pages = {"data_page_size": 200, "write_batch_size": 70, "dictionary_pagesize_limit": 1000}
        pq.write_table(table, path, 500, data_page_version=writer, **pages)


@pytest.mark.parametrize(
    "writer, ranks, tuning",
    [("1.0", None, ""), ("2.0", 3, TINY), ("duckdb", 2, TINY), ("riffle", None, TINY)],
)
def test_random_filters(writer, ranks, tuning):
    table = drifting_table()
    write_with(writer, table, "t.parquet")
    rng = random.Random(writer)
    conditions = [random_condition(rng, i % 3) for i in range(50 if ranks else 200)]
    conditions += [
        "s LIKE 'é2%'",
        "s LIKE 'a_1%'",
        "flag AND id % 7 = 0",
        "x > 25",
        "x > 0 AND x < 9",
    ]
    conditions += ["coalesce(small, 5) = 5", "try_cast(big AS INT) IS NULL"]
    assert_like_duckdb(conditions, table, "t.parquet", ranks=ranks, tuning=tuning)


def test_statistics_skip_row_groups():
    ids = range(1000)
    columns = {
        "x": [i / 2 for i in ids],
        "s": [f"key{i:03}" for i in ids],
        "money": pa.array([Decimal(i - 500) for i in ids], pa.decimal128(12, 2)),
        "late": [i if i >= 700 else None for i in ids],
    }
    write("t.parquet", row_group_size=100, id=ids, **columns)
    expected = {
        "id = 250": 900,
        "id < 100 OR id >= 900": 800,
        "id IN (5, 505)": 800,
        "money < -400": 900,
        "s LIKE 'key3%'": 900,
        "late IS NULL": 300,
        "late > 0": 700,
        "x BETWEEN 100 AND 149": 900,
        "x > 400": 0,  # Any row group may hold a NaN.
    }
    assert {condition: skipped_rows(condition, "t.parquet") for condition in expected} == expected


def test_cut_off_text_bounds_and_long_pages():
    """DuckDB shortens the bounds of long text, and a rank decodes only the start of a page."""
    ids = range(50_000)
    text = [None if i % 11 == 0 else "p" * 300 + str(i) for i in ids]
    table = pa.table({"id": ids, "s": text})
    duckdb.from_arrow(table).write_parquet("t.parquet")
    last = "p" * 300 + "9998"
    assert_like_duckdb([f"s = '{last}'", f"s >= '{last}'", f"s <> '{last}'"], table, "t.parquet")
    riffle("sql", "-e", "SELECT * FROM 't.parquet'", "-o", "out", ranks=3)
    assert read("out").equals(table)


def test_files_with_other_columns_and_types():
    write("t/a.parquet", id=[0, 1], n=pa.array([-5, 100], pa.int8()))
    write("t/b.parquet", id=[2, 3], n=[300, 2**40], s=["x", None])
    write("t/c.parquet", id=[4], s=["y"])
    conditions = ["n > 99", "n < 0", "n IS NULL", "s IS NULL", "s >= 'y' OR n = 300"]
    assert ids_where(conditions, "t", ranks=2) == [[1, 2, 3], [0], [4], [0, 1, 3], [2, 4]]
    assert skipped_rows("n > 100", "t") == 3


def test_folders_are_skipped():
    for i, year in enumerate(["2020", "2021", "2022", "__HIVE_DEFAULT_PARTITION__"]):
        write(f"t/year={year}/part.parquet", id=[2 * i, 2 * i + 1])
    conditions = ["year % 2 = 0", "year IS NULL", "year = 2021 OR id = 0", "year = 1"]
    conditions += ["id > 1 AND 10 / (year - 2020) > 6"]
    assert ids_where(conditions, "t", ranks=3) == [[0, 1, 4, 5], [6, 7], [0, 2, 3], [], [2, 3]]
    assert skipped_rows("year % 2 = 0", "t") == 4


def test_a_files_own_column_wins_over_its_folder():
    write("t/k=1/part.parquet", id=[0], k=[2])
    write("t/k=2/part.parquet", id=[1])
    assert ids_where(["k = 2", "k = 1"], "t") == [[0, 1], []]


def test_a_term_that_can_fail_sees_only_rows_that_earlier_terms_pass():
    write("t.parquet", id=range(3000), s=["7", "x", "12"] * 1000)
    assert ids_where(["id % 3 <> 1 AND CAST(s AS INT) > 9"], "t.parquet") == [[*range(2, 3000, 3)]]
    error = failure("sql", "-e", "SELECT id FROM 't.parquet' WHERE CAST(s AS INT) > 9")
    assert "cannot cast" in error and "could not read" not in error


def test_file_names():
    write("t/a b.parquet", id=[0])
    write("t/c.parquet", id=[1])
    text = riffle("sql", "--format", "csv", "-e", "SELECT input_file_name() AS f FROM 't'")
    assert text.split()[1:] == [Path(f"t/{n}.parquet").absolute().as_uri() for n in ["a b", "c"]]


def test_row_numbers_after_a_filter_are_the_same_on_any_ranks():
    write("t.parquet", row_group_size=700, id=range(5000))
    query = "SELECT id, rand(1) AS r FROM (SELECT id FROM 't.parquet' WHERE id % 3 = 0)"
    words = ["sql", "--format", "csv", "-e", query]
    alone = riffle(*words)
    assert len({line.split(",")[1] for line in alone.split()[1:]}) == 1667
    assert riffle(*words, ranks=3, tuning=TINY) == alone


def test_short_decimals_inside_nested_values():
    values = [[Decimal("-1.25"), None], None, [Decimal("9999999999999999.99")], []]
    table = pa.table({"v": pa.array(values, pa.list_(pa.decimal128(18, 2)))})
    riffle("sort", write("t.parquet", table), "--by", "v", "-o", "out.parquet")
    assert pq.read_table("out.parquet")["v"].to_pylist() == [None, [], values[0], values[2]]


@pytest.mark.parametrize("ranks", [None, 3])
def test_the_bound_of_a_top_k_drops_no_wanted_row(ranks):
    table = drifting_table()
    write("t.parquet", table, row_group_size=500)
    db = duckdb.connect()
    db.execute("CREATE TABLE t AS FROM 't.parquet'; PRAGMA disable_optimizer")
    queries = [
        f"SELECT id, small, flag FROM t {where} ORDER BY {key} {way} NULLS {nulls}, id LIMIT {rows}"
        for key in ["big", "u", "x", "money", "wide", "d", "s"]
        for way in ["ASC", "DESC"]
        for nulls in ["FIRST", "LAST"]
        for where, rows in [("", 9), ("WHERE id % 97 = 0", 58), ("", 900)]
    ]
    words = ["sql", "--table", "t=t.parquet", "--format", "csv", "-e", ";".join(queries)]
    results = riffle(*words, ranks=ranks, tuning=TINY).split("id,small,flag\n")[1:]
    for query, result in zip(queries, results, strict=True):
        ids = [int(line.split(",")[0]) for line in result.split()]
        assert ids == [row[0] for row in db.execute(query).fetchall()], query
