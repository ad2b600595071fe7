"""repartition, split and --partition-by."""

import datetime as dt
import os
from pathlib import Path

import duckdb
import pyarrow as pa
import pytest
from samples import NAN
from support import (
    RANKS,
    TINY,
    counters,
    failure,
    imbalance,
    measures_memory,
    parts,
    read,
    resident_megabytes,
    riffle,
    ulimit,
    write,
)

ODD_KEYS = [
    "a/b",
    "%2F",
    "..",
    "../../x",
    "x=y",
    "",
    None,
    "NULL",
    "__HIVE_DEFAULT_PARTITION__",
    " é\n",
    "*",
]


@pytest.mark.parametrize("ranks", RANKS)
@pytest.mark.parametrize("count", [1, 2, 37])
def test_parts_without_a_key_are_even_and_the_same_on_any_ranks(ranks, count):
    write("in.parquet", row_group_size=70, id=range(1000))
    riffle("repartition", "in.parquet", "-n", count, "-o", "out", ranks=ranks, tuning=TINY)
    assert [part.name for part in parts("out")] == [f"part-{i:05}.parquet" for i in range(count)]
    assert [read(part)["id"].to_pylist() for part in parts("out")] == [
        list(range(i, 1000, count)) for i in range(count)
    ]


def test_a_part_without_rows_is_still_written():
    write("in.parquet", k=[1, 1])
    riffle("repartition", "in.parquet", "-n", 5, "--by", "k", "-o", "out", ranks=2)
    assert sorted(len(read(part)) for part in parts("out")) == [0, 0, 0, 0, 2]


@pytest.mark.parametrize("ranks", RANKS)
def test_odd_values_stay_inside_the_folder_and_come_back(ranks):
    keys = ODD_KEYS * 20
    write("in.parquet", row=range(len(keys)), key=keys)
    riffle("split", "in.parquet", "--by", "key", "-o", "deep/out", ranks=ranks, tuning=TINY)
    assert sorted(os.listdir()) == ["deep", "in.parquet"] and os.listdir("deep") == ["out"]
    assert len(list(Path("deep/out").glob("key=*"))) == len(ODD_KEYS)
    riffle("sort", "deep/out", "--by", "row", "-o", "back", ranks=ranks)
    assert read("back") == read("in.parquet")
    assert duckdb.sql("SELECT key FROM 'deep/out/*/*.parquet' ORDER BY row").fetchall() == [
        (key,) for key in keys
    ]


@pytest.mark.parametrize(
    "values",
    [
        pa.array([1, -2, None], pa.int32()),
        [1, 2**40, None],
        [1.5, NAN, 1e20],
        [dt.date(2020, 1, 31), None, None],
        pa.array([0, 1_500_000, None], pa.timestamp("us", "UTC")),
        ["00501", "1", "2"],
        ["1.50", "1e3", "+4"],
    ],
)
def test_folder_values_get_their_types_back(values):
    write("in.parquet", row=[0, 1, 2], key=values)
    riffle("convert", "in.parquet", "--partition-by", "key", "-o", "out")
    riffle("sort", "out", "--by", "row", "-o", "back")
    assert read("back").schema == read("in.parquet").schema
    assert repr(read("back").to_pylist()) == repr(read("in.parquet").to_pylist())


def test_zeros_and_nans_share_a_folder_and_lose_no_row():
    write("in.parquet", row=range(600), key=[0.0, -0.0, NAN, -NAN, 0.0, NAN] * 100)
    riffle("split", "in.parquet", "--by", "key", "-o", "out", tuning=TINY)
    assert sorted(os.listdir("out")) == ["_SUCCESS", "key=0.0", "key=NaN"]
    assert sorted(read("out")["row"].to_pylist()) == list(range(600))


def test_only_folders_below_the_input_become_columns():
    write("in.parquet", v=[1, 2], a=["x", "y"], b=[3, 4])
    riffle("split", "in.parquet", "--by", "a,b", "-o", "out")
    assert riffle("convert", "out") == "v,a,b\n1,x,3\n2,y,4\n"
    assert riffle("convert", "out/a=y") == "v,b\n2,4\n"
    assert riffle("convert", "out/a=*/b=3") == "v,a,b\n1,x,3\n"


def test_a_key_that_only_some_files_hold_comes_from_the_folder_for_the_others():
    write("d/year=2020/a.parquet", year=[2020], v=[1])
    write("d/year=2021/a.parquet", v=[2])
    assert riffle("convert", "d") == "year,v\n2020,1\n2021,2\n"


def test_a_huge_key_is_shared_and_rows_keep_their_order():
    write(
        "in.parquet", row=range(200_000), key=[i % 50 if i % 5 == 0 else 99 for i in range(200_000)]
    )
    riffle("split", "in.parquet", "--by", "key", "-o", "out", "--profile", "profile.json", ranks=4)
    assert imbalance(counters("rows_written")) <= 1.1
    assert read("out/key=99")["row"].to_pylist() == [i for i in range(200_000) if i % 5]


@measures_memory
def test_thousands_of_interleaved_keys_need_few_files_and_little_memory():
    write("in.parquet", row=range(500_000), key=[i % 5000 for i in range(500_000)])
    riffle(
        "split",
        "in.parquet",
        "--by",
        "key",
        "-o",
        "out",
        "--threads",
        1,
        ranks=4,
        wrapper=ulimit("-n 128"),
    )
    assert 5000 <= len(parts("out")) < 5004
    assert (
        resident_megabytes("sort", "out", "--by", "row", "-o", "back", "--memory", "64MB", ranks=4)
        < 64 + 4 * 100
    )
    assert read("back")["key"].to_pylist() == [i % 5000 for i in range(500_000)]


def test_every_job_can_write_key_folders():
    write("in.parquet", key=["b", "a", "b", "a"], v=[1, 2, 3, 4])
    jobs = {
        "sorted": ["sort", "in.parquet", "--by", "v desc"],
        "joined": ["join", "in.parquet", "in.parquet", "--on", "key,v", "--strategy", "hash"],
        "parts": ["repartition", "in.parquet", "-n", 2],
    }
    for out, words in jobs.items():
        riffle(*words, "--partition-by", "key", "-o", out, ranks=3)
        assert sorted(read(f"{out}/key=a")["v"].to_pylist()) == [2, 4]
    assert read("sorted/key=b")["v"].to_pylist() == [3, 1]
    assert [str(part) for part in parts("parts")] == [
        "parts/key=a/part-00001.parquet",
        "parts/key=b/part-00000.parquet",
    ]
    riffle("split", "sorted", "--by", "v", "-o", "sorted", "--mode", "overwrite")
    assert riffle("convert", "sorted") == "key,v\nb,1\na,2\nb,3\na,4\n"


def test_an_empty_result_keeps_its_columns():
    write("in.parquet", pa.table({"key": ["a"], "v": [1]})[:0])
    riffle("split", "in.parquet", "--by", "key", "-o", "out", ranks=2)
    assert riffle("convert", "out") == "key,v\n"


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        ("--by long -o out", 1, "a folder name of 305 bytes"),
        ("--by list -o out", 1, "cannot name a folder"),
        ("--by v,v -o out", 2, "named twice"),
        ("--by v -o out.parquet", 2, "need a folder"),
    ],
)
def test_refusals(options, status, message):
    write("in.parquet", long=["a", "x" * 300], list=[[1], [2]], v=[1, 2])
    assert message in failure("split", "in.parquet", *options.split(), status=status, ranks=2)
