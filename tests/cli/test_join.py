import datetime as dt
import json
import struct
from decimal import Decimal
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from samples import NAN, all_types
from support import (
    RANKS,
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

STRATEGIES = ["broadcast", "hash", "merge"]
TABLE = all_types(300)


def join(*words, **options):
    riffle(
        "join",
        "l.parquet",
        "r.parquet",
        *words,
        "-o",
        "out",
        "--mode",
        "overwrite",
        "--profile",
        "profile.json",
        **options,
    )


def rows(table):
    return sorted((tuple(row.values()) for row in table.to_pylist()), key=repr)


def details():
    return "\n".join(json.loads(Path("profile.json").read_text())["stages"][-1]["details"])


def make(name, columns, count):
    duckdb.sql(f"COPY (SELECT {columns} FROM range({count}) t(i)) TO '{name}.parquet'")


def assert_rows_of(query):
    checksum = "SELECT count(*), sum(hash(*COLUMNS(*))) FROM ({})"
    tables = "WITH l AS (FROM 'l.parquet'), r AS (FROM 'r.parquet') "
    assert (
        duckdb.sql(checksum.format("FROM 'out/*.parquet'")).fetchall()
        == duckdb.sql(checksum.format(tables + query)).fetchall()
    )


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("how", ["inner", "left", "right", "full", "semi", "anti"])
def test_matches_duckdb_with_spills_and_skew(how, strategy):
    make(
        "l",
        "if(i % 3 = 0, 7, nullif(hash(i) % 3000, 5))::INT AS k, 's' || i % 2 AS s, i AS a",
        20_000,
    )
    make(
        "r",
        "if(i % 4 = 0, 8, nullif(hash(-i) % 4000, 6))::BIGINT AS j, 's' || i % 3 AS t, [i] AS b",
        6000,
    )
    join(
        "--on",
        "k=j,s=t",
        "--how",
        how,
        "--strategy",
        strategy,
        ranks=3,
        tuning=TINY + ",store_bytes=2MB" * (strategy == "broadcast"),
    )
    assert f"strategy: {strategy}" in details()
    assert_rows_of(f"FROM l {how} JOIN r ON k = j AND s = t")


@pytest.mark.parametrize("key", [name for name in TABLE.column_names if name not in ("map", "row")])
def test_every_comparable_type_is_a_key(key):
    table = TABLE.select([key, "row"])
    write("l.parquet", table[:200])
    write("r.parquet", table[100:])
    join("--on", key, "--strategy", "hash", tuning=TINY)
    keys = [None if value is None else spark_key(value) for value in table[key].to_pylist()]
    expected = [
        (a, b) for a in range(200) for b in range(100, 300) if keys[a] and keys[a] == keys[b]
    ]
    assert sorted(rows(read("out").select(["row", "row_right"]))) == expected


@pytest.mark.parametrize(
    "kind",
    [pa.int64(), pa.uint8(), pa.uint64(), pa.float32(), pa.float64(), pa.decimal128(22, 3)],
    ids=str,
)
def test_numbers_of_different_types_compare_by_value(kind):
    write("l.parquet", k=pa.array([*range(10), -1], pa.int32()))
    write("r.parquet", j=pa.array(range(10)).cast(kind))
    join("--on", "k=j", "--strategy", "hash", ranks=3)
    assert sorted(rows(read("out"))) == [(i, i) for i in range(10)]


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (pa.array([-1, 5]), pa.array([2**64 - 1, 5], pa.uint64())),
        ([Decimal("0.11"), Decimal("0.10")], [0.2, 0.1]),
        (
            [dt.date(2020, 1, 2), dt.date(2020, 1, 1)],
            [dt.datetime(2020, 1, 2, 3), dt.datetime(2020, 1, 1)],
        ),
        (
            pa.array([1, 2000], pa.timestamp("ms")),
            pa.array([1, 2 * 10**9], pa.timestamp("ns", "UTC")),
        ),
        (["b", "a"], pa.array(["B", "a"], pa.large_string())),
        (pa.array([[1], [1, 2]], pa.list_(pa.int8())), [[1.5], [1.0, 2.0]]),
    ],
)
def test_only_the_second_rows_are_equal_across_types(left, right):
    write("l.parquet", k=left, a=[0, 1])
    write("r.parquet", k=right, b=[0, 1])
    join("--on", "k", "--how", "full", "--strategy", "merge", ranks=2)
    assert rows(read("out").select(["a", "b"])) == [(0, None), (1, 1), (None, 0)]
    assert read("out")["k"].null_count == 0


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_zeros_are_one_key_and_nans_another(strategy):
    other_nan = struct.unpack("d", struct.pack("Q", 0xFFF8_0000_0000_0123))[0]
    write("l.parquet", k=[0.0, NAN, None], a=[1, 2, 3])
    write("r.parquet", k=[-0.0, other_nan, None], b=[1, 2, 3])
    join("--on", "k", "--strategy", strategy, ranks=3)
    assert rows(read("out").select(["a", "b"])) == [(1, 1), (2, 2)]


@pytest.mark.parametrize("ranks", RANKS)
def test_broadcasting_the_preserved_side_adds_no_false_rows(ranks):
    write("l.parquet", k=[1, 2])
    write("r.parquet", j=[1, *range(3, 50)])
    join("--on", "k=j", "--how", "left", "--strategy", "broadcast", ranks=ranks)
    assert "the left side" in details()
    assert rows(read("out")) == [(1, 1), (2, None)]


def test_result_columns():
    write("l.parquet", v=["l"], day=[1], V_right=["l"], a=[1])
    write("r.parquet", DAY=[2], v=["r"], b=[1])
    expected = {
        "--on day,a=b --how right": "v,day,V_right,a,v_right_right,b\n,2,,,r,1\n",
        "--on a=b --how semi": "v,day,V_right,a\nl,1,l,1\n",
        "--on day": "v,day,V_right,a,v_right_right,b\n",
        "--how cross": "v,day,V_right,a,DAY_right,v_right_right,b\nl,1,l,1,2,r,1\n",
    }
    for options, text in expected.items():
        assert riffle("join", "l.parquet", "r.parquet", *options.split()) == text


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        ("--on k=s", 1, 'cannot compare "k" (BIGINT) of l.parquet with "s" (STRING) of r.parquet'),
        ("--on k", 1, 'r.parquet has no column "k"'),
        ("--on k=s --how cross", 2, "takes no keys"),
        ("--how left", 2, "needs keys"),
        ("--on k=s --how ful", 2, 'did you mean "full"?'),
    ],
)
def test_refusals(options, status, message):
    write("l.parquet", k=[1])
    write("r.parquet", s=["1"])
    assert message in failure(
        "join", "l.parquet", "r.parquet", *options.split(), "-o", "out", status=status, ranks=2
    )


@pytest.mark.parametrize("strategy", ["hash", "merge"])
@pytest.mark.parametrize(
    ("how", "left_key", "right_key", "hot"),
    [
        ("left", "if(hash(i) % 10 < 3, 42, i)", "i", "42"),
        ("full", "if(i < 120000, 42, i)", "i", "42"),
        ("full", "i", "if(hash(i) % 10 < 3, 42, i)", "42"),
        ("inner", "if(i % 400 = 0, 42, i)", "if(i % 400 = 0, 42, i)", "42"),
        ("anti", "if(hash(i) % 10 < 3, -42, i)", "2 * i", "-42"),
        ("left", "if(hash(i) % 10 < 9, NULL, i)", "nullif(i, 7)", "none"),
    ],
)
def test_eight_ranks_stay_even(how, left_key, right_key, hot, strategy):
    make("l", f"{left_key} AS k, i AS a", 400_000)
    make("r", f"{right_key} AS j, i AS b", 400_000)
    join("--on", "k=j", "--how", how, "--strategy", strategy, ranks=8)
    assert imbalance(counters("rows_written")) <= 1.2
    assert f"hot keys: {hot}" in details()
    assert_rows_of(f"FROM l {how} JOIN r ON k = j")


@measures_memory
@pytest.mark.parametrize("strategy", ["hash", "merge"])
@pytest.mark.parametrize("sides", [("l.parquet", "r.parquet"), ("r.parquet", "l.parquet")])
def test_one_key_larger_than_memory(sides, strategy):
    make("l", "1 AS k, i AS a", 10**7)
    write("r.parquet", k=[1, 2])
    job = [
        "join",
        *sides,
        "--on",
        "k",
        "--how",
        "full",
        "--strategy",
        strategy,
        "--memory",
        "64MB",
        "-o",
        "out",
    ]
    assert resident_megabytes(*job, ranks=2) < 64 + 2 * 100
    assert duckdb.sql(
        "SELECT k, count(*), sum(a) FROM 'out/*.parquet' GROUP BY k ORDER BY k"
    ).fetchall() == [(1, 10**7, sum(range(10**7))), (2, 1, None)]


@measures_memory
@pytest.mark.parametrize("strategy", ["broadcast", "hash"])
def test_a_few_result_rows_do_not_keep_their_input_in_memory(strategy):
    riffle("gen", "gray", "--rows", 4e6, "-o", "l.parquet")
    keys = read("l.parquet").select(["k"])
    sparse = keys.take(list(range(0, len(keys), 5000)))
    write("r.parquet", sparse)
    job = ["join", "l.parquet", "r.parquet", "--on", "k", "--strategy", strategy, "-o", "out"]
    assert resident_megabytes(*job, "--memory", "64MB", ranks=1) < 64 + 100
    assert read("out").select(["k"]).sort_by("k") == sparse.sort_by("k")


@pytest.mark.parametrize("how", ["semi", "anti"])
def test_a_huge_key_on_both_sides_takes_linear_time_without_pairs(how):
    make("l", "if(i = 0, 'other', 'key') AS k", 10**6)
    make("r", "'key' AS j", 10**6)
    join("--on", "k=j", "--how", how, "--memory", "32MB", ranks=2)
    assert len(read("out")) == (1 if how == "anti" else 10**6 - 1)


@pytest.mark.parametrize("partitions", [129, 257, 65537])
def test_no_row_is_lost_at_any_number_of_partitions(partitions):
    make("l", "i AS k", 10**6)
    make("r", "i AS k", 10**6)
    join(
        "--on",
        "k",
        "--strategy",
        "hash",
        "--threads",
        1,
        tuning=f"partition_bytes=1,most_partitions={partitions}",
    )
    assert read("out").sort_by("k")["k"].to_pylist() == list(range(10**6))


def test_auto_chooses_by_size_and_explains():
    make("l", "if(i % 2 = 0, 42, i) AS k", 10**6)
    for right_rows, expected in [
        (100, "strategy: broadcast, because the right side"),
        (10**6, "hot keys: 42 (about "),
    ]:
        make("r", "i AS k", right_rows)
        assert expected in riffle(
            "join", "l.parquet", "r.parquet", "--on", "k", "--explain", ranks=2
        )


def test_a_broadcast_that_is_known_to_be_too_large_is_not_tried():
    make("l", "i AS k", 10**6)
    make("r", "i AS k", 10**6)
    join("--on", "k", "--strategy", "broadcast", "--memory", "32MB", ranks=2)
    assert "strategy: hash" in details() and "too much to broadcast" in details()
    assert len(read("out")) == 10**6


def test_a_broadcast_that_turns_out_too_large_falls_back():
    make("l", "i AS k", 10**6)
    # Prefix encoding makes these values look small in the footer.
    texts = [f"{'x' * 2000}{i:05}" for i in range(20_000)]
    pq.write_table(
        pa.table({"k": range(20_000), "text": texts}),
        "r.parquet",
        use_dictionary=False,
        column_encoding={"text": "DELTA_BYTE_ARRAY"},
    )
    join("--on", "k", "--strategy", "broadcast", "--memory", "64MB", ranks=2)
    assert "turned out too large" in details()
    assert read("out").sort_by("k")["text"].to_pylist() == texts


def test_a_bloom_filter_keeps_hopeless_rows_from_being_sent():
    make("l", "i AS k", 10**6)
    make("r", "100 * i AS j", 10**4)
    join("--on", "k=j", "--strategy", "hash", ranks=3)
    assert 10**4 <= sum(counters("rows_out", stage=1)) < 4 * 10**4
    assert "Bloom filter" in details()
    assert_rows_of("FROM l JOIN r ON k = j")
