"""Tables of many files: hidden columns, folders that stay unopened, and columns that evolve."""

import ctypes
import datetime
import gzip
import json
import os
import random
import struct
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.orc
import pyarrow.parquet as pq
import pytest
from support import RANKS, TINY, command, failure, parts, read, riffle, run, write

FOLDERS = 60  # More than a table may have for all its footers to be read under any filter.


def results(*queries, words=(), **options):
    """The rows of each query, as tuples."""
    script = "".join(f"{query}; SELECT 1 AS the_end;" for query in queries)
    text = riffle("sql", "--format", "jsonl", *words, "-e", script, **options)
    return [
        [tuple(json.loads(line).values()) for line in lines.splitlines()]
        for lines in text.split('{"the_end":1}\n')[:-1]
    ]


def rows(query, *words, **options):
    """The same through Parquet, which keeps NULLs."""
    riffle("sql", "-e", query, *words, "-o", "result.parquet", "--mode", "overwrite", **options)
    return [tuple(row.values()) for row in read("result.parquet").to_pylist()]


def schema(*words):
    lines = riffle("schema", *words).splitlines()
    return dict(line.split(maxsplit=1) for line in lines if not line.startswith("#"))


def save(path, table):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".parquet":
        pq.write_table(table, path, row_group_size=170)
    elif path.suffix == ".orc":
        pyarrow.orc.write_table(table, path, batch_size=200, stripe_size=1024)
    elif path.suffix in (".arrow", ".ipc"):
        new = pa.ipc.new_file if path.suffix == ".arrow" else pa.ipc.new_stream
        with new(path, table.schema) as writer:
            for begin, end in [(0, 7), (7, 400), (400, len(table))]:
                writer.write_table(table[begin:end])
    else:
        frame = pl.from_arrow(table)
        text = (frame.write_csv() if ".csv" in path.name else frame.write_ndjson()).encode()
        path.write_bytes(gzip.compress(text) if path.suffix == ".gz" else text)


# Hidden columns


@pytest.mark.parametrize(
    ("extension", "ranks"),
    [("parquet", ranks) for ranks in RANKS]
    + [("orc", 3), ("arrow", 3), ("ipc", 2), ("csv", 1), ("csv", 7), ("csv.gz", 3), ("jsonl", 2)],
)
def test_row_index_is_the_position_in_the_whole_table(extension, ranks):
    rng = random.Random(ranks)
    everything = []
    for number, size in [(2, 1500), (3, 0), (10, 900), (11, 1)]:
        ids = range(len(everything), len(everything) + size)
        notes = ["two\nlines" if rng.random() < 0.1 else "x" * rng.randrange(1, 30) for _ in ids]
        table = pa.table({"id": pa.array(ids, pa.int64()), "note": pa.array(notes, pa.string())})
        save(f"t/k={number // 10}/f.{number}.{extension}", table)
        everything += [(id, id, id - ids[0], f"f.{number}.{extension}") for id in ids]
    write("keys.parquet", n=[5, 1499, 1500, 2400])
    select = "SELECT id, _row_index, _metadata.row_index, _metadata.file_name FROM t"
    expected = {
        "": everything,
        "WHERE id % 7 = 3": everything[3::7],
        "WHERE id >= 2000": everything[2000:],
        "WHERE k = 1": everything[1500:],
        "WHERE _row_index BETWEEN 1490 AND 1510": everything[1490:1511],
        "WHERE _metadata.row_index = 0": [everything[i] for i in (0, 1500, 2400)],
        "WHERE _metadata.file_name LIKE 'f.10.%'": everything[1500:2400],
        "LIMIT 3 OFFSET 1499": everything[1499:1502],
    }
    queries = [f"{select} {clause}" for clause in expected]
    queries += ["SELECT id FROM t JOIN 'keys.parquet' ON t._row_index = n ORDER BY 1"]
    *got, joined = results(*queries, words=["--table", "t=t"], ranks=ranks, tuning=TINY)
    assert got == list(expected.values())
    assert joined == [(5,), (1499,), (1500,), (2400,)]


def test_row_index_skips_row_groups():
    write("t.parquet", row_group_size=100, id=range(1000))
    query = "SELECT id FROM 't.parquet' WHERE _row_index BETWEEN 250 AND 310"
    assert "rule out 800 rows" in riffle("sql", "--explain", "-e", query)


@pytest.mark.parametrize("mode", ["DROPMALFORMED", "PERMISSIVE"])
def test_row_index_counts_the_rows_that_bad_records_leave(mode):
    lines = [f"{i},bad" if i % 50 == 9 else f"{i},{i}" for i in range(3000)]
    Path("t.csv").write_text("\n".join(["id,n", *lines]))
    query = "SELECT _row_index, id FROM 't.csv'"
    words = ["--schema", "id INT, n INT", "--option", f"mode={mode}", "-o", "out"]
    assert run("sql", "-e", query, *words, ranks=3, tuning=TINY).returncode == 0
    kept = 2940 if mode == "DROPMALFORMED" else 3000
    assert read("out")["_row_index"].to_pylist() == list(range(kept))


def test_hidden_columns_of_standard_input():
    query = "SELECT _row_index, a, _metadata.file_path, _metadata.file_size FROM '-' WHERE a > 10"
    words = command("sql", "-e", query, ranks=2)
    text = subprocess.check_output(words, input="a\n10\n20\n30\n", text=True)
    assert text.split() == ["_row_index,a,file_path,file_size", "1,20,-,", "2,30,-,"]


def test_what_metadata_says_of_a_file():
    path = Path(write("t/k=a%3Ab/c d.parquet", id=[7]))
    os.utime(path, ns=(0, 1_700_000_000_123_456_789))
    uri = f"file://{Path.cwd()}/t/k=a%253Ab/c%20d.parquet"
    time = datetime.datetime(2023, 11, 14, 22, 13, 20, 123000, datetime.UTC)
    assert rows("SELECT _metadata.*, input_file_name() FROM 't'") == [
        (uri, "c%20d.parquet", path.stat().st_size, time, 0, uri)
    ]


def test_hidden_columns_resolve_as_columns_do():
    write("a/1.parquet", x=[10, 11])
    write("a/2.parquet", x=[12])
    write("b.parquet", y=[20, 21])
    write("own.parquet", _row_index=[7, 8], _metadata=[{"file_name": "own"}] * 2)
    expected = {
        "SELECT *, struct(a.*) AS s FROM a WHERE _ROW_INDEX = 2": [(12, {"x": 12})],
        "SELECT z._row_index, v FROM a z(v) WHERE v > 11": [(2, 12)],
        "SELECT x, y FROM a JOIN b ON a._row_index = b._row_index + 1": [(11, 20), (12, 21)],
        "SELECT * FROM a JOIN b USING (_row_index)": [(0, 10, 20), (1, 11, 21)],
        "SELECT count(*), max(a._row_index) FROM a NATURAL JOIN b": [(6, 2)],
        "SELECT count(b._metadata.file_path) FROM a LEFT JOIN b ON x + 10 = y": [(2,)],
        "SELECT _metadata.file_name, count(*) FROM a GROUP BY _metadata.file_name": [
            ("1.parquet", 2),
            ("2.parquet", 1),
        ],
        "SELECT _row_index FROM (SELECT x + 1 AS z FROM a ORDER BY x DESC LIMIT 1)": [(2,)],
        "WITH w AS (SELECT x FROM a WHERE x IN (SELECT y - 9 FROM b)) SELECT _row_index FROM w": [
            (1,),
            (2,),
        ],
        "SELECT x FROM a WHERE EXISTS (SELECT 1 FROM b WHERE _row_index = a._row_index - 2)": [
            (12,)
        ],
        "SELECT _row_index, e FROM b LATERAL VIEW explode(array(y)) AS e": [(0, 20), (1, 21)],
        "SELECT _row_index, _metadata.file_name FROM 'own.parquet'": [(7, "own"), (8, "own")],
        "SELECT input_file_name() FROM range(1)": [("",)],
    }
    got = results(*expected, words=["--table", "a=a", "--table", "b=b.parquet"], ranks=2)
    assert dict(zip(expected, map(sorted, got), strict=True)) == expected

    both = "FROM 'a' a, 'b.parquet' b"
    assert "write a._row_index or b._row_index" in failure("sql", "-e", f"SELECT _row_index {both}")
    assert "one table's files" in failure("sql", "-e", f"SELECT input_file_name() {both}")
    grouped = "SELECT _row_index FROM (SELECT DISTINCT x FROM 'a')"
    assert 'no column "_row_index"' in failure("sql", "-e", grouped)


def test_hidden_columns_are_keys_of_verbs():
    Path("t").mkdir()
    Path("t/a.csv").write_text("x\n1.50\n2.50\n")
    Path("t/b.csv").write_text("x\n3.50\n")
    Path("names.csv").write_text("name\nu\nv\nw\n")
    order = "_metadata.file_name desc,_row_index"
    assert riffle("sort", "t", "--by", order, ranks=2).split() == ["x", "3.50", "1.50", "2.50"]
    joined = riffle("join", "t", "names.csv", "--on", "_row_index", ranks=2).split()
    assert sorted(joined) == ["1.50,0,u", "2.50,1,v", "3.50,2,w", "x,_row_index,name"]

    riffle("repartition", "t", "-n", 5, "--by", "_row_index", "-o", "parts")
    assert len(parts("parts")) == 5 and read("parts").column_names == ["x"]
    riffle("split", "t", "--by", "_metadata.file_name", "-o", "split")
    assert read("split/_metadata.file_name=b.csv").to_pydict() == {"x": [3.5]}


# Pruning


@contextmanager
def opened_folders(table):
    """Collects the folders of the table in which any process opens a file."""
    in_open, is_folder = 0x20, 0x40000000
    libc = ctypes.CDLL(None)
    events = libc.inotify_init1(os.O_NONBLOCK)
    names = {
        libc.inotify_add_watch(events, bytes(folder), in_open): str(folder.relative_to(table))
        for folder in {file.parent for file in Path(table).rglob("*") if file.is_file()}
    }
    opened = set()
    with open(events, "rb", buffering=0) as stream:
        yield opened
        while data := stream.read(1 << 16):
            while data:
                watch, mask, _, length = struct.unpack("iIII", data[:16])
                data = data[16 + length :]
                if not mask & is_folder:
                    opened.add(names[watch])


def numbered_folders(extension="parquet"):
    for k in range(FOLDERS):
        save(f"t/k={k}/part.{extension}", pa.table({"v": [10 * k, 10 * k + 1]}))


@pytest.mark.parametrize(
    ("script", "keys"),
    [
        ("SELECT sum(v) FROM 't' WHERE k = 17", [17]),
        ("SELECT sum(v) FROM parquet.`t` x WHERE x.k IN (3, 40) AND v >= 0", [3, 40]),
        ("SELECT sum(v) FROM t WHERE k > 7 AND k <= :last", [8, 9]),
        ("SELECT sum(v) FROM t WHERE concat('#', k) LIKE '#_5' AND k < 30", [15, 25]),
        ("SELECT sum(v) FROM t WHERE k = 1 AND v > 0 OR k = 2 AND v < 99", [1, 2]),
        ("WITH a AS (SELECT * FROM t) SELECT sum(v) FROM a WHERE k = 5", [5]),
        ("CREATE TEMP VIEW a AS SELECT * FROM t; SELECT sum(v) FROM a WHERE k = 5", [5]),
        (
            "CREATE TEMP VIEW a USING parquet OPTIONS (path 't'); SELECT sum(v) FROM a WHERE k = 5",
            [5],
        ),
        ("SELECT sum(v) FROM t JOIN (VALUES 4, 6) d(k) ON t.k = d.k AND d.k = 4", [4]),
        ("SELECT sum(v) + (SELECT sum(v) FROM t WHERE k = 9) FROM t WHERE k = 2", [2, 9]),
    ],
)
def test_only_the_wanted_folders_are_opened(script, keys):
    numbered_folders()
    with opened_folders("t") as opened:
        got = results(script, words=["--table", "t=t", "--param", "last=9"])
    assert got == [[(sum(20 * k + 1 for k in keys),)]]
    assert opened == {f"k={k}" for k in keys}


@pytest.mark.parametrize(("extension", "ranks"), [("parquet", 7), ("csv.gz", 3), ("jsonl", 2)])
def test_star_opens_one_folder_on_any_ranks(extension, ranks):
    numbered_folders(extension)
    with opened_folders("t") as opened:
        assert rows("SELECT * FROM 't' WHERE k = 17", ranks=ranks) == [(170, 17), (171, 17)]
    assert opened == {"k=17"}


@pytest.mark.parametrize("folders", [4, FOLDERS])
def test_damaged_files_matter_only_where_they_are_read(folders):
    for k in range(folders):
        write(f"t/k={k}/part.parquet", v=[k])
        if k != 2:
            Path(f"t/k={k}/part.parquet").write_bytes(b"half written")
    renamed = "SELECT v FROM (SELECT v, k AS day FROM 't') WHERE day = 2"
    assert results(renamed, "SELECT v FROM 't' WHERE k = -1", ranks=3) == [[(2,)], []]
    for condition in ["k = 3", "k IN (2, 3)", "k > 1 AND k < 4 AND _row_index >= 0"]:
        error = failure("sql", "-e", f"SELECT v FROM 't' WHERE {condition}", ranks=2)
        assert f"could not read t/k={0 if 'row' in condition else 3}/part.parquet" in error
        assert error.count("(rank") == 1
    assert 'no column "w"' in failure("sql", "-e", "SELECT w FROM 't' WHERE k = 2", ranks=2)


def test_columns_of_other_folders():
    numbered_folders()
    write("t/k=30/part.parquet", v=[300], extra=["x"], s=[{"a": 1}])
    write("t/k=31/part.parquet", v=[310], s=[{"b": 2}])
    assert rows("SELECT v, extra FROM 't' WHERE k = 1", ranks=2) == [(10, None), (11, None)]
    assert rows("SELECT s.a, s.b FROM 't' WHERE k = 31") == [(None, 2)]
    assert rows("SELECT extra FROM 't' WHERE k IN (30, 31)") == [("x",), (None,)]
    assert rows("SELECT * FROM 't' WHERE k = 31") == [(310, {"b": 2}, 31)]
    assert rows("SELECT * FROM 't' WHERE v = 0") == [(0, None, None, 0)]
    assert rows("SELECT * FROM 't/k=3?' WHERE k = 32 LIMIT 1") == [(320, None, None, 32)]
    assert rows("SELECT _row_index FROM 't' WHERE k = 32") == [(62,), (63,)]


@pytest.mark.parametrize("ranks", [1, 3])
def test_pruning_changes_no_result(ranks):
    rng = random.Random(ranks)
    data = [
        {"id": id, "a": rng.choice([None, *range(8)]), "b": rng.choice(["x", "y/z", "", "é", "0"])}
        for id in range(400)
    ]
    write("flat.parquet", pa.Table.from_pylist(data))
    ds.write_dataset(
        read("flat.parquet"), "t", format="parquet", partitioning=["a", "b"],
        partitioning_flavor="hive",
    )  # fmt: skip
    terms = ["a = 3", "a < 2", "a IS NULL", "b = ''", "b > 'x'", "id % 3 = 0", "a <=> length(b)"]

    def condition(depth):
        if depth == 0:
            return rng.choice(terms)
        form = rng.choice(["({} AND {})", "({} OR {})", "(NOT {} AND {})"])
        return form.format(condition(depth - 1), condition(rng.randrange(depth)))

    forms = [
        "SELECT id FROM t WHERE {}",
        "SELECT id FROM (SELECT * FROM t ORDER BY id LIMIT 99) WHERE {}",
        "SELECT n FROM (SELECT *, rank() OVER (PARTITION BY a ORDER BY id) n FROM t) WHERE {}",
        "SELECT n FROM range(400) r(n) LEFT JOIN t ON n = id WHERE {}",
        "SELECT id FROM t WHERE {} AND id > (SELECT count(*) FROM t WHERE a = 7)",
    ]
    queries = [forms[i % 5].format(condition(i % 3)) + " ORDER BY 1" for i in range(30)]
    flat = results(*queries, words=["--table", "t=flat.parquet"])
    assert results(*queries, words=["--table", "t=t"], ranks=ranks) == flat


def test_keys_that_are_in_the_files_too():
    pl.DataFrame({"k": range(FOLDERS), "v": range(FOLDERS)}).write_parquet("t", partition_by="k")
    with opened_folders("t") as opened:
        assert rows("SELECT * FROM 't' WHERE k = 17") == [(17, 17)]
    assert opened == {"k=17"}
    for k in range(FOLDERS):
        write(f"u/k={k}/part.parquet", k=[k + 1], v=[k])
    assert rows("SELECT v FROM 'u' WHERE k = 17") == [(16,)]


# Columns that evolve


@pytest.mark.parametrize("ranks", [1, 3])
def test_files_that_evolve(ranks):
    def nested(type, *values):
        return pa.array(values, type)

    old = pa.struct([("x", pa.int32()), ("Tag", pa.string())])
    new = pa.struct([("tag", pa.string()), pa.field("y", pa.float64(), False), ("X", pa.int64())])
    first, second = {"x": 1, "Tag": "a"}, {"tag": "b", "y": 0.5, "X": 2**40}
    write(
        "t/1.parquet",
        ID=pa.array([1], pa.int16()),
        price=pa.array([Decimal("1.5")], pa.decimal128(3, 1)),
        ratio=pa.array([0.5], pa.float32()),
        late=[None],
        s=nested(old, first),
        list=nested(pa.list_(old), [first, None]),
        map=nested(pa.map_(pa.string(), old), [("k", first)]),
    )
    write(
        "t/2.parquet",
        map=nested(pa.map_(pa.string(), new), [("k", second)]),
        list=nested(pa.large_list(new), [second]),
        s=nested(new, second),
        late=["x"],
        price=pa.array([Decimal("0.125")], pa.decimal128(20, 3)),
        ratio=[0.1],
        id=[2**40],
        added=[True],
    )
    a, b = {"x": 1, "Tag": "a", "y": None}, {"x": 2**40, "Tag": "b", "y": 0.5}
    assert rows("SELECT * FROM 't'", ranks=ranks) == [
        (1, Decimal("1.5"), 0.5, None, a, [a, None], [("k", a)], None),
        (2**40, Decimal("0.125"), 0.1, "x", b, [b], [("k", b)], True),
    ]
    assert list(schema("t")) == ["ID", "price", "ratio", "late", "s", "list", "map", "added"]


def test_headers_that_differ_in_case():
    Path("a.csv").write_text("ID,t,T\n1,2,3\n")
    Path("b.csv").write_text("T,id\n4,5.5\n")
    assert rows("SELECT * FROM '?.csv'", ranks=2) == [(1, 2, 3), (5.5, None, 4)]


def test_a_conflict_names_the_two_files_that_differ():
    write("t/1.parquet", x=[None])
    write("t/2.parquet", x=[{"a": 1}])
    write("t/3.parquet", x=[{"b": 1}])
    write("t/4.parquet", X=[{"B": "one"}])
    error = failure("head", "t", ranks=3)
    assert "STRUCT<b: BIGINT> in t/3.parquet but STRUCT<B: STRING> in t/4.parquet" in error


def test_damaged_footers_name_their_file():
    whole = Path(
        write("good.parquet", row_group_size=2, id=[1, 2, 3], s=["a", "b", None])
    ).read_bytes()
    begin = len(whole) - 8 - int.from_bytes(whole[-8:-4], "little")
    footers = [b"", whole[begin : begin + 60], b"\x1c" * 500, b"\x19\xf1" + b"\xff" * 9 + b"\x01"]
    for footer in footers:
        Path("bad.parquet").write_bytes(
            whole[:begin] + footer + struct.pack("<I4s", len(footer), b"PAR1")
        )
        assert "bad.parquet: its footer is damaged" in failure(
            "head", "good.parquet", "bad.parquet"
        )


def test_folders_as_pyarrow_writes_them():
    time = datetime.datetime(2024, 1, 2, 3, 4, 5)
    keys = {
        "i": [-1, 2**40, None],
        "f": [1.0, 2.5, None],
        "d": [time.date(), datetime.date(1999, 12, 31), None],
        "t": pa.array([time, time.replace(microsecond=500), None], pa.timestamp("us", "UTC")),
        "s": ["a/b=c %2F", "é+ü", None],
    }
    table = pa.table({"id": [0, 1, 2], **keys})
    pq.write_to_dataset(table, "t", partition_cols=list(keys))
    assert rows("SELECT * FROM 't' ORDER BY id") == [tuple(r.values()) for r in table.to_pylist()]


# Adding to a table


@pytest.mark.parametrize("mode", ["append", "overwrite-partitions"])
def test_added_rows_must_merge_with_the_table(mode):
    def add(query):
        return ["sql", "-e", query, "-o", "t", "--partition-by", "k", "--mode", mode]

    riffle(*add("SELECT 1 AS k, 1 AS v"))
    riffle(*add("SELECT 2 AS k, 'x' AS note, 2L AS V"))
    error = failure(*add("SELECT 3 AS k, 3 AS note"), ranks=2)
    assert 'column "note" is STRING in t/k=2/part-' in error and "but INT in" in error
    assert rows("SELECT * FROM 't'") == [(1, None, 1), (2, "x", 2)]
    if mode == "overwrite-partitions":
        riffle(*add("SELECT 2 AS k, 3 AS note"))
        assert rows("SELECT * FROM 't'") == [(1, None, 1), (None, 3, 2)]


def test_appends_at_once_lose_nothing():
    def append(job):
        query = f"SELECT id % 3 AS k, id + {100 * job} AS v FROM range(100)"
        riffle("sql", "-e", query, "-o", "t", "--partition-by", "k", "--mode", "append")

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(append, range(6)))
    assert rows("SELECT v FROM 't' ORDER BY v") == [(v,) for v in range(600)]
