"""What golden cases cannot show of nested values: Arrow's own list types, and memory."""

import duckdb
import pyarrow as pa
import pytest
from support import failure, measures_memory, read, resident_megabytes, riffle, write

VECTORS = [[1.5, -2.0, 0.0], [4.0, 4.0, 1.0], [0.0, None, 9.0]]


def rows_of(sql, table="t.arrow"):
    riffle("sql", "--table", f"t={table}", "-e", sql, "-o", "out.arrow", "--mode", "overwrite")
    return [tuple(row.values()) for row in read("out.arrow").to_pylist()]


@pytest.mark.parametrize(
    "kind",
    [pa.list_(pa.float32(), 3), pa.large_list(pa.float64()), pa.list_(pa.float16())],
    ids=str,
)
def test_lists_that_spark_lacks_are_arrays(kind):
    table = pa.table({"v": pa.array([*VECTORS, None], pa.list_(pa.float32())).cast(kind)})
    with pa.ipc.new_file("t.arrow", table.schema) as file:
        file.write(table)
    sql = """SELECT size(v), v[2], slice(v, 2, 1), array_max(v), filter(v, x -> x > 1),
                    concat(v, array(7))[3], aggregate(v, 0D, (s, x) -> s + x), string(v) FROM t"""
    assert rows_of(sql) == [
        (3, 0, [-2], 1.5, [1.5], 7, -0.5, "[1.5, -2.0, 0.0]"),
        (3, 1, [4], 4, [4, 4], 7, 9, "[4.0, 4.0, 1.0]"),
        (3, 9, [None], 9, [9], 7, None, "[0.0, null, 9.0]"),
        (None,) * 8,
    ]
    assert rows_of("SELECT explode(v) FROM t") == [(x,) for vector in VECTORS for x in vector]


def test_members_that_a_file_requires_can_become_null():
    def required(name, kind):
        return pa.field(name, kind, nullable=False)

    point = pa.struct([required("x", pa.uint8())])
    write("t.parquet", v=pa.array([[{"x": 200}], []], pa.list_(required("element", point))))
    sql = """SELECT array_append(v, NULL), get(v, 0).x, concat(v.x, array(NULL)),
                    if(size(v) > 0, v, array(NULL)),
                    array(get(v, 0), named_struct('x', NULL)) FROM t"""
    assert rows_of(sql, "t.parquet") == [
        ([{"x": 200}, None], 200, [200, None], [{"x": 200}], [{"x": 200}, {"x": None}]),
        ([None], None, [None], [None], [None, {"x": None}]),
    ]


def test_json_that_is_nested_too_deeply_holds_nothing():
    write("t.parquet", j=["[" * 200_000, '{"a":' * 200_000])
    sql = """SELECT get_json_object(j, '$'), json_array_length(j), from_json(j, 'a STRING').a,
                    json_tuple(j, 'a') FROM t"""
    assert rows_of(sql, "t.parquet") == [(None,) * 4] * 2


def test_from_json_can_refuse_what_does_not_fit():
    sql = """SELECT from_json('{"a": "x"}', 'a INT', map('mode', 'FAILFAST'))"""
    assert 'cannot read {"a": "x"} as STRUCT<a: INT>' in failure("sql", "-e", sql)


@pytest.mark.parametrize("array", ["sequence(1L, 300000000L)", "array_repeat(space(999), 3000000)"])
def test_an_array_past_the_limit_is_refused(array):
    assert "limit of 2GB" in failure("sql", "-e", f"SELECT size({array})")


@measures_memory
@pytest.mark.parametrize(
    ("value", "lengths"),
    [
        ("repeat(string(id), 1000)", lambda row: len(str(row)) * 1000),
        ("IF(id < 5000, '', lpad(string(id), 8000, 'x'))", lambda row: 8000 * (row >= 5000)),
        ("sequence(id, id + 999)", lambda _: 1000),
    ],
    ids=["repeat", "late", "sequence"],
)
def test_long_values_are_computed_within_the_budget(value, lengths):
    rows = 60_000
    words = ["sql", "-e", f"SELECT {value} AS v FROM range({rows})", "-o", "out", "--memory=64MB"]
    assert resident_megabytes(*words, ranks=None) < 64 + 100
    found = duckdb.sql("SELECT len(v) FROM 'out/*.parquet'").fetchall()
    assert found == [(lengths(row),) for row in range(rows)]


@measures_memory
def test_long_arrays_are_generated_within_the_budget():
    rows, length = 2000, 10_000
    sql = f"""SELECT count(*) AS n, sum(x - id) AS total FROM range({rows})
              LATERAL VIEW explode(transform(sequence(1L, id * 0 + {length}), i -> i + id)) AS x"""
    words = ["sql", "-e", sql, "-o", "out.parquet", "--memory", "64MB"]
    assert resident_megabytes(*words, ranks=None) < 64 + 100
    total = rows * length * (length + 1) // 2
    assert read("out.parquet").to_pylist() == [{"n": rows * length, "total": total}]
