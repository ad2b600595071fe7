from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from samples import all_types
from support import (
    RANKS,
    TINY,
    counters,
    imbalance,
    measures_memory,
    parts,
    read,
    resident_megabytes,
    riffle,
    spark_key,
    spelt,
    ulimit,
    write,
)

TABLE = all_types(1500)


@pytest.mark.parametrize("key", [name for name in TABLE.column_names if name != "map"])
def test_every_orderable_type_sorts_stably_in_both_directions(key):
    write(
        "in.parquet",
        TABLE.select([key, "bool", "row"] if key not in ("bool", "row") else ["bool", "row"]),
        400,
    )
    values = TABLE[key].to_pylist()
    for direction in ("asc", "desc"):
        riffle("sort", "in.parquet", "--by", f"{key} {direction}", "-o", direction, tuning=TINY)
        order = sorted(
            range(len(values)), key=lambda row: spark_key(values[row]), reverse=direction == "desc"
        )
        assert read(direction)["row"].to_pylist() == order


@pytest.mark.parametrize("ranks", RANKS)
@pytest.mark.parametrize("out", ["folder", "one.parquet", "one.arrow"])
def test_several_keys_match_duckdb_with_all_columns_carried_along(ranks, out):
    write("in.parquet", TABLE, 400)
    keys = "string desc nulls first, float64 nulls last, int8 desc"
    riffle("sort", "in.parquet", "--by", keys, "-o", out, ranks=ranks, tuning=TINY)
    order = duckdb.sql(f"SELECT row FROM 'in.parquet' ORDER BY {keys} nulls last, row").fetchall()
    assert spelt(read(out)) == spelt(TABLE.take([row for (row,) in order]))


@pytest.mark.parametrize("ranks", [None, 4])
@pytest.mark.parametrize("rows", [0, 1])
@pytest.mark.parametrize("out", ["folder", "one.parquet", "one.arrow"])
def test_more_ranks_than_rows(ranks, rows, out):
    write("in.parquet", TABLE.slice(0, rows))
    riffle("sort", "in.parquet", "--by", "string", "-o", out, ranks=ranks)
    assert read(out).schema.types == read("in.parquet").schema.types
    assert spelt(read(out)) == spelt(TABLE.slice(0, rows))


@pytest.mark.parametrize(
    "key",
    [
        "hash(i)",
        "i",
        "-i",
        "7",
        "if(hash(i) % 10 < 3, 42, hash(i + 1))",
        "if(i < 300000, 42, hash(i))",
    ],
)
def test_eight_ranks_get_even_shares(key):
    table = duckdb.sql(f"SELECT {key} AS k, i FROM range(1000000) t(i)")
    table.write_parquet("in.parquet", row_group_size=4096)
    riffle(
        "sort",
        "in.parquet",
        "--by",
        "k",
        "-o",
        "out",
        "--profile",
        "profile.json",
        ranks=8,
        tuning="split_bytes=1KB",
    )
    assert sum(counters("rows_written")) == 1_000_000
    assert imbalance(counters("rows_written")) <= 1.1
    assert imbalance(counters("rows_in", stage=0)) <= 1.01


def test_one_row_group_is_shared_among_ranks_and_threads():
    write("in.parquet", row_group_size=10**6, k=range(10**6, 0, -1), nested=[[1]] * 10**6)
    riffle("sort", "in.parquet", "--by", "k", "-o", "out", "--profile", "profile.json", ranks=3)
    assert imbalance(counters("rows_in", stage=0)) <= 1.01
    assert read("out")["k"].to_pylist() == list(range(1, 10**6 + 1))


def is_sorted(column):
    return pc.all(pc.less_equal(column[:-1], column[1:])).as_py()


def test_hundreds_of_spills_need_few_open_files():
    riffle("gen", "gray", "--rows", 200_000, "-o", "in.parquet")
    tuning = "store_bytes=16KB,work_bytes=256KB,batch_rows=256,most_partitions=2"
    riffle(
        "sort",
        "in.parquet",
        "--by",
        "k",
        "-o",
        "out",
        "--profile",
        "profile.json",
        ranks=2,
        tuning=tuning,
        wrapper=ulimit("-n 64"),
    )
    assert min(counters("bytes_spilled")) > 0, "partitions are cut again, in a second pass"
    assert read("out") == read("in.parquet").sort_by("k")


def test_values_larger_than_a_batch():
    texts = [letter * 3_000_000 for letter in "ebdac" * 5]
    write("in.parquet", text=texts, row=range(25))
    riffle("sort", "in.parquet", "--by", "text", "-o", "out", "--memory", "32MB", ranks=2)
    assert read("out")["row"].to_pylist() == sorted(range(25), key=texts.__getitem__)


@measures_memory
@pytest.mark.parametrize(
    ("table", "rows", "key"), [("records", 6e7, "time"), ("records", 6e7, "id"), ("gray", 5e6, "k")]
)
def test_resident_memory_keeps_to_the_budget(table, rows, key):
    riffle("gen", table, "--rows", rows, "-o", "in")
    job = ["sort", "in", "--by", key, "-o", "out", "--memory", "256MB", "--profile", "profile.json"]
    assert resident_megabytes(*job, ranks=2) < 256 + 2 * 100
    assert min(counters("bytes_spilled", stage=0)) > 0
    assert len(read("out")) == rows
    assert is_sorted(read("out")[key])


@measures_memory
def test_slurms_memory_grant_is_shared_by_a_nodes_ranks():
    riffle("gen", "gray", "--rows", 4e6, "-o", "in")
    slurm = {"SLURM_MEM_PER_NODE": "512", "SLURM_CPUS_ON_NODE": "4", "SLURM_JOB_ID": "1"}
    riffle(
        "sort",
        "in",
        "--by",
        "k",
        "-o",
        "out",
        "--profile",
        "profile.json",
        ranks=4,
        wrapper=["env", *map("=".join, slurm.items())],
    )
    assert sum(counters("memory_budget_bytes")) < 512 << 20
    assert min(counters("bytes_spilled", stage=0)) > 0
    assert is_sorted(read("out")["k"])


def test_names_in_backticks_and_other_case():
    write("in.parquet", pa.table({"a, `b`": [2, 1, 1], "Name": ["x", "z", "y"]}))
    assert (
        riffle("sort", "in.parquet", "--by", "`a, ``b```,name") == '"a, `b`",Name\n1,y\n1,z\n2,x\n'
    )


def test_a_folder_has_parts_and_a_marker():
    riffle("gen", "users", "--rows", 5000, "-o", "in.parquet")
    riffle("sort", "in.parquet", "--by", "id", "-o", "new/out", ranks=3)
    assert sorted(Path("new/out").iterdir()) == [Path("new/out/_SUCCESS"), *parts("new/out")]
    assert read("new/out")["id"].to_pylist() == list(range(5000))


def test_explain_prints_the_stages_and_writes_nothing():
    write("in.parquet", k=[1])
    plan = riffle("sort", "in.parquet", "--by", "k desc", "-o", "out", "--explain", ranks=2)
    assert plan.count("stage 1: scan in.parquet > exchange range(k desc)") == 1
    assert not Path("out").exists()
