"""Lists, structs and maps of random shapes, through riffle's own Parquet reader and writer."""

import random

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import TINY, read, riffle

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
