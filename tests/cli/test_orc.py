"""ORC both ways, against pyarrow and Spark."""

import datetime as dt
import os
import random
from pathlib import Path

import pyarrow as pa
import pytest
from pyarrow import orc
from samples import all_types, shaped_columns
from support import RANKS, TINY, failure, parts, read, riffle, run, spelt, write

TABLE = all_types(700).drop_columns(["decimal60"])
# What pyarrow writes and reads as the same type.
PLAIN = TABLE.select(
    ["bool", "int8", "int16", "int32", "int64", "float32", "float64", "decimal9", "decimal18",
     "decimal38", "string", "unique", "binary", "date", "list", "struct", "deep", "map", "row"]
)  # fmt: skip
UTC_MICROS = pa.timestamp("us", "UTC")


def read_by_pyarrow(out):
    return pa.concat_tables(orc.read_table(part) for part in parts(out))


def read_by_riffle(*source, **options):
    riffle("convert", *source, "-o", "back.arrow", "--mode", "overwrite", **options)
    return read("back.arrow")


def assert_same(ours, theirs):
    assert ours.schema == theirs.schema and spelt(ours) == spelt(theirs)


@pytest.mark.parametrize("ranks", RANKS)
def test_every_type_survives_any_rank_count(ranks):
    write("in.parquet", TABLE, row_group_size=60)
    riffle("convert", "in.parquet", "-o", "out.orc", ranks=ranks, tuning=TINY)
    assert orc.ORCFile("out.orc").nstripes == orc.ORCFile("out.orc").nstripe_statistics >= ranks
    assert_same(orc.read_table("out.orc", PLAIN.column_names), PLAIN)
    assert_same(read_by_riffle("out.orc", ranks=ranks, tuning=TINY), TABLE)


def test_types_that_orc_lacks_are_widened():
    table = pa.table({"u8": pa.array([255], pa.uint8()), "u64": pa.array([2**64 - 1], pa.uint64())})
    riffle("convert", write("in.parquet", table), "-o", "out.orc")
    widened = pa.schema({"u8": pa.int16(), "u64": pa.decimal128(20, 0)})
    assert_same(read_by_pyarrow("out.orc"), table.cast(widened))
    write("wide.parquet", all_types(2).select(["decimal60"]))
    assert '"decimal60"' in failure("convert", "wide.parquet", "-o", "wide.orc", status=2)


@pytest.mark.parametrize("codec", ["uncompressed", "snappy", "zlib", "lz4", "zstd"])
def test_codecs(codec):
    table = shaped_columns(30_000)
    write("in.parquet", table, row_group_size=5000)
    riffle("convert", "in.parquet", "-o", "out.orc", "--compression", codec, ranks=2, tuning=TINY)
    assert orc.ORCFile("out.orc").compression.lower() == codec
    assert read_by_pyarrow("out.orc").equals(table)
    orc.write_table(table, "theirs.orc", compression=codec)
    assert read_by_riffle("theirs.orc").equals(table)


@pytest.mark.parametrize("ranks", RANKS)
def test_ranks_cut_stripes_and_read_only_some_columns(ranks):
    table = pa.concat_tables([PLAIN] * 4)
    options = {"stripe_size": 1, "batch_size": 1100, "row_index_stride": 300}
    orc.write_table(table.combine_chunks(), "in.orc", dictionary_key_size_threshold=0.5, **options)
    assert orc.ORCFile("in.orc").nstripes == 3
    assert_same(read_by_riffle("in.orc", ranks=ranks, tuning=TINY), table)
    query = "SELECT deep, string, bool FROM 'in.orc' WHERE row >= 0"
    riffle("sql", "-e", query, "-o", "some.arrow", ranks=ranks)
    assert_same(read("some.arrow"), table.select(["deep", "string", "bool"]))
    assert riffle("sql", "-e", "SELECT count(*) AS n FROM orc.`in.orc`") == "n\n2800\n"


def test_folders_keys_and_empty_results():
    write("in.parquet", k=[1, 1, 2], s=["a", None, "c"])
    riffle("split", "in.parquet", "--by", "k", "-o", "keys", "--format", "orc", ranks=3)
    assert read_by_pyarrow("keys/k=1").to_pydict() == {"s": ["a", None]}
    assert riffle("convert", "keys") == "s,k\na,1\n,1\nc,2\n"
    riffle("sql", "-e", "SELECT * FROM 'in.parquet' WHERE k > 2", "-o", "none.orc", ranks=3)
    assert read_by_pyarrow("none.orc").to_pydict() == {"k": [], "s": []}
    assert riffle("convert", "none.orc") == "k,s\n"


def test_times_do_not_depend_on_the_machines_zone():
    micros = [0, -1, -500_000, -1_500_000, 1_720_000_000_123_456, None]
    times = pa.array(micros, UTC_MICROS)
    elsewhere = {"TZ": "Asia/Tokyo"}
    riffle("convert", write("in.parquet", t=times), "-o", "out.orc", env=elsewhere)
    assert read_by_pyarrow("out.orc")["t"].cast(UTC_MICROS).combine_chunks() == times
    fine = pa.array([5, 1_720_000_000_123_456_789] * 3, pa.timestamp("ns", "UTC"))
    theirs = pa.table({"t": times, "fine": fine})
    orc.write_table(theirs, "theirs.orc")
    assert read_by_riffle("theirs.orc", env=elsewhere).equals(theirs)


def test_nanoseconds_after_the_first_rows_are_not_dropped():
    orc.write_table(pa.table({"t": pa.array([0] * 20_000 + [1], pa.timestamp("ns"))}), "in.orc")
    assert "1 ns" in failure("convert", "in.orc", "-o", "out.parquet")


def test_the_first_bytes_name_the_format():
    orc.write_table(pa.table({"a": [1]}), "table")
    Path("people").write_text("ORCID,name\n7,ORC\n")
    assert riffle("convert", "table") == "a\n1\n"
    assert riffle("convert", "people") == "ORCID,name\n7,ORC\n"


def test_a_damaged_file_gets_one_error_that_names_it():
    orc.write_table(PLAIN, "whole.orc", compression="zlib")
    whole = Path("whole.orc").read_bytes()
    middle = len(whole) // 2
    for damaged in [b"ORC", b"a,b\n1,2\n", whole[:-9], whole[:middle], whole[:3] + whole[middle:]]:
        Path("bad.orc").write_bytes(damaged)
        assert "bad.orc" in failure("convert", "bad.orc", "-o", "out.parquet", ranks=2)


def test_changed_bytes_never_crash():
    """ORC has no checksums, so some changes go unseen."""
    orc.write_table(PLAIN.slice(0, 40), "whole.orc", dictionary_key_size_threshold=0.5)
    rng = random.Random(1)
    for _ in range(30):
        damaged = bytearray(Path("whole.orc").read_bytes())
        for _ in range(3):
            damaged[rng.randrange(len(damaged))] = rng.randrange(256)
        Path("bad.orc").write_bytes(damaged)
        result = run("convert", "bad.orc", "-o", "out.arrow", "--mode", "overwrite")
        assert result.returncode == 0 or (result.returncode == 1 and b"error: " in result.stderr)


SPARK_ROWS = """
    SELECT id, id % 2 = 0 AS even, 'k' || id % 3 AS k, CAST(id / 7 AS DECIMAL(25, 5)) AS d,
           IF(id % 5 = 0, NULL, map('a', array(named_struct('x', id)))) AS m,
           INTERVAL '1 02:03:04' DAY TO SECOND AS gap, INTERVAL '1-5' YEAR TO MONTH AS months,
           TIMESTAMP_NTZ '2024-03-10 02:30:00' AS clock,
           elt(1 + id % 4, '0001-01-01', '1500-03-01', '1582-10-04', '9999-12-31')::DATE AS day,
           elt(1 + id % 4, '0001-01-01', '1969-12-31 23:59:58.5', '2024-07-01 12:00:00.000001',
               '9999-12-31 23:59:59.999999')::TIMESTAMP AS t
    FROM range(30000)"""


def digest(frame):
    names = "id, even, k, d, m, gap, months, day, t, string(clock)"
    return frame.selectExpr("count(*)", f"bit_xor(xxhash64(to_json(struct({names}))))")


def test_spark_and_riffle_read_each_other(spark):
    frame = spark.sql(SPARK_ROWS)
    frame.write.partitionBy("k").orc(os.path.abspath("theirs"))
    query = "SELECT day, t FROM 'theirs' WHERE id < 4 ORDER BY id"
    riffle("sql", "-e", query, "-o", "first.arrow", ranks=2)
    first = read("first.arrow")
    days = [dt.date.min, dt.date(1500, 3, 1), dt.date(1582, 10, 4), dt.date.max]
    assert first["day"].to_pylist() == days
    assert first["t"].cast(pa.timestamp("us")).to_pylist() == [
        dt.datetime.min,
        dt.datetime(1969, 12, 31, 23, 59, 58, 500_000),
        dt.datetime(2024, 7, 1, 12, 0, 0, 1),
        dt.datetime.max,
    ]
    expected = digest(frame).collect()
    for out in (["one.orc"], ["parts", "--format", "orc", "--compression", "lz4"]):
        riffle("sort", "theirs", "--by", "id", "-o", *out, ranks=3)
        ours = spark.read.orc(os.path.abspath(out[0]))
        assert dict(ours.dtypes) == dict(frame.dtypes) | {"clock": "timestamp"}
        assert digest(ours).collect() == expected
        assert ours.where("id >= 29990 AND k = 'k0'").count() == 3
