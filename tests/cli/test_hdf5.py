"""Reads the HDF5 files that h5py, PyTables, pandas, anndata and astropy write."""

import datetime as dt
import os
import pickle
import random
import re
import shlex
import warnings
import zlib
from pathlib import Path

import anndata
import h5py
import hdf5plugin
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import tables
from astropy.table import MaskedColumn, Table
from faults import preloaded
from support import (
    RANKS,
    TINY,
    counters,
    failure,
    measures_memory,
    read,
    resident_megabytes,
    riffle,
    run,
)

TEXT = h5py.string_dtype()


@pytest.fixture(autouse=True)
def without_plugins(monkeypatch):
    monkeypatch.setenv("HDF5_PLUGIN_PATH", "/nonexistent")


def save(path, datasets, **options):
    with h5py.File(path, "a") as file:
        for name, values in datasets.items():
            file.create_dataset(name, data=values, **options)
    return path


def load(*inputs, out="out.arrow", **options):
    riffle("convert", *inputs, "-o", out, "--mode", "overwrite", **options)
    return read(out)


def columns(*inputs, **options):
    return load(*inputs, **options).to_pydict()


def query(sql, **options):
    riffle("sql", "-e", sql, "-o", "out.arrow", "--mode", "overwrite", **options)
    return read("out.arrow").to_pydict()


def plain(value):
    """A value of NumPy's as Arrow gives it to Python."""
    if isinstance(value, np.void) and value.dtype.names:
        return {name: plain(value[name]) for name in value.dtype.names}
    if isinstance(value, np.ndarray):
        return value.tolist() if value.dtype.kind in "iufb" else [plain(v) for v in value]
    if isinstance(value, bytes):
        return value.decode()
    return value.item() if isinstance(value, np.generic) else value


def expected(arrays):
    return {name: plain(values) for name, values in arrays.items()}


def members(records):
    return expected({name: records[name] for name in records.dtype.names})


def ragged(rows, dtype):
    values = np.empty(len(rows), h5py.vlen_dtype(dtype))
    for i, row in enumerate(rows):
        values[i] = np.array(row, dtype)
    return values


def mixed(rows, seed=0):
    rng = np.random.default_rng(seed)
    words = ["", "a", "naïve", "日本語", "x" * 40, "with, comma"]
    return {
        "byte": rng.integers(0, 256, rows, dtype="u1"),
        "cube": rng.integers(-9, 9, (rows, 2, 5)).astype(">i2"),
        "fixed": np.array([f"id{i % 997}" for i in range(rows)], "S7"),
        "flag": rng.random(rows) < 0.5,
        "id": np.arange(rows),
        "position": rng.random((rows, 3), dtype="f4"),
        "ragged": ragged([range(i % 4) for i in range(rows)], "i4"),
        "text": np.array([words[i] for i in rng.integers(0, len(words), rows)], TEXT),
    }


# Types


def test_numbers_keep_their_type_in_either_byte_order():
    arrays = {}
    for code in ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"]:
        limits = np.finfo(code) if code[0] == "f" else np.iinfo(code)
        for order, name in [("<", "little"), (">", "big")]:
            arrays[f"{code}_{name}"] = np.array([limits.min, 0, 1, 100, limits.max], order + code)
    table = load(save("a.h5", arrays))
    assert table.to_pydict() == expected(arrays)
    for name in arrays:
        assert table[name].type == pa.from_numpy_dtype(np.dtype(name[:2]))


def test_further_dimensions_are_lists_of_a_fixed_size():
    arrays = {"a": np.arange(12.0).reshape(4, 3), "b": np.arange(24).reshape(4, 2, 3)}
    arrays["c"] = np.array([[b"x", b"yy"]] * 4)
    arrays["d"] = np.array([["x", "ÿ"]] * 4, TEXT)
    table = load(save("a.h5", arrays), out="out.parquet")
    assert table.to_pydict() == expected(arrays)
    assert table["a"].type == pa.list_(pa.float64(), 3)
    assert query("SELECT sum(a[2]) AS z FROM 'a.h5'") == {"z": [2 + 5 + 8 + 11]}


@pytest.mark.parametrize(
    ("padding", "stored", "texts"),
    [
        ("NULLTERM", [b"ab\0junkjun", b"0123456789", b"\0" * 10], ["ab", "0123456789", ""]),
        ("NULLPAD", [b"a\0b ", b"0123456789", b""], ["a\0b ", "0123456789", ""]),
        ("SPACEPAD", [b" a b      ", b"0123456789", b" " * 10], [" a b", "0123456789", ""]),
    ],
)
def test_fixed_strings_lose_their_padding(padding, stored, texts):
    kind = h5py.h5t.C_S1.copy()
    kind.set_size(10)
    kind.set_strpad(getattr(h5py.h5t, f"STR_{padding}"))
    with h5py.File("a.h5", "w") as file:
        dataset = h5py.h5d.create(file.id, b"s", kind, h5py.h5s.create_simple((3,)))
        dataset.write(h5py.h5s.ALL, h5py.h5s.ALL, np.array(stored, "S10"), kind)
    assert columns("a.h5") == {"s": texts}


def test_text_that_is_not_utf8_needs_its_encoding():
    save("a.h5", {"old": np.array([b"caf\xe9", b"tea"]), "new": np.array(["é", "b"], TEXT)})
    assert re.search("a.h5: /old: .*not UTF-8.*encoding=", failure("convert", "a.h5", "-o", "o"))
    assert columns("a.h5", "--option", "encoding=latin1") == {
        "new": ["é", "b"],
        "old": ["café", "tea"],
    }
    save("split.h5", {"s": np.array([b"a\xc3", b"\xa9b"])})
    assert "not UTF-8" in failure("convert", "split.h5", "-o", "o")


def test_enums_times_and_opaque_bytes():
    colours = h5py.enum_dtype({"red": -1, "green": 1023, "blue": 42}, basetype=">i2")
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("colour", data=np.array([42, -1, 1023, 7], ">i2"), dtype=colours)
        file["opaque"] = np.array([b"\0\xff", b"ab", b"cd", b"ef"], "V2")
        file["z"] = np.array([1 + 2j] * 4)
        for name, unit in [("instant", "M8[ms]"), ("day", "M8[D]"), ("span", "m8[s]")]:
            times = np.array([0, 1, -1, "NaT"], unit)
            file[name] = times.astype(h5py.opaque_dtype(times.dtype))

    def steps(start, **step):
        return [start + i * dt.timedelta(**step) for i in (0, 1, -1)] + [None]

    assert columns("a.h5") == {
        "colour": ["blue", "red", "green", "7"],
        "opaque": [b"\0\xff", b"ab", b"cd", b"ef"],
        "z": [{"r": 1, "i": 2}] * 4,
        "instant": steps(dt.datetime(1970, 1, 1), milliseconds=1),
        "day": steps(dt.date(1970, 1, 1), days=1),
        "span": steps(dt.timedelta(), seconds=1),
    }


def test_numbers_of_odd_sizes_are_converted():
    narrow = h5py.h5t.STD_I32BE.copy()
    narrow.set_precision(20)
    narrow.set_offset(3)
    short = h5py.h5t.IEEE_F32LE.copy()
    short.set_fields(17, 9, 8, 0, 9)
    short.set_precision(18)
    with h5py.File("a.h5", "w") as file:
        for name, kind in [("narrow", narrow), ("short", short)]:
            h5py.h5d.create(file.id, name.encode(), kind, h5py.h5s.create_simple((3,)))
            file[name][:] = [-96, 0, 5]
    assert columns("a.h5") == {"narrow": [-96, 0, 5], "short": [-96.0, 0.0, 5.0]}


@pytest.mark.parametrize("options", [{}, {"compression": "gzip", "chunks": (70,)}])
def test_compound_datasets_with_nested_members(options):
    inner = np.dtype([("label", TEXT), ("x", ">f4"), ("tags", TEXT, (2,))])
    fields = [("a", "u1"), ("name", TEXT), ("inner", inner), ("v", "f8", (3,)), ("s", "S3")]
    fields += [("steps", h5py.vlen_dtype("i2")), ("ok", "?")]
    names, formats = zip(*[(field[0], np.dtype([field])[0]) for field in fields], strict=True)
    with_gaps = [150, 3, 16, 48, 80, 96, 120]
    records = np.zeros(300, {"names": names, "formats": formats, "offsets": with_gaps})
    for i in range(len(records)):
        steps = np.arange(i % 3, dtype="i2")
        records[i] = (i % 256, f"n{i}", (f"é{i}", i, ["p", f"{i}"]), [i, 1, 2], "ab", steps, i % 2)
    save("a.h5", {"run/records": records}, **options)
    assert columns("a.h5", tuning=TINY) == members(records)


# Storage


@pytest.mark.parametrize("seed", range(8))
def test_any_chunks_filters_and_ranks_give_the_same_rows(seed):
    rng = random.Random(seed)
    arrays = mixed(rng.choice([700, 2500]), seed)
    file_options = {"libver": rng.choice(["earliest", "latest"]), "userblock_size": seed % 3 * 512}
    with h5py.File("a.h5", "w", **file_options) as file:
        for name, values in arrays.items():
            options = {}
            if rng.random() < 0.85:
                options["chunks"] = (rng.choice([7, 64, 700]),) + tuple(
                    rng.randint(1, size) for size in values.shape[1:]
                )
                options["compression"] = rng.choice([None, "gzip", "lzf"])
                options["shuffle"] = rng.random() < 0.5
                options["fletcher32"] = rng.random() < 0.5 and values.dtype != object
                options["maxshape"] = tuple(rng.choice([None, size]) for size in values.shape)
            file.create_dataset(name, data=values, **options)
    options = {"ranks": RANKS[seed % len(RANKS)], "tuning": TINY if seed % 3 else ""}
    assert columns("a.h5", out="out.parquet", **options) == expected(arrays)
    picked = arrays["byte"] < 20
    assert query("SELECT * FROM 'a.h5' WHERE byte < 20") == expected(
        {name: values[picked] for name, values in arrays.items()}
    )


FILTERS = {
    "blosc": hdf5plugin.Blosc(),
    "blosc_zstd_bits": hdf5plugin.Blosc("zstd", shuffle=hdf5plugin.Blosc.BITSHUFFLE),
    "bzip2": hdf5plugin.BZip2(),
    "lz4": hdf5plugin.LZ4(),
    "lz4_blocks": {**hdf5plugin.LZ4(nbytes=1000), "shuffle": True},
    "zstd": {**hdf5plugin.Zstd(), "shuffle": True, "fletcher32": True},
    "szip": {"compression": "szip"},
    "scaleoffset": {"scaleoffset": 0},
    "scaleoffset_lzf": {"scaleoffset": 0, "compression": "lzf"},
}


def test_common_filters_need_no_plugin():
    values = np.concatenate(
        [np.arange(3000) % 50, np.random.default_rng(0).integers(2**62, size=999)]
    )
    for name, options in FILTERS.items():
        save("a.h5", {name: values}, chunks=(1000,), **options)
    assert columns("a.h5") == {name: values.tolist() for name in FILTERS}


def test_other_filters_are_refused_by_name_or_read_through_their_plugin():
    save("a.h5", {"g/x": np.arange(5000)}, **hdf5plugin.Bitshuffle())
    message = failure("convert", "a.h5", "-o", "out", "--explain")
    assert re.search(r"a\.h5: /g/x: .*32008 \(bitshuffle\).*HDF5_PLUGIN_PATH", message)
    plugins = {"HDF5_PLUGIN_PATH": hdf5plugin.PLUGIN_PATH}
    assert columns("a.h5", env=plugins) == {"x": list(range(5000))}


@pytest.mark.parametrize("userblock_size", [0, 512])
def test_unwritten_chunks_hold_the_fill_value_and_chunks_may_skip_filters(userblock_size):
    with h5py.File("a.h5", "w", userblock_size=userblock_size) as file:
        options = {"chunks": (4,), "compression": "gzip", "shuffle": True}
        file.create_dataset("filled", (14,), ">i4", fillvalue=-7, **options)[5] = 1
        file.create_dataset("text", (14,), TEXT, **options)[13] = "last"
        file.create_dataset("text_filled", (14,), TEXT, fillvalue="", **options)[0] = "first"
        file.create_dataset("never", (14,), "f8", fillvalue=2.5)
        file.create_dataset("no_chunks", (14, 2), "i1", chunks=(3, 1))
        skipping = file.create_dataset("skipping", (14,), "<i2", **options)
        skipping[:] = np.arange(14)
        raw = np.arange(4, dtype="<i2").tobytes()
        skipping.id.write_direct_chunk((4,), raw, filter_mask=0b11)
        skipping.id.write_direct_chunk((8,), zlib.compress(raw), filter_mask=0b01)
        compact = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
        compact.set_layout(h5py.h5d.COMPACT)
        file.create_dataset("compact", data=np.arange(14), dcpl=compact)
        file.create_dataset("outside", data=np.arange(14), external=[("raw.bin", 0, 14 * 8)])
        rows = expected({name: file[name][:] for name in file})
    assert columns("a.h5") == rows


def test_large_chunks_are_inflated_in_parts_when_memory_is_short():
    rows = 400_000
    arrays = {"a": np.arange(rows), "b": np.arange(rows * 2.0).reshape(rows, 2)}
    save(
        "a.h5", {"a": arrays["a"]}, chunks=(rows - 9,), compression=1, shuffle=True, fletcher32=True
    )
    save("a.h5", {"b": arrays["b"]}, chunks=(rows, 1), compression=1)
    table = load("a.h5", tuning="work_bytes=1MB")
    assert np.array_equal(table["a"], arrays["a"])
    assert np.array_equal(table["b"].combine_chunks().flatten(), arrays["b"].ravel())
    assert query("SELECT b FROM 'a.h5' WHERE a = 300000", tuning="work_bytes=1MB") == {
        "b": [[600000, 600001]]
    }


def test_ranks_take_whole_chunks():
    save("a.h5", {"x": np.arange(10_500)}, chunks=(1000,), compression="gzip")
    riffle("convert", "a.h5", "-o", "out", "--profile", "profile.json", ranks=3)
    assert counters("rows_written") == [4000, 3000, 3500]


def test_a_dataset_of_very_many_chunks():
    save("a.h5", {"x": np.arange(140_000)}, chunks=(2,))
    assert np.array_equal(load("a.h5", ranks=2)["x"], np.arange(140_000))


def test_tables_without_rows_keep_their_columns():
    save("a.h5", {"x": np.zeros(0), "v": np.zeros((0, 3), "f4"), "s": np.zeros(0, TEXT)})
    table = load("a.h5", ranks=2)
    assert (table.num_rows, table.column_names) == (0, ["s", "v", "x"])


def linked_file():
    Path("data").mkdir()
    for part in range(3):
        x = np.arange(100) + 100 * part
        save(f"data/part{part}.h5", {"x": x, "s": x.astype(str).astype(TEXT)}, compression="lzf")
    save("data/all.h5", {"z": np.arange(300.0), "s": np.array(["far"] * 300, TEXT)}, chunks=(64,))
    with h5py.File("data/a.h5", "w") as file:
        for name, dtype in [("x", "i8"), ("s", TEXT)]:
            layout = h5py.VirtualLayout((300,), dtype)
            for part in range(3):
                source = h5py.VirtualSource(f"part{part}.h5", name, (100,))
                layout[100 * part : 100 * part + 100] = source
            file.create_virtual_dataset(f"t/virtual_{name}", layout)
        file["t/soft"] = h5py.SoftLink("/t/virtual_x")
        file["t/external"] = h5py.ExternalLink("all.h5", "/z")
        file["t/external_s"] = h5py.ExternalLink("all.h5", "/s")
        file["t/circle"] = h5py.SoftLink("/")
    numbers = list(range(300))
    return dict.fromkeys(["virtual_x", "soft", "external"], numbers) | {
        "virtual_s": list(map(str, numbers)),
        "external_s": ["far"] * 300,
    }


def test_links_and_virtual_datasets_are_followed_without_flock():
    rows = linked_file()
    no_flock = preloaded("int flock(int file, int how) { errno = EIO; return -1; }")
    assert columns("data/a.h5", env=no_flock, tuning=TINY) == rows


@pytest.mark.parametrize(("gone", "dataset"), [("part2.h5", "/t/"), ("all.h5", "/t/external")])
def test_a_missing_source_is_an_error_and_not_fill_values(gone, dataset):
    linked_file()
    os.remove(f"data/{gone}")
    message = failure("convert", "data/a.h5:/t", "-o", "out")
    assert f"data/a.h5: {dataset}" in message and gone in message


def test_a_file_that_another_program_has_locked_is_read():
    save("a.h5", {"x": [1, 2]})
    with h5py.File("a.h5", "r+", locking=True):
        assert columns("a.h5") == {"x": [1, 2]}


@measures_memory
@pytest.mark.parametrize("chunk_rows", [50_000, 10_000_000])
def test_a_file_ten_times_the_budget_keeps_to_it(chunk_rows):
    rows = 10_000_000
    chunk = zlib.compress(np.zeros(chunk_rows).tobytes(), 1)
    with h5py.File("a.h5", "w") as file:
        for name in "abcdefghijklm":
            options = {"chunks": (chunk_rows,), "compression": "gzip", "shuffle": True}
            dataset = file.create_dataset(name, (rows,), "f8", **options)
            for first in range(0, rows, chunk_rows):
                dataset.id.write_direct_chunk((first,), chunk)
    words = ["convert", "a.h5", "-o", "out.parquet", "--memory", "100MB"]
    assert resident_megabytes(*words, ranks=None) < 100
    assert query("SELECT count(m) AS n FROM 'out.parquet'") == {"n": [rows]}


# Finding the table


def test_a_path_names_a_group_or_a_dataset():
    records = np.array([(1, 2.5)], [("k", "i4"), ("v", "f8")])
    save("a.h5", {"gas/x": [1, 2], "gas/scalar": 5, "gas/more/y": [7], "stars/records": records})
    assert columns("a.h5:/gas") == {"x": [1, 2]}
    assert columns("a.h5:/gas/more/y") == {"y": [7]}
    assert columns("a.h5:/stars/") == {"k": [1], "v": [2.5]}
    assert query("SELECT y FROM hdf5.`a.h5:/gas/more`") == {"y": [7]}
    assert riffle("join", "a.h5:/gas", "a.h5:/stars", "--on", "x=k") == "x,k,v\n1,1,2.5\n"
    for path in ["a.h5", "a.h5:/", "a.h5:/gaz"]:
        message = failure("head", path, ranks=2)
        assert "a.h5" in message and "/gas, /gas/more, /stars/records" in message
    assert "/gas/scalar: it is a scalar" in failure("head", "a.h5:/gas/scalar")


def test_schema_lists_the_tables():
    save("s.0.h5", {"gas/x": [1, 2], "wide/x": np.zeros(2, np.longdouble)})
    save("s.1.h5", {"gas/x": [3], "stars/mass": np.zeros((4, 3), "f4")})
    assert riffle("schema", "s.*.h5", ranks=2).splitlines() == [
        "s.*.h5:/gas  3 rows",
        "  x  BIGINT",
        "s.*.h5:/wide  cannot be read: /wide/x: it holds numbers of 80 bits, which would lose "
        "digits in 64",
        "s.*.h5:/stars  4 rows",
        "  mass  fixed_size_list<item: float>[3]",
    ]
    assert riffle("schema", "s.*.h5:/gas") == "x  BIGINT\n"
    save("one.h5", {"gas/x": [1, 2]})
    assert riffle("schema", "one.h5") == "x  BIGINT\n# one.h5:/gas  2 rows\n"


def test_columns_come_in_the_order_of_creation_if_the_file_keeps_it():
    with h5py.File("a.data", "w", track_order=True) as file:
        file["z"], file["a"] = [1], [2]
    assert riffle("head", "a.data") == "z,a\n1,2\n"


def test_a_file_on_standard_input():
    arrays = mixed(50)
    save("a.h5", {f"g/{name}": values for name, values in arrays.items()}, compression="gzip")
    assert columns("-", wrapper=["bash", "-c", 'cat a.h5 | "$@"', "-"]) == expected(arrays)


def test_what_is_no_table_is_refused():
    save("a.h5", {"g/a": [1, 2, 3], "g/b": [1]})
    assert "a has 3 rows, b has 1 rows" in failure("head", "a.h5:/g")
    with h5py.File("references.h5", "w") as file:
        file.create_dataset("r", data=[file.ref], dtype=h5py.ref_dtype)
    assert "references.h5: /r: it holds references" in failure("head", "references.h5")
    h5py.File("none.h5", "w").close()
    assert "none.h5: it holds no table" in failure("head", "none.h5")
    Path("text.h5").write_text("a,b\n1,2\n")
    assert "text.h5: it is not an HDF5 file" in failure("head", "text.h5")


@pytest.mark.parametrize("ranks", [None, 3])
def test_a_snapshot_of_many_files(ranks):
    ids = []
    for part in range(120):
        with h5py.File(f"snap_099.{part}.hdf5", "w") as file:
            file.create_group("Header").attrs["NumFilesPerSnapshot"] = 120
            file["PartType1/ParticleIDs"] = [0]
            if part % 7 == 3:
                file.create_group("PartType0")
            elif part % 5 != 0:
                file["PartType0/ParticleIDs"] = own = np.arange(part) + 1000 * part
                ids += own.tolist()
    assert columns("snap_099.*.hdf5:/PartType0", ranks=ranks) == {"ParticleIDs": ids}


def test_the_example_in_the_manual():
    """Halos own runs of particles, which cross the files; the last particles are in none."""
    rng = np.random.default_rng(1)
    lengths = np.array([900, 300, 0, 256, 1, 40, 0, 33])
    rows = lengths.sum() + 200
    gas = {"Masses": rng.random(rows), "Coordinates": rng.random((rows, 3))}
    for part, own in enumerate(np.array_split(np.arange(rows), 12)):
        arrays = {f"PartType0/{name}": values[own] for name, values in gas.items()}
        save(f"snap_099.{part}.hdf5", arrays, compression="gzip")
    for part, own in enumerate(np.array_split(lengths, 3)):
        by_type = np.column_stack([own] + [own + 5] * 5).astype("i4")
        save(f"fof_subhalo_tab_099.{part}.hdf5", {"Group/GroupLenType": by_type})
    manual = (Path(__file__).parents[2] / "docs/hdf5.md").read_text()
    Path("halos.sql").write_text(re.search(r"```sql\n(-- halos.sql.*?)```", manual, re.S)[1])
    riffle(
        *shlex.split(re.search(r"mpirun -n \d+ riffle (sql -f halos.sql.*)", manual)[1]), ranks=3
    )

    halos = read("halos.parquet").to_pylist()
    assert [halo["halo"] for halo in halos] == np.flatnonzero(lengths).tolist()
    for halo in halos:
        own = slice(lengths[: halo["halo"]].sum(), lengths[: halo["halo"] + 1].sum())
        assert halo["particles"] == lengths[halo["halo"]]
        assert halo["mass"] == pytest.approx(gas["Masses"][own].sum())
        centre = np.average(gas["Coordinates"][own], axis=0, weights=gas["Masses"][own])
        assert [halo[axis] for axis in "xyz"] == pytest.approx(centre)


# Other programs' layouts


@pytest.mark.parametrize("library", ["zlib", "blosc", "blosc:lz4", "bzip2"])
def test_pytables(library):
    fields = [("id", "i8"), ("name", "S5"), ("ok", "?"), ("v", "f4", (2,))]
    records = np.zeros(5000, fields + [("in", [("a", "i2"), ("b", "?")])])
    records["id"] = np.arange(5000)
    records["name"] = records["id"].astype("S5")
    records["ok"] = records["in"]["b"] = records["id"] % 3 == 0
    records["v"][:, 1] = records["in"]["a"] = records["id"]
    with tables.open_file("a.h5", "w") as file:
        filters = tables.Filters(3, library, fletcher32=True)
        table = file.create_table("/", "t", records, filters=filters, chunkshape=(999,))
        table.cols.id.create_index()
    assert columns("a.h5") == members(records)


def test_pytables_times_and_pickles():
    with tables.open_file("a.h5", "w") as file:
        times = file.create_table("/", "t", {"a": tables.Time32Col(), "b": tables.Time64Col()})
        times.append([(86400, 1.25)])
        file.create_vlarray("/", "objects", tables.ObjectAtom()).append({"a": 1})
    epoch = dt.datetime(1970, 1, 1, tzinfo=dt.UTC)
    assert columns("a.h5:/t") == {
        "a": [epoch + dt.timedelta(days=1)],
        "b": [epoch + dt.timedelta(seconds=1.25)],
    }
    assert "/objects: it holds pickled" in failure("head", "a.h5:/objects")


def test_astropy():
    table = Table({"name": ["M31", "Cén A"], "radec": [[10.7, 41.3], [201.4, -43.0]]})
    table["name"] = np.char.encode(table["name"])
    table["flux"] = MaskedColumn([1.5, 2.5], mask=[False, True], unit="Jy")
    table.write("a.hdf5", path="catalogue", serialize_meta=True, compression=True)
    assert columns("a.hdf5") == {
        "name": ["M31", "Cén A"],
        "radec": [[10.7, 41.3], [201.4, -43.0]],
        "flux": [1.5, None],
    }


def frame():
    times = pd.to_datetime(["2020-01-01 12:00", None, "1960-06-01 00:00"])
    return pd.DataFrame(
        {
            "n": [1, 2, 3],
            "name": ["a", None, "é"],
            "größe": [1.5, -2.0, 0.0],
            "ok": [True, False, True],
            "at": times,
            "paris": times.as_unit("ns").tz_localize("Europe/Paris"),
            "span": pd.to_timedelta([1, None, 3], unit="s"),
            "kind": pd.Categorical(["nan", None, "x"]),
            "grade": pd.Categorical([7, 5, None]),
            "m": [4, 5, 6],
        }
    )


def check_frame(data, *, path="a.h5", **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        data.to_hdf("a.h5", key="df", mode="w", **options)
    reference = pa.Table.from_pandas(data.reset_index(), preserve_index=False)
    table = load(path)
    assert table.column_names == reference.column_names
    assert table.to_pydict() == reference.to_pydict()


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"data_columns": True, "complevel": 5, "complib": "blosc"},
        {"data_columns": ["m", "kind"], "nan_rep": "missing", "path": "a.h5:/df/table"},
    ],
)
def test_pandas_tables(options):
    check_frame(frame(), format="table", **options)


@pytest.mark.parametrize("form", ["table", "fixed"])
def test_pandas_indexes_and_labels(form):
    data = frame().drop(columns=["name", "kind", "grade"])
    check_frame(data, format=form)
    check_frame(data.set_index("paris"), format=form)
    check_frame(data.set_index(["m", "at"]), format=form)
    check_frame(
        data.set_axis(pd.Index(["x", "ÿ", "z"], name="key")), format=form, encoding="latin-1"
    )
    check_frame(data.set_axis([dt.date(2020, 1, day) for day in (1, 2, 3)]), format=form)
    check_frame(data["n"], format=form)
    check_frame(pd.DataFrame({"index": [1, 2], "日\n": [3, 4]}, index=[9, 8]), format=form)
    pd.DataFrame([[1, 2]]).to_hdf("numbers.h5", key="df", format=form)
    assert columns("numbers.h5") == {"index": [0], "0": [1], "1": [2]}
    levels = pd.MultiIndex.from_tuples([("a", 1), ("a", 2)])
    pd.DataFrame([[1, 2]], columns=levels).to_hdf("levels.h5", key="df", format=form)
    assert columns("levels.h5") == {"index": [0], "('a', 1)": [1], "('a', 2)": [2]}


def test_pandas_without_rows_or_categories():
    check_frame(frame()[["n", "ok", "at"]].iloc[:0], format="fixed")
    check_frame(pd.DataFrame({"c": pd.Categorical([None, None])}), format="table")


@pytest.mark.filterwarnings("ignore")
def test_a_pickled_column_is_refused_by_name():
    frame()[["n", "name"]].to_hdf("a.h5", key="df")
    assert re.search(r'a\.h5: /df: .*pickled the column "name".*table', failure("head", "a.h5"))


def test_pickled_attributes_are_never_run():
    class Call:
        def __reduce__(self):
            return (os.mkdir, ("ran",))

    frame()[["n"]].to_hdf("a.h5", key="df", format="table")
    with h5py.File("a.h5", "r+") as file:
        file["df"].attrs["info"] = np.bytes_(pickle.dumps({"index": {"freq": Call()}}, 0))
    assert columns("a.h5") == {"index": [0, 1, 2], "n": [1, 2, 3]}
    assert not Path("ran").exists()


@pytest.mark.parametrize("nullable_strings", [False, True])
def test_anndata(nullable_strings):
    obs = pd.DataFrame(
        {
            "type": pd.Categorical(["T", None, "B", "T"]),
            "is_doublet": pd.array([True, None, False, True]),
            "count": pd.array([1, 2, None, 4]),
            "batch": pd.Categorical([3, 3, None, 1]),
            "barcode": ["w", "x", "y", "z"],
        },
        index=pd.Index(["c1", "c2", "c3", "c4"], name="cell"),
    )
    with anndata.settings.override(allow_write_nullable_strings=nullable_strings):
        anndata.AnnData(np.ones((4, 2)), obs=obs).write_h5ad("a.h5ad", compression="gzip")
    reference = pa.Table.from_pandas(obs.reset_index())
    table = load("a.h5ad:/obs", ranks=2)
    assert table.column_names == reference.column_names
    assert table.to_pydict() == reference.to_pydict()
    assert columns("a.h5ad:/var") == {"_index": ["0", "1"]}
    assert "/X, /obs, /var" in failure("head", "a.h5ad")

    with h5py.File("a.h5ad", "r+") as file:
        file["obs/type/codes"][0] = 2
    assert "/obs/type/codes: it has the code 2" in failure("convert", "a.h5ad:/obs", "-o", "o")
    with h5py.File("a.h5ad", "r+") as file:
        file["obs"].attrs["encoding-version"] = "0.3.0"
    assert 'version "0.3.0"' in failure("head", "a.h5ad:/obs")


def test_anndata_of_version_0_1():
    with h5py.File("a.h5ad", "w") as file:
        obs = file.create_group("obs")
        obs.attrs.update({"encoding-type": "dataframe", "encoding-version": "0.1.0"})
        obs.attrs.update({"_index": "_index", "column-order": ["type"]})
        obs["_index"], obs["type"], obs["__categories/type"] = ["a", "b"], [-1, 1], ["B", "T"]
        obs["type"].attrs["categories"] = obs["__categories/type"].ref
    assert columns("a.h5ad") == {"_index": ["a", "b"], "type": [None, "T"]}


# Damage


def overwrite(path, offset, data):
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(data)


@pytest.mark.parametrize("ranks", [None, 3])
@pytest.mark.parametrize("options", [{"compression": "gzip"}, {"fletcher32": True}])
def test_a_damaged_chunk_is_one_error(ranks, options):
    save("a.h5", {"g/x": np.arange(9000)}, chunks=(1000,), **options)
    with h5py.File("a.h5") as file:
        offset = file["g/x"].id.get_chunk_info(7).byte_offset
    overwrite("a.h5", offset + 100, b"\xff\x01")
    assert "a.h5: /g/x: a chunk is damaged" in failure("convert", "a.h5", "-o", "o", ranks=ranks)


def test_a_damaged_dataset_is_not_left_out():
    save("a.h5", {"x": [1], "y": [2]})
    with h5py.File("a.h5") as file:
        header = h5py.h5o.get_info(file["y"].id).addr
    overwrite("a.h5", header, b"\xff" * 16)
    assert re.fullmatch(r"error: .*a\.h5: /y: .*\n", run("head", "a.h5").stderr.decode())


def test_a_cut_off_file_and_damaged_strings():
    whole = Path(save("a.h5", mixed(1000))).read_bytes()
    Path("cut.h5").write_bytes(whole[: len(whole) // 2])
    result = run("head", "cut.h5")
    assert re.fullmatch(r"error: .*cut\.h5: it is cut off.*\n", result.stderr.decode())
    overwrite("a.h5", whole.rindex(b"GCOL"), b"junk")
    assert "a.h5: /text: its values of variable" in failure("convert", "a.h5", "-o", "o")
