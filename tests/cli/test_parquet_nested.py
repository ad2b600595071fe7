"""Lists, structs and maps of random shapes, through riffle's own Parquet reader and writer."""

import random

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import TINY, read, riffle, write

LEAVES = {
    pa.bool_(): lambda rng: rng.random() < 0.5,
    pa.int16(): lambda rng: rng.randrange(-3, 3),
    pa.int64(): lambda rng: rng.getrandbits(60),
    pa.float64(): lambda rng: rng.random(),
    pa.string(): lambda rng: rng.choice(["", "a\0b", f"sensor-number-{rng.randrange(10**6)}"]),
}


def random_field(rng, name, depth):
    match rng.choice(["list", "struct", "map", "leaf"]) if depth else "leaf":
        case "list":
            kind = pa.list_(random_field(rng, "element", depth - 1))
        case "struct":
            kind = pa.struct(
                random_field(rng, f"m{i}", depth - 1) for i in range(rng.randint(1, 3))
            )
        case "map":
            kind = pa.map_(pa.int32(), random_field(rng, "value", depth - 1))
        case _:
            kind = rng.choice(list(LEAVES))
    return pa.field(name, kind, nullable=rng.random() < 0.7)


def random_value(rng, field):
    kind = field.type
    length = rng.choice([0, 1, 1, 2, 4])
    if field.nullable and rng.random() < 0.2:
        return None
    if pa.types.is_map(kind):
        return [(key, random_value(rng, kind.item_field)) for key in range(length)]
    if pa.types.is_list(kind):
        return [random_value(rng, kind.value_field) for _ in range(length)]
    if pa.types.is_struct(kind):
        return {member.name: random_value(rng, member) for member in kind}
    return LEAVES[kind](rng)


def random_table(seed, rows=1500):
    rng = random.Random(seed)
    fields = [random_field(rng, f"c{i}", 1 + i % 4) for i in range(16)]
    columns = [pa.array([random_value(rng, f) for _ in range(rows)], f.type) for f in fields]
    return pa.table(columns, pa.schema(fields)).append_column("row", pa.array(range(rows)))


@pytest.mark.parametrize(
    ("seed", "options", "settings"),
    [
        (1, {}, {}),
        (2, {"data_page_version": "2.0"}, {"ranks": 3, "tuning": TINY}),
        (3, {"use_dictionary": False, "use_compliant_nested_type": False}, {"ranks": 7}),
    ],
)
def test_random_shapes_pass_through(seed, options, settings):
    table = random_table(seed)
    pq.write_table(table, "in.parquet", 1100, data_page_size=200, write_batch_size=20, **options)
    riffle("convert", "in.parquet", "-o", "out.parquet", **settings)
    assert read("out.parquet").to_pylist() == table.to_pylist()
    assert duckdb.sql("FROM 'out.parquet'").fetchall() == duckdb.sql("FROM 'in.parquet'").fetchall()
    assert pl.read_parquet("out.parquet").rows() == pl.read_parquet("in.parquet").rows()


@pytest.mark.parametrize("writer", ["pyarrow", "duckdb"])
def test_rows_that_a_filter_passes_over_are_skipped(writer):
    table = random_table(4)
    if writer == "pyarrow":
        pq.write_table(table, "in.parquet", data_page_size=200, write_batch_size=20)
    else:
        duckdb.from_arrow(table).write_parquet("in.parquet")
    query = "SELECT * FROM 'in.parquet' WHERE row % 700 IN (3, 650)"
    riffle("sql", "-e", query, "-o", "out.arrow", tuning="batch_rows=100")
    assert read("out.arrow").to_pylist() == table.take([3, 650, 703, 1350, 1403]).to_pylist()


def members(kind, path=()):
    """The names that lead to each member of a struct, at any depth."""
    for member in kind if pa.types.is_struct(kind) else []:
        yield (*path, member.name)
        yield from members(member.type, (*path, member.name))


def member_of(value, path):
    return value if value is None or not path else member_of(value[path[0]], path[1:])


@pytest.mark.parametrize(
    ("seed", "options", "settings"),
    [
        (5, {}, {}),
        (6, {"data_page_version": "2.0"}, {"ranks": 3, "tuning": TINY}),
        (7, {"use_dictionary": False, "column_encoding": {"s.t.x": "BYTE_STREAM_SPLIT"}}, {}),
    ],
)
def test_members_of_structs_are_read_alone(seed, options, settings):
    rng = random.Random(seed)
    inner = pa.struct({"x": pa.float64(), "label": pa.string()})
    field = pa.field("s", pa.struct({"t": inner, "n": pa.int16()}))
    table = random_table(seed)
    table = table.append_column(
        field, pa.array([random_value(rng, field) for _ in range(len(table))], field.type)
    )
    pq.write_table(table, "in.parquet", 1100, data_page_size=200, write_batch_size=20, **options)
    paths = [path for path in members(pa.struct(table.schema)) if len(path) > 1]
    listed = ", ".join(f"{'.'.join(path)} AS v{i}" for i, path in enumerate(paths))
    query = f"SELECT {listed} FROM 'in.parquet' WHERE s.t.x < 0.5 OR s.n IS NULL"
    riffle("sql", "-e", query, "-o", "out.arrow", **settings)
    assert [list(row.values()) for row in read("out.arrow").to_pylist()] == [
        [member_of(row, path) for path in paths]
        for row in table.to_pylist()
        if (member_of(row, ("s", "t", "x")) or 1) < 0.5 or member_of(row, ("s", "n")) is None
    ]


def test_a_member_is_found_by_its_name_in_each_file():
    write("t/1.parquet", id=[1, 2], p=[{"x": 10, "y": 11}, None])
    write("t/2.parquet", id=[3], p=[{"y": 31}])
    write("t/3.parquet", id=[4], p=[{"y": 41, "x": 40}])
    write("t/4.parquet", id=[5])
    query = (
        "SELECT r.id, t.p.X, t.p.y FROM range(1, 7) r LEFT JOIN 't' t ON r.id = t.id ORDER BY r.id"
    )
    rows = riffle("sql", "--format", "csv", "-e", query, ranks=2).split()[1:]
    assert rows == ["1,10,11", "2,,", "3,,31", "4,40,41", "5,,", "6,,"]


def test_a_filter_on_a_member_skips_row_groups():
    write("in.parquet", row_group_size=100, p=[{"x": i, "y": -i} for i in range(1000)])
    query = "SELECT sum(p.y) FROM 'in.parquet' WHERE p.x BETWEEN 250 AND 251"
    assert riffle("sql", "--format", "csv", "-e", query).split()[-1] == "-501"
    assert "rule out 900 rows" in riffle("sql", "--explain", "-e", query)
