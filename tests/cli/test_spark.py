"""Real Spark reads what riffle writes, and the other way round."""

import datetime as dt
import os

import pyarrow as pa
import pytest
from samples import all_types, shaped_columns
from support import parts, read, riffle, spelt, write

NOT_IN_SPARK = ["float16", "decimal60", "uuid", "time_ms", "time_us", "timestamp_ns", "nothing"]
TABLE = all_types(300).drop_columns(NOT_IN_SPARK)


def load(spark, path):
    return spark.read.parquet(os.path.abspath(path))


@pytest.mark.parametrize("table", [TABLE, shaped_columns(300_000)], ids=["types", "encodings"])
def test_spark_reads_what_riffle_wrote(spark, table):
    write("in.parquet", table)
    riffle("convert", "in.parquet", "-o", "out.parquet", ranks=2)
    theirs, ours = (
        load(spark, name).selectExpr("md5(to_json(struct(*))) AS row").toArrow()
        for name in ("in.parquet", "out.parquet")
    )
    assert len(ours) == len(table) and ours == theirs


def test_riffle_reads_what_spark_wrote(spark):
    times = "timestamp'0001-01-01 00:00:00', timestamp'9999-12-31 23:59:59.999999'"
    frame = spark.sql(
        f"SELECT explode(array({times})) AS t, map('a', array(1.5)) AS m, 'x y/z' AS k"
    )
    spark.conf.set("spark.sql.parquet.int96RebaseModeInWrite", "CORRECTED")
    frame.write.partitionBy("k").parquet(os.path.abspath("in"))
    riffle("sort", "in", "--by", "t desc", "-o", "out", ranks=2)
    assert read("out")["t"].cast(pa.timestamp("us")).to_pylist() == [
        dt.datetime.max,
        dt.datetime.min,
    ]
    assert load(spark, "out").schema == load(spark, "in").schema
    assert spelt(load(spark, "out").sort("t").toArrow()) == spelt(frame.sort("t").toArrow())


def test_each_row_lands_in_sparks_partition(spark):
    write("in.parquet", TABLE)
    keys = [name for name in TABLE.column_names if name != "map"] + ["string,int32,deep"]
    expected = (
        load(spark, "in.parquet")
        .selectExpr(*(f"pmod(hash({key}), 13) AS `{key}`" for key in keys))
        .toArrow()
    )
    by_spark = (
        load(spark, "in.parquet")
        .repartition(13, "string")
        .selectExpr("row", "spark_partition_id() AS p")
        .sort("row")
        .toArrow()
    )
    assert by_spark["p"].to_pylist() == expected["string"].to_pylist()
    for key in keys:
        riffle("repartition", "in.parquet", "-n", 13, "--by", key, "-o", key)
        found = {
            row: number
            for number, part in enumerate(parts(key))
            for row in read(part)["row"].to_pylist()
        }
        assert [found[row] for row in range(len(TABLE))] == expected[key].to_pylist(), key


def test_spark_reads_key_folders(spark):
    keys = ["a/b", "%2F", "..", "x=y", None, "NULL", "__HIVE_DEFAULT_PARTITION__", "a b", "x+y"]
    write("in.parquet", row=range(len(keys)), key=keys, day=[dt.date(2020, 1, 2)] * len(keys))
    riffle("split", "in.parquet", "--by", "key,day", "-o", "out", ranks=2)
    assert load(spark, "out").sort("row").toArrow().to_pylist() == read("in.parquet").to_pylist()


def test_a_folder_that_spark_has_grown_reads_as_in_spark(spark):
    keys = ["i", "f", "d", "t", "s"]
    old = """1 AS id, named_struct('a', 1) AS nested, -5 AS i, 1e0 AS f, date'2024-01-02' AS d,
             timestamp'2024-01-02 03:04:05.5' AS t, 'a/b=c %2F:' AS s"""
    new = """'x' AS note, 2 AS ID, named_struct('b', 'y', 'a', 2) AS nested, 3000000000 AS i,
             2.5e0 AS f, CAST(NULL AS DATE) AS d, timestamp'2024-01-03' AS t, 'x y' AS s"""
    for row in [old, new]:
        spark.sql(f"SELECT {row}").write.parquet(os.path.abspath("in"), "append", keys)
    columns = ["id", "note", "nested.a", "nested.b", *keys, "input_file_name() AS uri"]
    members = ["file_name", "file_size", "file_modification_time", "row_index"]
    columns += [f"_metadata.{member}" for member in members]
    riffle("sql", "-e", f"SELECT {', '.join(columns)} FROM 'in' ORDER BY id", "-o", "out", ranks=2)
    frame = spark.read.parquet(os.path.abspath("in"), mergeSchema=True)
    ours, theirs = read("out"), frame.selectExpr(*columns).toArrow().sort_by("id")
    assert ours.schema.types == theirs.schema.types
    assert [c.to_pylist() for c in ours.columns] == [c.to_pylist() for c in theirs.columns]
