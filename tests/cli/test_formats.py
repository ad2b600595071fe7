"""Files that other tools wrote go through riffle unchanged, and those tools read riffle's."""

import datetime as dt
import os
import pty
import subprocess
from decimal import Decimal
from pathlib import Path

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.feather as feather
import pyarrow.parquet as pq
import pytest
from samples import INF, NAN, all_types, shaped_columns
from support import RANKS, TINY, command, failure, parts, read, riffle, spelt, write

TABLE = all_types(2000)
DELTA = {
    "int32": "DELTA_BINARY_PACKED",
    "uint64": "DELTA_BINARY_PACKED",
    "string": "DELTA_BYTE_ARRAY",
    "unique": "DELTA_LENGTH_BYTE_ARRAY",
    "float64": "BYTE_STREAM_SPLIT",
}


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"compression": "none", "use_dictionary": False},
        {"compression": "zstd", "data_page_version": "2.0", "write_page_checksum": True},
        {"compression": "gzip", "dictionary_pagesize_limit": 500},
        {"compression": "lz4", "use_dictionary": False, "column_encoding": DELTA},
        {"data_page_version": "2.0", "use_dictionary": False, "column_encoding": DELTA},
        {"compression": "brotli", "store_decimal_as_integer": True, "write_page_index": True},
    ],
)
def test_every_type_passes_through_from_every_encoding(options):
    pq.write_table(TABLE, "in.parquet", 900, data_page_size=500, write_batch_size=64, **options)
    riffle("convert", "in.parquet", "-o", "out.parquet", ranks=3)
    assert read("out.parquet").schema.types == read("in.parquet").schema.types
    assert spelt(read("out.parquet")) == spelt(TABLE)


@pytest.mark.parametrize("codec", ["none", "snappy", "gzip", "zstd", "lz4", "brotli"])
def test_every_codec_is_read_by_the_peers(codec):
    riffle("gen", "events", "--rows", 20_000, "-o", "in.arrow")
    riffle("convert", "in.arrow", "-o", "out.parquet", "--compression", codec)
    assert read("out.parquet") == read("in.arrow")
    assert pl.read_parquet("out.parquet").equals(pl.read_ipc("in.arrow"))
    assert (
        duckdb.sql("FROM 'out.parquet'")
        .pl()
        .drop("at_time")
        .equals(pl.read_ipc("in.arrow").drop("at_time"))
    )


def test_encodings_follow_the_data_and_all_peers_read_them():
    table = shaped_columns(600_000)
    feather.write_feather(table, "in.arrow")
    riffle("convert", "in.arrow", "-o", "out.parquet", "--threads", 1)
    assert read("out.parquet") == table
    assert pl.read_parquet("out.parquet").equals(pl.from_arrow(table))
    assert duckdb.sql("FROM 'out.parquet'").pl().equals(pl.from_arrow(table))
    group = pq.read_metadata("out.parquet").row_group(0)
    chunks = {name: group.column(i) for i, name in enumerate(table.column_names)}
    assert "DELTA_BINARY_PACKED" in chunks["ramp"].encodings
    assert "RLE_DICTIONARY" in chunks["few"].encodings
    assert (chunks["noise"].compression, chunks["noise"].has_dictionary_page) == (
        "UNCOMPRESSED",
        False,
    )
    assert chunks["rising"].compression == "SNAPPY"
    assert "DELTA_BYTE_ARRAY" in chunks["prefixed"].encodings
    riffle("convert", "out.parquet", "-o", "back.arrow")
    assert read("back.arrow") == table


def test_statistics_are_those_of_pyarrow():
    # Floats that include NaN, and long texts, get no range from riffle.
    table = TABLE.drop_columns(
        ["float16", "float32", "float64", "vector", "string", "large_string", "struct", "deep"]
    ).append_column("real", pa.array([-0.0, -3.5, None, -INF] * 500))
    table = table.append_column("inner", pa.array([{"a": ["x", None], "b": True}, None] * 1000))
    pq.write_table(table, "in.parquet", store_decimal_as_integer=True)
    riffle("convert", "in.parquet", "-o", "out.parquet", "--threads", 1)
    theirs, ours = (pq.read_metadata(name).row_group(0) for name in ("in.parquet", "out.parquet"))
    for column in range(theirs.num_columns):
        assert (
            repr(ours.column(column).statistics).splitlines()[1:]
            == repr(theirs.column(column).statistics).splitlines()[1:]
        )


def test_a_filter_on_statistics_still_finds_nan():
    write("in.parquet", x=[1.0, NAN, 2.0], vector=[[1.0], [NAN], [2.0]])
    riffle("convert", "in.parquet", "-o", "out.parquet")
    assert not pq.read_metadata("out.parquet").row_group(0).column(1).statistics.has_min_max
    assert duckdb.sql("SELECT count(*) FROM 'out.parquet' WHERE x > 5").fetchall() == [(1,)]


def test_int96_keeps_years_1_and_9999():
    times = [dt.datetime(1, 1, 1), dt.datetime(9999, 12, 31, 23, 59, 59, 999999), None]
    table = pa.table({"t": times, "nested": [[time] for time in times]})
    pq.write_table(table, "in.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    riffle("sort", "in.parquet", "--by", "t desc", "-o", "out.parquet")
    assert read("out.parquet").schema.field("t").type == pa.timestamp("us", "UTC")
    assert read("out.parquet").cast(table.schema) == table.take([1, 0, 2])


@pytest.mark.parametrize("version", ["V1", "V2"])
def test_duckdbs_types_come_back_as_they_were(version):
    query = """SELECT i, uuid() AS u, INTERVAL (i) DAY AS span, ('{"a":' || i || '}')::JSON AS j,
        i::HUGEINT AS huge, (i / 7)::DECIMAL(4, 1) AS d,
        TIME '01:02:03' AS t, TIMETZ '01:02:03+00' AS tz,
        'b'::ENUM('a', 'b') AS e, [INTERVAL 1 MONTH] AS spans, MAP {i: {'x': i::UTINYINT}} AS m,
        i::TEXT AS text, if(i % 3 = 0, NULL, hash(i)) AS h FROM range(200) t(i)"""
    duckdb.sql(f"COPY ({query}) TO 'in.parquet' (PARQUET_VERSION {version})")
    riffle("convert", "in.parquet", "-o", "out.parquet", ranks=2)
    assert duckdb.sql("FROM 'out.parquet'").types == duckdb.sql("FROM 'in.parquet'").types
    as_text = "SELECT COLUMNS(*)::TEXT FROM '{}.parquet'"
    assert (
        duckdb.sql(as_text.format("out")).fetchall() == duckdb.sql(as_text.format("in")).fetchall()
    )


@pytest.mark.parametrize("name", ["in.parquet", "in.arrow"])
def test_files_from_polars(name):
    frame = pl.DataFrame(
        {
            "s": ["x" * 20, None, ""],
            "l": [["a", None], [], None],
            "c": pl.Series(["b", None, "a"], dtype=pl.Categorical),
            "v": pl.Series([[1, 2], [3, 4], None], dtype=pl.Array(pl.Int8, 2)),
        }
    )
    (frame.write_parquet if name == "in.parquet" else frame.write_ipc)(name)
    riffle("sort", name, "--by", "c desc", "-o", "out.arrow")
    assert read("out.arrow").to_pylist() == frame[[0, 2, 1]].to_dicts()


@pytest.mark.parametrize("ranks", RANKS)
@pytest.mark.parametrize("form", [pa.ipc.new_file, pa.ipc.new_stream])
def test_arrow_files_and_streams_with_uneven_batches(ranks, form):
    table = TABLE.append_column("category", TABLE["string"].dictionary_encode())
    with form("in.data", table.schema, options=pa.ipc.IpcWriteOptions(compression="zstd")) as out:
        for begin, end in [(0, 1), (1, 1), (1, 1900), (1900, 2000)]:
            out.write_table(table[begin:end])
    riffle(
        "convert",
        "in.data",
        "-o",
        "out",
        "--format",
        "arrow",
        "--compression",
        "lz4",
        ranks=ranks,
        tuning=TINY,
    )
    assert spelt(read("out")) == spelt(table)


def test_required_columns_seconds_and_repeated_names():
    fields = [
        pa.field("a", pa.int64(), False),
        pa.field("a", pa.string(), False),
        pa.field("t", pa.timestamp("s")),
        pa.field("s", pa.struct([pa.field("x", pa.int8(), False)])),
    ]
    table = pa.table([[1, 2], ["x", "y"], [5, None], [None, {"x": 1}]], pa.schema(fields))
    write("in.parquet", table)
    feather.write_feather(table, "in.arrow")
    for name in ("in.parquet", "in.arrow"):
        riffle("convert", name, "-o", "out.parquet", "--mode", "overwrite")
        assert [column.to_pylist() for column in read("out.parquet")] == [
            column.to_pylist() for column in table
        ]


@pytest.mark.parametrize("ranks", RANKS)
def test_files_folders_and_globs_keep_natural_order(ranks):
    for number in range(12):
        write(f"d/snap.{number}.parquet", n=[number] * (number % 4))
    Path("d/_SUCCESS").touch()
    Path("d/.snap.0.parquet.crc").touch()
    expected = "".join(f"{number}\n" * (number % 4) for number in range(12))
    assert riffle("convert", "d", ranks=ranks) == "n\n" + expected
    assert (
        riffle("convert", "d/snap.11.parquet", "d/*", ranks=ranks) == "n\n11\n11\n11\n" + expected
    )
    assert riffle("head", "d", "-n", 4, ranks=ranks) == "n\n1\n2\n2\n3\n"


def test_files_with_different_columns_merge_by_name():
    write("d/1.parquet", a=pa.array([1], pa.int32()), b=["x"])
    write("d/2.parquet", c=[[1]], a=[2**40])
    assert riffle("schema", "d").split() == ["a", "BIGINT", "b", "STRING", "c", "ARRAY<BIGINT>"]
    assert riffle("convert", "d", ranks=2) == f"a,b,c\n1,x,\n{2**40},,[1]\n"
    write("d/3.parquet", b=[1])
    assert 'column "b" is STRING in d/1.parquet but BIGINT in d/3.parquet' in failure("head", "d")


def test_csv_spells_values_as_spark_casts_them():
    columns = {
        "s": ["", None, 'a,"b"\n'],
        "x": [1.0, 1e7, 0.00012],
        "odd": [NAN, -INF, -0.0],
        "d": [Decimal("-0.05"), Decimal("12.50"), None],
        "day": [dt.date(1, 2, 3), dt.date(1969, 12, 31), None],
        "t": [dt.datetime(1969, 12, 31, 23, 59, 59, 500000), dt.datetime(2024, 2, 29), None],
        "n": [{"k": ["a\t", None], "b": True}, None, {"k": [], "b": None}],
    }
    write("in.parquet", **columns)
    assert riffle("convert", "in.parquet", ranks=3).splitlines() == [
        "s,x,odd,d,day,t,n",
        '"",1.0,NaN,-0.05,0001-02-03,1969-12-31 23:59:59.5,"{""k"":[""a\\t"",null],""b"":true}"',
        ",1.0E7,-Infinity,12.50,1969-12-31,2024-02-29 00:00:00,",
        '"a,""b""',
        '",1.2E-4,-0.0,,,,"{""k"":[],""b"":null}"',
    ]


def test_duckdb_reads_the_csv_of_every_type():
    write("in.parquet", TABLE.drop_columns(["string", "large_string"]))
    riffle("convert", "in.parquet", "-o", "out.csv", ranks=2)
    source = duckdb.sql("SELECT * FROM 'in.parquet'")
    for name in [
        "int64",
        "uint64",
        "float32",
        "float64",
        "decimal38",
        "uuid",
        "date",
        "time_ms",
        "timestamp_ns",
    ]:
        kind = source.types[source.columns.index(name)]
        parsed = duckdb.sql(
            f"SELECT {name}::{kind}::TEXT FROM read_csv('out.csv', all_varchar = true)"
        )
        assert parsed.fetchall() == source.select(f"{name}::TEXT").fetchall()


@pytest.mark.parametrize("ranks", [None, 2])
def test_a_terminal_gets_an_aligned_table_without_control_characters(ranks):
    write("in.parquet", name=["漢字", "\x1b[2J", None], n=[1, 200, None])
    screen, terminal = pty.openpty()
    subprocess.run(
        command("head", "in.parquet", ranks=ranks),
        stdout=terminal,
        stdin=subprocess.DEVNULL,
        check=True,
    )
    assert os.read(screen, 4096).decode().splitlines() == [
        "name        n",
        "-------  ----",
        "漢字        1",
        "\\x1b[2J   200",
        "NULL     NULL",
    ]


@pytest.mark.parametrize("table", ["records", "gray", "events", "users"])
def test_generated_rows_depend_only_on_the_seed(table):
    riffle("gen", table, "--rows", 3000, "--seed", 5, "-o", "one")
    riffle("gen", table, "--rows", 3000, "--seed", 5, "-o", "many", ranks=3, tuning=TINY)
    riffle("gen", table, "--rows", 3000, "--seed", 6, "-o", "other")
    assert len(parts("many")) >= 3
    assert read("one") == read("many") != read("other")


def test_generated_events_have_the_benchmarks_shape():
    riffle("gen", "events", "--scale", 0.01, "-o", "e.parquet")
    query = """SELECT count(*), count(DISTINCT site), avg((hot_id IS NULL)::INT),
        count_if(hot_id = 42) / count(*), max(user_id), bool_and(amount = round(amount, 2))
        FROM 'e.parquet' """
    assert duckdb.sql(query).fetchone() == pytest.approx(
        (300_000, 1000, 0.05, 0.3, 1e7, True), rel=0.03
    )


@pytest.mark.parametrize("tuning", ["", TINY])
def test_lists_of_numbers_are_written_with_their_nulls_and_empties(tuning):
    shapes = [[1, 2, 3], None, [], [None], [4, None, 5], list(range(100))]
    mixed = [shapes[i * i % 7 % 6] for i in range(600)] + shapes
    whole = [row and [value for value in row if value is not None] for row in mixed]
    kinds = [pa.int8(), pa.uint16(), pa.int64(), pa.float32(), pa.date32(), pa.decimal128(9, 2)]
    columns = {str(kind): pa.array(mixed, pa.list_(kind)) for kind in kinds}
    columns["required"] = pa.array(whole, pa.list_(pa.field("item", pa.int32(), nullable=False)))
    columns["empty"] = pa.array([[]] * len(mixed), pa.list_(pa.int32()))
    columns["absent"] = pa.array([None] * len(mixed), pa.list_(pa.float64()))
    table = pa.table(columns)
    riffle("convert", write("in.parquet", table), "-o", "out.parquet", tuning=tuning)
    assert read("out.parquet").to_pydict() == table.to_pydict()
    assert pl.read_parquet("out.parquet").to_dict(as_series=False) == table.to_pydict()
    assert duckdb.sql("FROM 'out.parquet'").fetchall() == duckdb.sql("FROM 'in.parquet'").fetchall()


@pytest.mark.parametrize("suffix", ["parquet", "arrow", "orc", "h5", "csv", "jsonl"])
@pytest.mark.parametrize(
    "query",
    [
        "SELECT * FROM t WHERE public",
        "SELECT if(public, name, NULL) AS name, if(public, code, NULL) AS code FROM t",
        "SELECT nullif(name, 'classified') AS name, nullif(code, {secret}) AS code FROM t",
    ],
)
def test_values_that_a_query_removes_are_not_in_the_files_bytes(suffix, query):
    secret = int.from_bytes(b"SECRETED", "little")
    public = [i % 50 != 7 for i in range(3000)]
    write(
        "t.parquet",
        public=public,
        name=[f"name {i % 9}" if shown else "classified" for i, shown in enumerate(public)],
        code=[hash((i % 9, 1)) if shown else secret for i, shown in enumerate(public)],
    )
    out = Path(f"out.{suffix}")
    words = ["--table", "t=t.parquet", "-o", out, "--compression", "none"]
    riffle("sql", "-e", query.format(secret=secret), *words)
    stored = out.read_bytes()
    assert b"name 3" in stored
    for removed in [b"classified", b"SECRETED", str(secret).encode()]:
        assert removed not in stored
