"""HDF5 that riffle writes, as h5py and riffle itself read it."""

import random
import signal
from decimal import Decimal
from pathlib import Path

import h5py
import numpy as np
import pyarrow as pa
import pytest
from faults import fault
from samples import all_types, shaped_columns
from support import (
    RANKS,
    TINY,
    failure,
    measures_memory,
    parts,
    read,
    resident_megabytes,
    riffle,
    run,
    spelt,
    ulimit,
    write,
)

NOT_IN_HDF5 = ["struct", "deep", "map"]
TABLE = all_types(700).drop_columns(NOT_IN_HDF5)


def plain(cells):
    """Nested lists of Python's values."""
    if isinstance(cells, np.ndarray):
        return [plain(cell) for cell in cells] if cells.dtype == object else cells.tolist()
    return cells


def masked(values, mask, depth):
    if depth == 0:
        return [None if is_null else value for value, is_null in zip(values, mask, strict=True)]
    return [masked(*pair, depth - 1) for pair in zip(values, mask, strict=True)]


def column_of(file, name):
    """A column as docs/hdf5.md tells h5py's users to read it."""
    dataset = file[name]
    values = plain(dataset.asstr()[:] if h5py.check_string_dtype(dataset.dtype) else dataset[:])
    for depth, attribute in [(2, "nulls_2"), (1, "nulls_1"), (0, "nulls")]:
        if attribute in dataset.attrs:
            values = masked(values, plain(file[dataset.attrs[attribute]][:]), depth)
    return values


def columns_of(out):
    columns = {}
    for part in parts(out):
        with h5py.File(part) as file:
            for name in file:
                if isinstance(file[name], h5py.Dataset):
                    columns.setdefault(name, []).extend(column_of(file, name))
    return columns


def as_stored(column):
    kind = column.type
    if pa.types.is_temporal(kind):
        return column.cast(pa.int32() if kind.bit_width == 32 else pa.int64()).to_pylist()
    if pa.types.is_decimal(kind):
        convert = float if kind.precision <= 15 else "{:f}".format
    elif kind == pa.uuid():
        convert = lambda value: value.bytes  # noqa: E731
    elif kind == pa.binary():
        convert = list
    elif kind in (pa.string(), pa.large_string()) and "\0" in "".join(
        filter(None, column.to_pylist())
    ):
        convert = lambda text: list(text.encode())  # noqa: E731
    else:
        return column.to_pylist()
    return [None if value is None else convert(value) for value in column.to_pylist()]


def assert_holds(out, table):
    columns = columns_of(out)
    assert list(columns) == table.column_names
    for name in table.column_names:
        assert repr(columns[name]) == repr(as_stored(table[name])), name


def assert_reads_back(out, table):
    riffle("convert", out, "-o", "back.arrow", "--mode", "overwrite")
    back = read("back.arrow")
    assert back.schema == table.schema and spelt(back) == spelt(table)


def write_arrow(table):
    with pa.ipc.new_file("in.arrow", table.schema) as writer:
        writer.write_table(table, max_chunksize=90)
    return "in.arrow"


@pytest.mark.parametrize("ranks", [None, *RANKS[1:]])
def test_every_type_survives_any_rank_count(ranks):
    riffle("convert", write_arrow(TABLE), "-o", "out.h5", ranks=ranks, tuning=TINY)
    assert_holds("out.h5", TABLE)
    assert_reads_back("out.h5", TABLE)
    assert {path.name for path in Path().iterdir()} == {"in.arrow", "out.h5", "back.arrow"}


def test_columns_look_as_h5py_would_have_made_them():
    write(
        "in.parquet",
        z=[1.5, None],
        name=["né", " b "],
        ok=[True, False],
        day=pa.array([1, 2], pa.date32()),
        at=pa.array([1, 2], pa.timestamp("ms")),
        price=[Decimal("19.99"), Decimal("-0.01")],
        xyz=pa.array([[1, 2, 3], [4, 5, 6]], pa.list_(pa.float32(), 3)),
    )
    riffle("convert", "in.parquet", "-o", "out.hdf5")
    with h5py.File("out.hdf5") as file:
        assert list(file) == ["z", "name", "ok", "day", "at", "price", "xyz", "_riffle"]
        assert file.attrs["riffle_format"] == 1
        assert file["z"][0] == 1.5 and np.isnan(file["z"][1])
        assert list(file["name"].asstr()[:]) == ["né", " b "]
        assert file["ok"].dtype == bool and "nulls" not in file["ok"].attrs
        assert file["day"].attrs["units"] == "days since 1970-01-01"
        assert file["at"].attrs["units"] == "milliseconds since 1970-01-01"
        assert list(file["price"]) == [19.99, -0.01]
        assert (file["xyz"].shape, file["xyz"].dtype) == ((2, 3), np.float32)


@pytest.mark.parametrize("compression", ["gzip", "lzf", "none"])
def test_compression(compression):
    table = shaped_columns(140_000)
    write("in.parquet", table)
    riffle("convert", "in.parquet", "-o", "out.h5", "--compression", compression, ranks=2)
    assert_holds("out.h5", table)
    with h5py.File("out.h5") as file:
        assert {file[name].compression or "none" for name in table.column_names} == {compression}
        assert (file["ramp"].id.get_storage_size() < len(table)) == (compression != "none")


def test_an_index_of_three_levels_finds_each_chunk_and_can_be_changed():
    rows = 9000
    grid = np.arange(rows * 3).reshape(rows, 3)
    write("in.parquet", n=range(rows), xyz=pa.FixedSizeListArray.from_arrays(grid.ravel(), 3))
    riffle("convert", "in.parquet", "-o", "out.h5", ranks=3, tuning="batch_rows=2")
    with h5py.File("out.h5", "r+") as file:
        assert file["n"].id.get_num_chunks() == rows / 2 > 64 * 64
        file["n"][4001] = 2**60 + 12345
        file["more"] = -np.arange(rows)
    with h5py.File("out.h5") as file:
        assert list(file["n"][:]) == [*range(4001), 2**60 + 12345, *range(4002, rows)]
        assert np.array_equal(file["xyz"], grid) and file["more"][-1] == 1 - rows
    assert riffle("sql", "-e", "SELECT more FROM 'out.h5' WHERE n > 1e9") == "more\n-4001\n"


def test_one_long_string_does_not_widen_all_others():
    texts = [None if i % 7 == 0 else "é" * (i % 5) for i in range(40_000)]
    texts[20_000] = "x" * 1_000_000
    table = pa.table({"text": texts})
    write("in.parquet", table, row_group_size=9000)
    riffle("convert", "in.parquet", "-o", "out.h5", ranks=3)
    assert Path("out.h5").stat().st_size < 4_000_000
    assert_holds("out.h5", table)
    assert_reads_back("out.h5", table)


def test_lists_keep_nulls_at_every_depth():
    table = pa.table(
        {
            "matrix": pa.array(
                [[[1, None], [3, 4]], None, [None, [7, 8]]], pa.list_(pa.list_(pa.int16(), 2), 2)
            ),
            "pair": pa.array([["a", None], ["", "long"], None], pa.list_(pa.string(), 2)),
            "days": pa.array([[0, None], None, []], pa.list_(pa.date32())),
            "prices": pa.array([[Decimal("0.10")]] * 3, pa.list_(pa.decimal128(5, 2), 1)),
        }
    )
    riffle("convert", write_arrow(table), "-o", "out.h5", ranks=2)
    columns = columns_of("out.h5")
    assert columns["matrix"] == table["matrix"].to_pylist()
    assert columns["pair"] == table["pair"].to_pylist()
    assert columns["days"] == [[0, None], None, []]
    assert_reads_back("out.h5", table)


def test_odd_names():
    names = ["a/b", "a%2Fb", ".", "..", "", "_riffle", "größe x", "A/B", "n" * 70_000]
    table = pa.table([[i, None] for i in range(len(names))], names)
    riffle("convert", write_arrow(table), "-o", "out.h5")
    links = ["a%2Fb_", "a%2Fb", "%2E", "..", "_", "_riffle", "größe x", "A%2FB"]
    columns = columns_of("out.h5")
    assert list(columns)[:-1] == links and list(columns.values()) == list(
        table.to_pydict().values()
    )
    assert_reads_back("out.h5", table)


def test_a_thousand_columns_keep_their_order():
    table = pa.table({f"c{i * 7919 % 1000}": [i, None] for i in range(1000)})
    riffle("convert", write_arrow(table), "-o", "out.h5")
    assert_holds("out.h5", table)


def test_one_compressed_string_row_from_four_ranks():
    riffle("sql", "-e", "SELECT 'only' AS s", "-o", "out.h5", "--compression", "gzip", ranks=4)
    assert columns_of("out.h5") == {"s": ["only"]}


@pytest.mark.parametrize("out", [["out.h5"], ["out", "--format", "h5"]])
def test_an_empty_result_keeps_its_columns(out):
    write_arrow(TABLE)
    riffle("sql", "-e", "SELECT * FROM 'in.arrow' WHERE row < 0", "-o", *out, ranks=3)
    assert_holds(out[0], TABLE.slice(0, 0))
    assert_reads_back(out[0], TABLE.slice(0, 0))


@pytest.mark.parametrize("seed", range(4))
def test_ranks_with_uneven_shares_of_a_filtered_sort(seed):
    rng = random.Random(seed)
    keys = [rng.randrange(1000) for _ in range(3000)]
    write("in.parquet", k=keys, s=[None if k % 9 == 0 else "x" * (k % 40) for k in keys])
    least = rng.randrange(1000)
    query = f"SELECT * FROM (SELECT * FROM 'in.parquet' ORDER BY k LIMIT 2500) WHERE k >= {least}"
    ranks = RANKS[seed % len(RANKS)]
    riffle("sql", "-e", query + " ORDER BY k", "-o", "out.h5", ranks=ranks, tuning=TINY)
    kept = [k for k in sorted(keys)[:2500] if k >= least]
    texts = [None if k % 9 == 0 else "x" * (k % 40) for k in kept]
    assert columns_of("out.h5") == {"k": kept, "s": texts}


def test_a_folder_of_parts_and_of_keys():
    table = pa.table({"s": [f"v{i}" for i in range(600)], "k": [i // 3 for i in range(600)]})
    write("in.parquet", table, row_group_size=50)
    riffle("convert", "in.parquet", "-o", "out", "--format", "hdf5", ranks=3, tuning=TINY)
    assert len(parts("out")) >= 3 and {part.suffix for part in parts("out")} == {".h5"}
    assert_holds("out", table)
    assert_reads_back("out", table)
    words = ["split", "in.parquet", "--by", "k", "-o", "keys", "--format", "h5"]
    riffle(*words, ranks=2, wrapper=ulimit("-n 128"))
    assert columns_of("keys/k=199") == {"s": ["v597", "v598", "v599"]}
    assert (
        riffle("sql", "-e", "SELECT count(*) AS n, sum(k) AS k FROM 'keys'") == "n,k\n600,59700\n"
    )


@pytest.mark.parametrize("out", [["out.h5"], ["out", "--format", "h5"]])
def test_a_stopped_write_goes_on(out):
    table = pa.table({"n": range(5000), "s": [str(i) for i in range(5000)]})
    write("in.parquet", table, row_group_size=100)
    words = ["convert", "in.parquet", "--checkpoint", "saved", "-o", *out]
    stopped = run(*words, tuning=TINY, env=fault("split-written", 4, signal.SIGUSR1))
    assert stopped.returncode == 75 and not Path(out[0]).exists()
    resumed = run(*words, tuning=TINY)
    assert resumed.returncode == 0 and b"damaged" not in resumed.stderr
    assert_holds(out[0], table)


@pytest.mark.parametrize("name", NOT_IN_HDF5)
def test_what_cannot_be_stored_is_refused_by_name(name):
    write("in.parquet", all_types(3).select(["row", name]))
    assert f'column "{name}"' in failure("convert", "in.parquet", "-o", "out.h5", status=2, ranks=2)


def test_wrong_usage():
    write("in.parquet", a=[1])
    words = ["convert", "in.parquet"]
    assert "gzip, lzf, none" in failure(*words, "-o", "o.h5", "--compression", "zstd", status=2)
    assert "standard output" in failure(*words, "--format", "hdf5", status=2)


def test_a_failed_job_leaves_the_old_file():
    riffle("sql", "-e", "SELECT 1 AS a", "-o", "out.h5")
    query = "SELECT 1 / (id - 900) AS a FROM range(1000)"
    failure("sql", "-e", query, "-o", "out.h5", "--mode", "overwrite", ranks=2, tuning=TINY)
    riffle("sql", "-e", "SELECT a + 1 AS a FROM 'out.h5'", "-o", "out.h5", "--mode", "overwrite")
    assert columns_of("out.h5") == {"a": [2]}


def test_a_file_that_h5py_has_changed_is_read_as_it_now_is():
    write("in.parquet", a=[1, None], day=pa.array([1, 2], pa.date32()))
    riffle("convert", "in.parquet", "-o", "out.h5")
    with h5py.File("out.h5", "r+") as file:
        file.move("a", "b")
    assert riffle("convert", "out.h5") == "day,b\n1970-01-02,1\n1970-01-03,\n"
    assert riffle("sql", "-e", "SELECT count(b) AS n FROM 'out.h5:/b'") == "n\n1\n"
    with h5py.File("out.h5", "r+") as file:
        file["x"] = [0.5, 1.5]
        file["x"].attrs.update(file["day"].attrs)
    message = failure("head", "out.h5")
    assert "/x" in message and "DATE" in message


def test_a_newer_layout_is_refused():
    riffle("sql", "-e", "SELECT 1 AS a", "-o", "out.h5")
    with h5py.File("out.h5", "r+") as file:
        file.attrs["riffle_format"] = 2
    message = failure("head", "out.h5")
    assert "out.h5" in message and "newer" in message


@measures_memory
def test_resident_memory_keeps_to_the_budget():
    rows = 11_000_000  # Of 120 bytes.
    query = f"SELECT id, id * 0.5d AS x, lpad(id, 104, '.') AS s FROM range({rows})"
    job = ["sql", "-e", query, "-o", "out.h5", "--memory", "128MB"]
    assert resident_megabytes(*job, ranks=None) < 128 + 64
    with h5py.File("out.h5") as file:
        assert file["s"].nbytes + 16 * rows > 1280e6
        assert file["s"][-1].endswith(b".10999999") and file["id"][:].sum() == rows * (rows - 1) / 2
